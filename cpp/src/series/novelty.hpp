// How far the statistics of the trailing window are from those of every training and recent one.
#pragma once

#include "series/guard.hpp"
#include "series/memory.hpp"
#include "series/view.hpp"
#include "series/windows.hpp"

namespace isogrove::series {

class Novelty {
 public:
  static constexpr std::size_t kShortest = 8, kLongest = 512;

  Novelty() = default;
  /// Learns windows of `length` points from a series that is at least four times as long.
  Novelty(const std::vector<double>& values, std::size_t length, std::size_t season,
          const Constants& c);

  [[nodiscard]] Novelty rewound(const Constants& c) const;
  [[nodiscard]] std::size_t length() const { return length_; }

  /// The standard score of the latest window that was measured, or 0 if that is below 0.
  [[nodiscard]] double score() const { return score_; }
  /// Whether the level has suddenly left the training range, so that windows are not learned from.
  [[nodiscard]] bool waiting() const { return waiting_; }

  /// Measures the window that ends `values`, if one is due after `points` points of the series.
  /// It is learned from if `learns`, unless the view is `waiting`, which `accepting` ends.
  void step(const Recent& values, std::size_t points, const Guard& guard, bool learns,
            bool accepting, const Constants& c);

  void list(Fields& fields, const Constants& c);

 private:
  using Row = std::array<double, kStatistics>;

  [[nodiscard]] std::size_t hop() const { return std::max<std::size_t>(length_ / 8, 1); }
  [[nodiscard]] Memory::Layout layout() const { return {kStatistics, length_ / hop(), 48, 16}; }
  [[nodiscard]] Row describe(const double* end) const;
  double distance(const Row& row, std::size_t points);

  std::size_t length_ = kShortest;
  std::size_t spacing_ = 1;  // fixed row i is the training window that starts at i * spacing_
  std::vector<double> factors_;
  Memory memory_;
  View view_;
  double score_ = 0;
  std::size_t outside_ = 0;  // points since the window's mean was last in the training range
  bool waiting_ = false;
};

}  // namespace isogrove::series
