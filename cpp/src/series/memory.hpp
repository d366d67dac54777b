// Descriptions of earlier windows, and the distance from a new one to the nearest of them.
#pragma once

#include <optional>

#include "isogrove/dense.hpp"
#include "series/fields.hpp"
#include "series/numbers.hpp"

namespace isogrove::series {

class Memory {
 public:
  struct Layout {
    std::size_t columns;
    std::size_t delay;   ///< the latest rows overlap a query, and do not count yet
    std::size_t recent;  ///< this many rows before those do count, and up to a block more
    std::size_t block;   ///< old rows are dropped this many at a time
  };

  Memory() = default;
  /// The `fixed` rows are never dropped.
  explicit Memory(const Layout& layout, std::vector<double> fixed = {})
      : layout_(layout), fixed_(std::move(fixed)), past_(layout.delay * layout.columns, kNowhere) {}

  [[nodiscard]] Memory rewound() const { return Memory(layout_, fixed_); }
  [[nodiscard]] std::size_t fixed() const { return fixed_.size() / layout_.columns; }

  /// The distance to the nearest row, passing over a range of the fixed ones. NaN if there is none.
  double distance(const double* row, dense::Range excluded = {0, 0}) {
    if (!index_) index_.emplace(build_index());
    double found = 0;
    index_->least(dense::Matrix(row, 1, layout_.columns), 1, &found, &excluded);
    return found < kNowhere / 2 ? found : kNaN;
  }

  /// Takes in a row, or with null lets the time of one pass.
  void push(const double* row) {
    const std::size_t width = layout_.columns;
    if (row == nullptr) {
      past_.insert(past_.end(), width, kNowhere);
    } else {
      past_.insert(past_.end(), row, row + width);
    }
    if (known() < layout_.recent + layout_.block) {
      if (index_) index_->replace(fixed() + known(), &past_[known() * width]);
      return;
    }
    past_.erase(past_.begin(), past_.begin() + static_cast<std::ptrdiff_t>(layout_.block * width));
    index_.reset();
  }

  void list(Fields& fields, const Layout& layout) {
    layout_ = layout;
    const std::size_t width = layout.columns,
                      most = layout.delay + layout.recent + layout.block - 1;
    fields.numbers("fixed", fixed_, 0, kLongestSeason * width);
    fields.numbers("past", past_, layout.delay * width, most * width);
    fields.require(fixed_.size() % width == 0, "fixed", "has the wrong length");
    fields.require(past_.size() % width == 0, "past", "has the wrong length");
  }

 private:
  /// Far from every description, and still finite when squared.
  static constexpr double kNowhere = 1e150;

  /// The next query may match the past rows up to and including this one.
  [[nodiscard]] std::size_t known() const { return past_.size() / layout_.columns - layout_.delay; }

  [[nodiscard]] dense::ExactRows build_index() const {
    const std::size_t width = layout_.columns, rows = fixed() + layout_.recent + layout_.block;
    std::vector<double> cells = fixed_;
    cells.insert(cells.end(), past_.data(), past_.data() + (known() + 1) * width);
    cells.resize(rows * width, kNowhere);
    return {dense::Matrix(cells.data(), rows, width), dense::Metric::euclidean};
  }

  Layout layout_{1, 1, 1, 1};
  std::vector<double> fixed_, past_;
  std::optional<dense::ExactRows> index_;
};

}  // namespace isogrove::series
