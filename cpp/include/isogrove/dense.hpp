// Distances, affine maps and kernel sums over complete rows of finite numbers.
//
// A row's result has the same bits on every instruction set and in every batch. The methods run on
// the calling thread, and any number of threads may call the const ones; `for_blocks` shares out a
// table. These are the detectors' building blocks, which the shared library does not export.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <new>
#include <type_traits>
#include <vector>

#include "isogrove/options.hpp"

namespace isogrove::dense {

/// Floats or doubles in memory. The steps count numbers, not bytes.
struct Matrix {
  /// Row after row.
  template <class T>
  Matrix(const T* cells, std::size_t n, std::size_t width) : Matrix(cells, n, width, width, 1) {}

  template <class T>
  Matrix(const T* cells, std::size_t n, std::size_t width, std::size_t to_next_row,
         std::size_t to_next_column)
      : data(cells),
        is_float(std::is_same_v<T, float>),
        rows(n),
        columns(width),
        row_step(to_next_row),
        column_step(to_next_column) {
    static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>);
  }

  [[nodiscard]] double at(std::size_t row, std::size_t column) const {
    const std::size_t i = row * row_step + column * column_step;
    return is_float ? static_cast<const float*>(data)[i] : static_cast<const double*>(data)[i];
  }
  [[nodiscard]] Matrix slice(std::size_t first, std::size_t count) const;

  const void* data;
  bool is_float;
  std::size_t rows, columns, row_step, column_step;
};

/// Calls `work(first, count)` for blocks that cover `rows`, on as many threads as pay.
void for_blocks(std::size_t rows, double nanoseconds_a_row, const Run& run,
                const std::function<void(std::size_t, std::size_t)>& work);

enum class Metric : std::uint8_t { city_block, euclidean };

/// The reference rows from `first` up to but not including `last`, which a query passes over.
struct Range {
  std::uint32_t first, last;
};

/// Reference row i belongs to group i % kGroups.
constexpr std::size_t kGroups = 16;

struct Kernel;
const Kernel& active_kernel();

/// Aligns to a cache line, so that no vector load spans two.
template <class T>
struct LineAllocator {
  using value_type = T;
  static constexpr std::align_val_t kLine{64};

  LineAllocator() = default;
  template <class U>
  LineAllocator(const LineAllocator<U>& /*other*/) {}
  T* allocate(std::size_t n) { return static_cast<T*>(::operator new(n * sizeof(T), kLine)); }
  void deallocate(T* cells, std::size_t /*n*/) { ::operator delete(cells, kLine); }
  bool operator==(const LineAllocator& /*other*/) const { return true; }
  bool operator!=(const LineAllocator& /*other*/) const { return false; }
};
template <class T>
using Aligned = std::vector<T, LineAllocator<T>>;

/// Reference rows, with distances in double precision.
class ExactRows {
 public:
  ExactRows(const Matrix& rows, Metric metric, const Kernel& kernel = active_kernel());

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t columns() const { return columns_; }
  void replace(std::size_t index, const double* row);

  /// Takes each query's distance to the nearest row of each group, and writes the `count` least
  /// of those in ascending order, to `out[query * count + rank]`. So a count of 1 gives the nearest
  /// of all. A group with no row is infinitely far. `excluded` is null, or has a range a query.
  void least(const Matrix& queries, std::size_t count, double* out,
             const Range* excluded = nullptr) const;

  /// Writes every distance, to `out[query * size() + row]`.
  void distances(const Matrix& queries, double* out) const;

 private:
  friend class NeighborSearch;
  [[nodiscard]] struct ExactPanels panels() const;

  const Kernel* kernel_;
  Metric metric_;
  std::size_t size_, columns_;
  Aligned<double> cells_, starts_;
};

/// Reference rows on a grid, where distances are sums of bytes (city-block) or of products of
/// 16-bit integers (Euclidean): four to eight times as fast. Queries are rounded to the same grid,
/// so a copy of a reference row is at distance 0.
///
/// A query beyond the grid is moved onto it, and the length of the move is added. For city-block
/// distances the grid is the rows' bounding box, and that is exact. For Euclidean ones it is a ball
/// of twice the rows' radius, and that overstates a distance by 4% at the most.
class RoundedRows {
 public:
  /// A `step` of 0 takes the finest grid that costs nothing more: 255 steps across the widest
  /// column (city-block), or 15,000 from the rows' mean to the furthest (Euclidean). A city-block
  /// column costs one byte for each 255 steps; a Euclidean step can only be made coarser.
  RoundedRows(const Matrix& rows, Metric metric, double step = 0,
              const Kernel& kernel = active_kernel());

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t columns() const { return origin_.size(); }
  [[nodiscard]] double step() const { return step_; }
  /// The box's low corner, or the centre of the ball, whose radius is 30,000 steps.
  [[nodiscard]] const std::vector<double>& origin() const { return origin_; }

