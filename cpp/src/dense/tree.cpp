#include "dense/tree.hpp"

#include <algorithm>
#include <cmath>

namespace isogrove::dense {
namespace {

constexpr std::size_t kLeaf = 24;

template <Metric M>
double sum_between(const double* a, const double* b) {
  double sum = 0;
  for (std::size_t j = 0; j < Tree::kMostColumns; ++j) {
    sum += M == Metric::euclidean ? (a[j] - b[j]) * (a[j] - b[j]) : std::abs(a[j] - b[j]);
  }
  return sum;
}

}  // namespace

struct Tree::Search {
  double query[kMostColumns];
  double corner[kMostColumns];  // the point of the current node's box that is nearest the query
  Range excluded;
  Found* best;
  Found* worst;
};

Tree::Tree(const Matrix& rows, Metric metric)
    : metric_(metric), points_(rows.rows), splits_(2 * rows.rows / kLeaf + 1) {
  for (std::size_t i = 0; i < rows.rows; ++i) {
    points_[i].index = static_cast<std::uint32_t>(i);
    for (std::size_t j = 0; j < rows.columns; ++j) points_[i].cells[j] = rows.at(i, j);
  }
  split(0, 0, rows.rows);
}

void Tree::split(std::size_t node, std::size_t first, std::size_t last) {
  if (last - first <= kLeaf) return;
  Point* points = points_.data();
  // The widest column by the quartiles of a sample: one that is wide only through a few wild values
  // would be split among its ties, and every search would visit both halves.
  std::pair<double, double> widths[kMostColumns];
  for (std::size_t j = 0; j < kMostColumns; ++j) {
    double sample[9];
    for (std::size_t i = 0; i < 9; ++i) sample[i] = points[first + i * (last - first) / 9].cells[j];
    std::sort(sample, sample + 9);
    widths[j] = {sample[6] - sample[2], sample[8] - sample[0]};
  }
  const std::size_t column = std::max_element(widths, widths + kMostColumns) - widths;
  const std::size_t middle = (first + last) / 2;
  std::nth_element(
      points + first, points + middle, points + last,
      [=](const Point& a, const Point& b) { return a.cells[column] < b.cells[column]; });
  splits_[node] = {points[middle].cells[column], column};
  split(2 * node + 1, first, middle);
  split(2 * node + 2, middle, last);
}

template <Metric M>
void Tree::visit(std::size_t node, std::size_t first, std::size_t last, Search& search) const {
  if (last - first <= kLeaf) {
    // Which points are near is hard to predict, so they are first listed with no branch.
    Found near[kLeaf];
    std::size_t count = 0;
    for (std::size_t i = first; i < last; ++i) {
      near[count] = {sum_between<M>(points_[i].cells, search.query), points_[i].index};
      count += near[count].first > search.worst->first ? 0 : 1;
    }
    for (std::size_t i = 0; i < count; ++i) {
      const Found found{near[i].first < HUGE_VAL ? near[i].first : HUGE_VAL, near[i].second};
      if (found.second >= search.excluded.first && found.second < search.excluded.last) continue;
      if (!(found < *search.worst)) continue;
      Found* place = search.worst;
      for (; place != search.best && found < place[-1]; --place) *place = place[-1];
      *place = found;
    }
    return;
  }
  const auto [value, column] = splits_[node];
  const std::size_t middle = (first + last) / 2;
  const bool above = search.query[column] >= value;
  visit<M>(2 * node + (above ? 2 : 1), above ? middle : first, above ? last : middle, search);
  // Rounding is monotone, so no point of the box has a lesser sum than its corner.
  const double held = std::exchange(search.corner[column], value);
  if (!(sum_between<M>(search.corner, search.query) > search.worst->first)) {
    visit<M>(2 * node + (above ? 1 : 2), above ? first : middle, above ? middle : last, search);
  }
  search.corner[column] = held;
}

void Tree::search(const Matrix& query, Range excluded, Found* best, std::size_t k) const {
  Search search{{}, {}, excluded, best, best + k - 1};
  for (std::size_t j = 0; j < query.columns; ++j) {
    search.query[j] = search.corner[j] = query.at(0, j);
  }
  metric_ == Metric::euclidean ? visit<Metric::euclidean>(0, 0, points_.size(), search)
                               : visit<Metric::city_block>(0, 0, points_.size(), search);
}

}  // namespace isogrove::dense
