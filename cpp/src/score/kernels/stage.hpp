// From the caller's cells to a block's planes. These are plain loops for the compiler to vectorise,
// around three operations from `Ops`:
//   transpose(from, to, stride)      8 rows of 8 floats into 8 columns
//   all_within(x, low, high)         whether kChunk floats are all in the range, and none is NaN
//   split<N>(keys, planes, stride)   the top N bytes of keys into a vector in each of N planes
#pragma once

#include "score/kernel.hpp"

namespace isogrove::score {
namespace {

constexpr std::size_t kChunk = 64;  // the rows that are checked and keyed at once
constexpr std::size_t kLine = 64;

void fetch(const char* start, std::size_t bytes) {
  for (std::size_t i = 0; i < bytes; i += kLine) prefetch(start + i);
}

// Repeats the last value up to a whole chunk.
void pad(float* x, std::size_t count) {
  for (std::size_t i = count; i % kChunk != 0; ++i) x[i] = x[count - 1];
}

void mend_chunk(const Column column, bool guard, float* __restrict x, float* __restrict most) {
  if (guard) {
    for (std::size_t i = 0; i < kChunk; ++i) most[i] = greatest(excess(column, x[i]), most[i]);
  }
  mend_values(column, kChunk, x);
}

template <class Ops, std::size_t Planes, class Value>
void store_keys(const Input input, std::uint8_t* planes, std::size_t stride, std::size_t count,
                const Value value) {
  constexpr std::size_t kWidth = sizeof(typename Ops::Bytes);
  for (std::size_t row = 0; row < count; row += kWidth) {
    std::uint32_t keys[kWidth];
    for (std::size_t i = 0; i < kWidth; ++i)
      keys[i] = key_of(value(row + i), input.base, input.shift);
    Ops::template split<Planes>(keys, planes + row, stride);
  }
}

// Stores value(0), value(1) and so on as an input's rows from `row` on, in whole chunks.
template <class Ops, class Value>
void store_input(const Input& input, const Block& block, std::size_t row, std::size_t count,
                 const Value value) {
  count = (count + kChunk - 1) / kChunk * kChunk;
  if (input.floats != kNone) {
    float* floats = block.floats + input.floats * block.stride + row;
#pragma omp simd
    for (std::size_t i = 0; i < count; ++i) floats[i] = value(i);
  }
  if constexpr (Ops::kHasLevels) {
    std::uint8_t* planes = block.planes + input.first_plane * block.stride + row;
    if (input.planes == 2) store_keys<Ops, 2>(input, planes, block.stride, count, value);
    if (input.planes == 3) store_keys<Ops, 3>(input, planes, block.stride, count, value);
    if (input.planes == 4) store_keys<Ops, 4>(input, planes, block.stride, count, value);
  }
}

// Takes the centred values of `count` rows from `row` on the rest of the way.
template <class Ops>
void store_column(const Plan& plan, std::size_t j, float* x, const Block& block, std::size_t row,
                  std::size_t count) {
  const Column& column = plan.columns[j];
  pad(x, count);
  for (std::size_t i = 0; i < count; i += kChunk) {
    if (!Ops::all_within(x + i, column.low, column.high)) {
      mend_chunk(column, plan.guard, x + i, block.excess + row + i);
    }
  }
  if (plan.input_of[j] == kNone) return;
  store_input<Ops>(plan.inputs[plan.input_of[j]], block, row, count,
                   [x](std::size_t i) { return x[i]; });
}

void read_column(const Column& column, Strip strip, RowSet rows, float* x) {
  with_type(strip.type, [&](auto zero) {
    using T = decltype(zero);
    const char* first = advanced(strip.data, rows.picks != nullptr ? 0 : rows.first, strip.stride);
    if (rows.picks != nullptr) {
      centre_values<T>(column, rows.count, x, [=](std::size_t i) {
        return element<T>(first, rows.picks[rows.first + i], strip.stride);
      });
    } else if (strip.stride == sizeof(T)) {
      centre_values<T>(column, rows.count, x, [=](std::size_t i) { return element<T>(first, i); });
    } else {
      centre_values<T>(column, rows.count, x,
                       [=](std::size_t i) { return element<T>(first, i, strip.stride); });
    }
  });
}

// Centres kTile adjacent columns of a row-major table, with arithmetic of type Real. For each row
// it fetches as many bytes from `ahead` on: the hardware does not predict reading by tiles.
template <class Ops, class T, class Real>
void read_tile(const Column* columns, const char* const* rows, std::size_t count,
               std::size_t offset, const char* ahead, const Block& block) {
  Real centre[kTile];
  Real prescale[kTile];
  float scale[kTile];
  for (std::size_t k = 0; k < kTile; ++k) {
    centre[k] = static_cast<Real>(columns[k].centre);
    prescale[k] = static_cast<Real>(columns[k].prescale);
    scale[k] = columns[k].scale;
  }
  float* const tile = block.tile;
  const std::size_t stride = block.stride;
  for (std::size_t row = 0; row < count; row += kTile) {
    fetch(ahead + row * kTile * sizeof(T), kTile * kTile * sizeof(T));
    float square[kTile * kTile];
    for (std::size_t i = 0; i < kTile; ++i) {
      const char* cells = rows[row + i] + offset * sizeof(T);
      prefetch<Cache::first>(cells + kLine + kTile * sizeof(T));  // for the tiles that follow
#pragma omp simd
      for (std::size_t k = 0; k < kTile; ++k) {
        Real x = static_cast<Real>(element<T>(cells, k)) - centre[k];
        if constexpr (sizeof(Real) == sizeof(double)) x *= prescale[k];
        square[i * kTile + k] = static_cast<float>(x) * scale[k];
      }
    }
    Ops::transpose(square, tile + row, stride);
  }
}

bool is_needed(const Plan& plan, std::size_t j) { return plan.guard || plan.input_of[j] != kNone; }

// A band of rows at a time, so that memory is read nearly in order.
template <class Ops, class T>
void stage_by_tiles(const Plan& plan, const Table& table, RowSet rows, const Block& block) {
  constexpr std::size_t kBand = 2 * kChunk;
  const std::size_t width = plan.n_features;
  for (std::size_t row = 0; row < rows.count; row += kBand) {
    const std::size_t count = least(kBand, rows.count - row);
    const char* starts[kBand];
    for (std::size_t i = 0; i < kBand; ++i) {
      starts[i] =
          advanced(table.values.data, row_of(rows, row + least(i, count - 1)), table.values.stride);
    }
    const std::size_t next = row_of(rows, row) + kBand;
    const char* ahead =
        advanced(table.values.data, next + kBand < table.rows ? next : 0, table.values.stride);
    for (std::size_t j = 0; j < plan.n_columns;) {
      if (!is_needed(plan, j)) {
        ++j;
        continue;
      }
      // The last tile reaches back over columns that are already done.
      const std::size_t feature = j < width ? j : j - width;
      const std::size_t done = feature - least(feature, width - kTile);
      const Column* columns = plan.columns + j - done;
      bool in_float = kFitsFloat<T>;
      for (std::size_t k = 0; k < kTile; ++k) in_float = in_float && centres_in_float(columns[k]);
      (in_float ? read_tile<Ops, T, std::conditional_t<kFitsFloat<T>, float, double>>
                : read_tile<Ops, T, double>)(columns, starts, count, feature - done,
                                             ahead + (feature - done) * kBand * sizeof(T), block);
      for (std::size_t k = done; k < kTile; ++k) {
        store_column<Ops>(plan, j++, block.tile + k * block.stride, block, row, count);
      }
    }
  }
}

template <class Ops>
void stage_by_columns(const Plan& plan, const Table& table, RowSet rows, const Block& block) {
  constexpr std::size_t kPart = 4 * kChunk;
  const auto strip_for = [&](std::size_t j) {
    return strip_of(table, j < plan.n_features ? j : j - plan.n_features);
  };
  for (std::size_t j = 0; j < plan.n_columns; ++j) {
    if (!is_needed(plan, j)) continue;
    const Strip strip = strip_for(j);
    const Strip next = strip_for(least(j + 2, plan.n_columns - 1));
    for (std::size_t row = 0; row < rows.count; row += kPart) {
      const RowSet part{rows.first + row, least(kPart, rows.count - row), rows.picks};
      // A block's piece of a column is too short for the hardware to see a stream in it.
      if (rows.picks == nullptr && next.stride > 0 && next.stride <= 8) {
        fetch(advanced(next.data, part.first, next.stride),
              part.count * static_cast<std::size_t>(next.stride));
      }
      read_column(plan.columns[j], strip, part, block.tile);
      store_column<Ops>(plan, j, block.tile, block, row, part.count);
    }
  }
}

template <class Ops>
void stage(const Plan& plan, const Table& table, RowSet rows, const Block& block) {
  with_type(table.values.type, [&](auto zero) {
    using T = decltype(zero);
    const bool tiles = plan.n_features >= kTile && has_rows_of<T>(table);
    (tiles ? stage_by_tiles<Ops, T> : stage_by_columns<Ops>)(plan, table, rows, block);
  });
}

template <class Ops>
void project(const Plan& plan, const Block& block) {
  for (std::size_t n = 0; n < plan.n_projections; ++n) {
    const Projection projection = plan.projections[n];
    const float* first = block.floats + projection.first * block.stride;
    const float* second = block.floats + projection.second * block.stride;
    store_input<Ops>(plan.inputs[plan.n_inputs - plan.n_projections + n], block, 0, block.rows,
                     [=](std::size_t i) { return projected(projection, first[i], second[i]); });
  }
}

}  // namespace
}  // namespace isogrove::score
