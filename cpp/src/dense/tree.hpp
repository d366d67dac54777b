// A k-d tree (Friedman, Bentley and Finkel 1977). With a few columns, it beats scanning every row.
#pragma once

#include <utility>

#include "isogrove/dense.hpp"

namespace isogrove::dense {

class Tree {
 public:
  /// A sum over the columns, as the exact kernel adds it, and its row.
  using Found = std::pair<double, std::uint32_t>;
  static constexpr std::size_t kMostColumns = 4;

  Tree(const Matrix& rows, Metric metric);

  /// Replaces `best`, which is in order and begins as k infinite sums, by any nearer rows.
  void search(const Matrix& query, Range excluded, Found* best, std::size_t k) const;

 private:
  struct Point {
    double cells[kMostColumns];  // 0 beyond the last column, which changes no sum
    std::uint32_t index;
  };
  struct Split {
    double value;
    std::size_t column;
  };
  struct Search;

  // Node i has the children 2i + 1 and 2i + 2, and each takes half of its points.
  void split(std::size_t node, std::size_t first, std::size_t last);
  template <Metric M>
  void visit(std::size_t node, std::size_t first, std::size_t last, Search& search) const;

  Metric metric_;
  std::vector<Point> points_;
  std::vector<Split> splits_;
};

}  // namespace isogrove::dense
