// Lays reference rows out in panels, exact or rounded.
#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>

#include "dense/tiles.hpp"

namespace isogrove::dense {
namespace {

constexpr double kLeastStep = 1e-100;  // for rows that are all the same
constexpr double kMostBytes = 2e6;     // of a row, so that no sum overflows

std::size_t checked_size(const Matrix& rows) {
  if (rows.rows == 0 || rows.columns == 0 || rows.rows > INT32_MAX - kPanel) {
    throw std::invalid_argument("there must be 1 to 2 billion reference rows, with a column");
  }
  return rows.rows;
}

void check_count(std::size_t count) {
  if (count == 0 || count > kGroups) throw std::invalid_argument("count must be from 1 to 16");
}

void check_finite(double value) {
  if (!std::isfinite(value)) throw std::invalid_argument("the reference rows must be finite");
}

std::size_t place(std::size_t row, std::size_t word, std::size_t depth) {
  return (row / kPanel * depth + word) * kPanel + row % kPanel;
}

}  // namespace

ExactRows::ExactRows(const Matrix& rows, Metric metric, const Kernel& kernel)
    : kernel_(&kernel),
      metric_(metric),
      size_(checked_size(rows)),
      columns_(rows.columns),
      cells_(round_up(size_, kPanel) * columns_),
      starts_(size_) {
  starts_.resize(round_up(size_, kPanel), std::numeric_limits<double>::infinity());
  for (std::size_t i = 0; i < size_; ++i) {
    for (std::size_t j = 0; j < columns_; ++j) cells_[place(i, j, columns_)] = rows.at(i, j);
  }
}

ExactPanels ExactRows::panels() const {
  return {metric_, starts_.size(), columns_, cells_.data(), starts_.data()};
}

void ExactRows::replace(std::size_t index, const double* row) {
  if (index >= size_) throw std::out_of_range("there is no such reference row");
  for (std::size_t j = 0; j < columns_; ++j) cells_[place(index, j, columns_)] = row[j];
}

void ExactRows::least(const Matrix& queries, std::size_t count, double* out,
                      const Range* excluded) const {
  check_columns(queries, columns_);
  check_count(count);
  for_tiles(*kernel_, queries, nullptr, [&](std::size_t first, const Tile& tile) {
    kernel_->exact_least(panels(), tile, from(excluded, first), count, out + first * count);
  });
}

void ExactRows::distances(const Matrix& queries, double* out) const {
  check_columns(queries, columns_);
  const Scratch<double> sums(starts_.size());
  for_tiles(*kernel_, queries, nullptr, [&](std::size_t /*first*/, const Tile& tile) {
    for (std::size_t q = 0; q < tile.rows; ++q) {
      kernel_->exact_sums(panels(), tile, q, 1, nullptr, sums.get());
      for (std::size_t i = 0; i < size_; ++i) {
        *out++ = metric_ == Metric::euclidean ? std::sqrt(sums[i]) : sums[i];
      }
    }
  });
}

RoundedRows::RoundedRows(const Matrix& rows, Metric metric, double step, const Kernel& kernel)
    : RoundedRows(rows, metric, step, kBall, kernel) {}

RoundedRows::RoundedRows(const Matrix& rows, Metric metric, double step, double ball,
                         const Kernel& kernel)
    : kernel_(&kernel), metric_(metric), size_(checked_size(rows)), step_(step), ball_(ball) {
  if (!(step >= 0 && std::isfinite(step))) throw std::invalid_argument("step must be 0 or more");
  const bool euclidean = metric == Metric::euclidean;
  euclidean ? lay_ball(rows) : lay_box(rows);
  const std::size_t word = euclidean ? 4 : 8;
  starts_.assign(round_up(size_, kPanel), kUnreached);
  // Equal rows take no byte, but the kernels still point into a panel.
  cells_.resize(starts_.size() * std::max<std::size_t>(depth_, 1) * word);
  // The rows are rounded by the code that rounds queries, so a copy lands on the same point.
  const RoundedPanels grid = panels();
  for_tiles(kernel, rows, &grid, [&](std::size_t first, const Tile& tile) {
    for (std::size_t j = 0; j < depth_; ++j) {
      std::uint8_t* to = &cells_[place(first, j, depth_) * word];
      std::memcpy(to, static_cast<const char*>(tile.words) + j * kTile * word, tile.rows * word);
      if (!euclidean) continue;
      std::int16_t levels[2 * kTile];
      std::memcpy(levels, to, sizeof levels);
      for (std::int16_t& level : levels) level = static_cast<std::int16_t>(-2 * level);
      std::memcpy(to, levels, sizeof levels);
    }
    for (std::size_t q = 0; q < tile.rows; ++q) {
      starts_[first + q] = static_cast<std::int32_t>(tile.norms[q]);
    }
  });
}

void RoundedRows::lay_box(const Matrix& rows) {
  origin_.assign(rows.columns, HUGE_VAL);
  high_.assign(rows.columns, -HUGE_VAL);
  for (std::size_t i = 0; i < size_; ++i) {
    for (std::size_t j = 0; j < rows.columns; ++j) {
      const double value = rows.at(i, j);
      check_finite(value);
      origin_[j] = std::min(origin_[j], value);
      high_[j] = std::max(high_[j], value);
    }
  }
  double widest = 0;
  for (std::size_t j = 0; j < rows.columns; ++j) widest = std::max(widest, high_[j] - origin_[j]);
  check_finite(widest);
  step_ = std::max(step_ > 0 ? step_ : widest / 255, kLeastStep);
  double total = 0;
  for (std::size_t j = 0; j < rows.columns; ++j) {
    const double bytes = std::ceil(std::nearbyint((high_[j] - origin_[j]) * (1 / step_)) / 255);
    total += bytes;
    if (total > kMostBytes) throw std::invalid_argument("the grid has too many steps");
    bytes_.push_back(static_cast<std::uint32_t>(bytes));
  }
  depth_ = round_up(static_cast<std::size_t>(total), 8) / 8;
}

void RoundedRows::lay_ball(const Matrix& rows) {
  if (static_cast<double>(rows.columns) > kMostBytes / 2) {
    throw std::invalid_argument("the rows have over a million columns");
  }
  origin_.assign(rows.columns, 0);
  for (std::size_t i = 0; i < size_; ++i) {
    for (std::size_t j = 0; j < rows.columns; ++j) origin_[j] += rows.at(i, j);
  }
  for (double& mean : origin_) mean /= static_cast<double>(size_);
  std::vector<double> squares(size_);
  for (std::size_t i = 0; i < size_; ++i) {
    double square = 0;
    for (std::size_t j = 0; j < rows.columns; ++j) {
      const double offset = rows.at(i, j) - origin_[j];
      square += offset * offset;
    }
    check_finite(square);
    squares[i] = square;
  }
  double furthest = *std::max_element(squares.begin(), squares.end());
  if (ball_ < kBall) {  // twice the radius of 99% of the rows, so that no outlier coarsens the grid
    double* usual = &squares[size_ * 99 / 100];
    std::nth_element(squares.data(), usual, squares.data() + size_);
    furthest = 4 * *usual;
  }
  step_ = std::max({step_, std::sqrt(furthest) / (kBall / 2), kLeastStep});
  depth_ = round_up(rows.columns, 2) / 2;
}

RoundedPanels RoundedRows::panels() const {
  return {metric_, starts_.size(), depth_,         cells_.data(), starts_.data(),
          step_,   ball_,          origin_.data(), high_.data(),  bytes_.data()};
}

void RoundedRows::least(const Matrix& queries, std::size_t count, double* out,
                        const Range* excluded) const {
  check_columns(queries, columns());
  check_count(count);
  const RoundedPanels grid = panels();
  for_tiles(*kernel_, queries, &grid, [&](std::size_t first, const Tile& tile) {
    kernel_->rounded_least(grid, tile, from(excluded, first), count, out + first * count);
  });
}

void RoundedRows::mean_least(const Matrix& queries, std::size_t skips, double* out) const {
  check_columns(queries, columns());
  if (metric_ != Metric::city_block || size_ < kGroups || skips >= kGroups) {
    throw std::invalid_argument("the mean needs 16 city-block rows, and fewer skips");
  }
  const RoundedPanels grid = panels();
  for_tiles(*kernel_, queries, &grid, [&](std::size_t first, const Tile& tile) {
    kernel_->mean_least(grid, tile, skips, out + first);
  });
}

void RoundedRows::distances(const Matrix& queries, double* out) const {
  check_columns(queries, columns());
  const RoundedPanels grid = panels();
  const Scratch<std::int32_t> sums(grid.padded);
  for_tiles(*kernel_, queries, &grid, [&](std::size_t /*first*/, const Tile& tile) {
    for (std::size_t q = 0; q < tile.rows; ++q) {
      kernel_->rounded_sums(grid, tile, q, 1, nullptr, sums.get());
      for (std::size_t i = 0; i < size_; ++i) {
        const double sum = sums[i] + tile.norms[q];
        *out++ = (metric_ == Metric::euclidean ? std::sqrt(sum) : sum) * step_ + tile.beyond[q];
      }
    }
  });
}

}  // namespace isogrove::dense
