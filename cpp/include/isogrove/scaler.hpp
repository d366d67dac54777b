// Encoded rows as a complete, finite matrix whose columns have no unit or offset.
//
// Column j of the matrix is feature j, and the further columns of categories follow. A row gets
// the same bits alone and in a block, from any layout, and on every CPU.
#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "isogrove/export.h"
#include "isogrove/table.hpp"

namespace isogrove {

class ISOGROVE_API InfiniteCell : public std::invalid_argument {
 public:
  InfiniteCell(std::size_t at_row, std::size_t at_feature, double found);
  std::size_t row;
  std::size_t feature;
  double value;
};

/// A category feature as several columns. The first takes the feature's own place.
struct OneHot {
  std::size_t feature = 0;
  std::vector<double> codes;    ///< rising; infinity stands for a missing cell
  std::vector<double> columns;  ///< a row for each code, and a last one for any other

  [[nodiscard]] std::size_t width() const { return columns.size() / (codes.size() + 1); }
};

/// What was learned. A number x becomes z in these steps, with its feature's entry of each vector:
///
///     x = stand_in                             if x == placeholder
///     x = sign(x) log(1 + |x| / knee)          if knee > 0: the ratio scale
///     z = (x - centre) / scale
///     z = z + sign(z) jump
///
/// A gap takes its conditional mean under a Gaussian of this `precision`, or 0 without one. It
/// takes `unusual_fill` if its surprise is negative, or if its row's add up to over `max_surprise`.
struct Scales {
  std::vector<double> placeholder;  ///< NaN for none
  std::vector<double> stand_in;
  std::vector<double> knee;
  std::vector<double> centre;
  std::vector<double> scale;
  std::vector<double> jump;  ///< 0 unless the feature was constant in training
  std::vector<double> surprise;
  std::vector<double> unusual_fill;
  std::vector<double> precision;  ///< features by features, or empty
  double max_surprise = 0;
  double clip = 0;  ///< the known cells of a row count for no more than this in filling its gaps
  std::vector<OneHot> one_hots;  ///< by rising feature
};

/// Immutable, and cheap to copy. It works on the calling thread; any number may share it.
class ISOGROVE_API Scaler {
 public:
  /// No result is larger, so that sums of squares stay finite.
  template <class T>
  static constexpr double kLargest = sizeof(T) == sizeof(float) ? 1e15 : 1e30;
  /// The most features that `Scales::precision` can have.
  static constexpr std::size_t kMaxRegressed = 128;

  /// Throws std::invalid_argument if the scales are not valid.
  explicit Scaler(Scales scales);
  /// Throws ModelFileError if the bytes are not valid.
  static Scaler from_bytes(std::string_view bytes);
  [[nodiscard]] std::string to_bytes() const;

  [[nodiscard]] const Scales& scales() const;
  [[nodiscard]] std::size_t features() const;
  /// The number of columns of the matrix.
  [[nodiscard]] std::size_t width() const;
  /// The feature that a column of the matrix comes from.
  [[nodiscard]] std::size_t feature_of(std::size_t column) const;

  /// Writes `count` rows, from `first` on, `stride` numbers apart. What a stride leaves beyond
  /// `width()` is set to 0. Throws InfiniteCell. A row-major matrix of floats or doubles, such as
  /// `Table::matrix(row, 1, features)`, is scaled without allocating.
  void apply(const Table& table, std::size_t first, std::size_t count, float* out,
             std::size_t stride) const;
  void apply(const Table& table, std::size_t first, std::size_t count, double* out,
             std::size_t stride) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

/// For each column. A gap, an infinity or a huge value leaves `squares` not finite.
struct Moments {
  std::vector<double> mean;
  std::vector<double> squares;  ///< their sum, about the mean
  std::vector<double> low;      ///< gaps aside, as is `high`
  std::vector<double> high;
};

/// One pass over a table that has at least one row.
ISOGROVE_API Moments column_moments(const Table& table);

}  // namespace isogrove