  /// As in ExactRows.
  void least(const Matrix& queries, std::size_t count, double* out,
             const Range* excluded = nullptr) const;
  void distances(const Matrix& queries, double* out) const;

  /// The mean of each query's city-block distances to the nearest row of each group, leaving out
  /// up to `skips` that are 0. Every group must have a row.
  void mean_least(const Matrix& queries, std::size_t skips, double* out) const;

 private:
  friend class NeighborSearch;
  /// `ball` is in steps. If queries get no more room than the rows, it leaves out the far rows.
  RoundedRows(const Matrix& rows, Metric metric, double step, double ball, const Kernel& kernel);
  [[nodiscard]] struct RoundedPanels panels() const;
  void lay_box(const Matrix& rows);
  void lay_ball(const Matrix& rows);

  const Kernel* kernel_;
  Metric metric_;
  std::size_t size_;
  double step_, ball_;
  std::vector<double> origin_, high_;
  std::vector<std::uint32_t> bytes_;
  std::size_t depth_ = 0;
  Aligned<std::uint8_t> cells_;
  Aligned<std::int32_t> starts_;
};

/// The exact k nearest. Rounded distances only rule rows out, by a margin that covers the rounding.
class NeighborSearch {
 public:
  NeighborSearch(const Matrix& rows, Metric metric, const Kernel& kernel = active_kernel());

  [[nodiscard]] std::size_t size() const { return exact_.size(); }
  [[nodiscard]] std::size_t columns() const { return exact_.columns(); }

  /// Writes to `[query * k + rank]`, by distance and then by index. Where the rows run out, the
  /// distance is infinite and the index is -1.
  void nearest(const Matrix& queries, std::size_t k, double* distances, std::int64_t* indices,
               const Range* excluded = nullptr) const;

 private:
  void by_tree(const Matrix& queries, std::size_t k, double* distances, std::int64_t* indices,
               const Range* excluded) const;

  ExactRows exact_;
  RoundedRows rounded_;
  std::shared_ptr<const class Tree> tree_;  // for many rows of few columns
  std::vector<double> rows_;
};

/// `row * weights + bias` in the precision of T, float or double. Triangular weights cost half.
template <class T>
class Affine {
 public:
  /// `weights` has a row for each input and a column for each output. `bias` may be null.
  explicit Affine(const Matrix& weights, const double* bias = nullptr,
                  const Kernel& kernel = active_kernel());

  [[nodiscard]] std::size_t inputs() const { return inputs_; }
  [[nodiscard]] std::size_t outputs() const { return outputs_; }

  /// Writes to `out[row * outputs() + output]`.
  void apply(const Matrix& rows, T* out) const;
  /// Writes the sum of squares of each row's outputs.
  void squared_norms(const Matrix& rows, T* out) const;

 private:
  void run(const Matrix& rows, bool norms, T* out) const;

  const Kernel* kernel_;
  std::size_t inputs_, outputs_;
  Aligned<T> weights_, bias_;
  std::vector<Range> nonzero_;
};

/// The function `sum(weight * exp(-gamma |row - vector|^2))`, for positive weights. Its terms are
/// taken relative to the greatest, so it never underflows, and are good to single precision.
class KernelSum {
 public:
  KernelSum(const Matrix& vectors, const double* weights, double gamma,
            const Kernel& kernel = active_kernel());

  [[nodiscard]] std::size_t size() const { return exponents_.outputs(); }
  [[nodiscard]] std::size_t columns() const { return exponents_.inputs(); }

  /// Writes the function's logarithm for each row. Unless `shares` is null, also writes each
  /// term's share of the sum, to `shares[row * size() + vector]`.
  void log_sums(const Matrix& rows, double* out, double* shares = nullptr) const;

 private:
  const Kernel* kernel_;
  double gamma_;
  Affine<double> exponents_;
};

}  // namespace isogrove::dense
