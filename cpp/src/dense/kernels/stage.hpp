// Brings queries into a tile, and onto a grid. Every loop runs across the tile's queries.
#pragma once

#include <cmath>

#include "dense/kernels/vectors.hpp"

namespace isogrove::dense {
namespace {

// Adding this rounds a double to a whole number, and leaves that number in its low bits.
constexpr double kRounder = 0x1.8p52;

template <class Ops, class T>
void gather_as(const Matrix& queries, double* __restrict to) {
  const T* from = static_cast<const T*>(queries.data);
  const std::size_t rows = queries.rows;
  const std::size_t step = queries.row_step;
  if (rows == kTile && queries.column_step == 1 && queries.columns >= 4) {
    for (std::size_t next = 0, last = queries.columns - 4; next < last + 4; next += 4) {
      const std::size_t j = lesser(next, last);
      Ops::transpose(from + j, step, to + j * kTile);
      Ops::transpose(from + j + 8 * step, step, to + j * kTile + 8);
    }
    return;
  }
  for (std::size_t j = 0; j < queries.columns; ++j, from += queries.column_step, to += kTile) {
    if (rows < kTile) {
      for (std::size_t q = 0; q < kTile; ++q) to[q] = from[0];
      for (std::size_t q = 1; q < rows; ++q) to[q] = from[q * step];
    } else if (step == 1) {
      for (std::size_t q = 0; q < kTile; ++q) to[q] = from[q];
    } else {
      for (std::size_t q = 0; q < kTile; ++q) to[q] = from[q * step];
    }
  }
}

template <class Ops>
void gather(const Matrix& queries, Tile& tile) {
  tile.rows = queries.rows;
  queries.is_float ? gather_as<Ops, float>(queries, tile.cells)
                   : gather_as<Ops, double>(queries, tile.cells);
}

// A column of over 255 steps fills its first byte, then its second, and so on. The differences of
// such bytes add up to the difference of the whole numbers.
template <class Ops>
void round_into_box(const RoundedPanels& grid, std::size_t columns, Tile& tile) {
  using Doubles = typename Ops::Doubles;
  using Longs = typename Ops::Longs;
  const double scale = 1 / grid.step;
  for (std::size_t q = 0; q < kTile; q += kLanesOf<Doubles, double>) {
    auto* words = static_cast<std::uint64_t*>(tile.words) + q;
    Doubles beyond{};
    Longs word{};
    unsigned filled = 0;
    for (std::size_t j = 0; j < columns; ++j) {
      const auto value = load<Doubles>(tile.cells + j * kTile + q);
      const Doubles inside =
          lesser(greater(value, splat<Doubles>(grid.origin[j])), splat<Doubles>(grid.high[j]));
      beyond += Ops::abs(value - inside);
      Doubles level = (inside - grid.origin[j]) * scale + kRounder;
      for (std::uint32_t left = grid.bytes[j]; left > 0; --left) {
        const Doubles byte = lesser(level, splat<Doubles>(kRounder + 255));
        word |= (load<Longs>(&byte) & 0xFF) << filled;
        if (left > 1) level = greater(level - 255, splat<Doubles>(kRounder));
        filled = (filled + 8) % 64;
        if (filled > 0) continue;
        store(words, word);
        words += kTile;
        word = Longs{};
      }
    }
    if (filled > 0) store(words, word);
    store(tile.beyond + q, beyond);
  }
}

void round_into_ball(const RoundedPanels& grid, std::size_t columns, Tile& tile) {
  const double* __restrict cells = tile.cells;
  double squares[kTile] = {};
  for (std::size_t j = 0; j < columns; ++j) {
#pragma omp simd
    for (std::size_t q = 0; q < kTile; ++q) {
      const double offset = cells[j * kTile + q] - grid.origin[j];
      squares[q] += offset * offset;
    }
  }
  const double radius = grid.ball * grid.step;
  double scales[kTile];
#pragma omp simd
  for (std::size_t q = 0; q < kTile; ++q) {
    const double length = greater(radius, std::sqrt(squares[q]));
    tile.beyond[q] = length - radius;
    scales[q] = grid.ball / length;
  }
  auto* __restrict words = static_cast<std::uint32_t*>(tile.words);
  double norms[kTile] = {};
  for (std::size_t j = 0; j < columns; ++j) {
    std::uint32_t* word = words + j / 2 * kTile;
    std::uint32_t levels[kTile];
#pragma omp simd
    for (std::size_t q = 0; q < kTile; ++q) {
      const double level = (cells[j * kTile + q] - grid.origin[j]) * scales[q] + kRounder;
      norms[q] += (level - kRounder) * (level - kRounder);
      levels[q] = static_cast<std::uint32_t>(__builtin_bit_cast(std::uint64_t, level));
    }
    if (j % 2 == 0) {  // NOLINT(bugprone-branch-clone): it cannot see past the pragmas
#pragma omp simd
      for (std::size_t q = 0; q < kTile; ++q) word[q] = levels[q] & 0xFFFF;
    } else {
#pragma omp simd
      for (std::size_t q = 0; q < kTile; ++q) word[q] |= levels[q] << 16;
    }
  }
  std::memcpy(tile.norms, norms, sizeof norms);
}

template <class Ops>
void round_tile(const RoundedPanels& grid, std::size_t columns, Tile& tile) {
  grid.metric == Metric::euclidean ? round_into_ball(grid, columns, tile)
                                   : round_into_box<Ops>(grid, columns, tile);
}

}  // namespace
}  // namespace isogrove::dense
