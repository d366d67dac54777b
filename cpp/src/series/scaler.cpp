#include "series/scaler.hpp"

#include <cmath>

namespace isogrove::series {

// The first block is cut short, so that scoring starts early.
Scaler::Scaler(std::size_t overlap, double centre, double deviation, const Constants& c)
    : overlap_(overlap),
      prior_centre_(centre),
      prior_deviation_(deviation),
      pending_(c.block / 2, kNaN) {
  if (deviation == 0) return;
  for (std::size_t i = 0; i < std::min(kPriorBlocks, c.memory / c.block); ++i) {
    blocks_.insert(blocks_.end(), {real(c.block), centre, deviation * deviation});
  }
  measure(c);
}

void Scaler::close_block(const Constants& c) {
  const auto missing = [](double value) { return std::isnan(value); };
  pending_.erase(std::remove_if(pending_.begin(), pending_.end(), missing), pending_.end());
  const std::size_t count = pending_.size();
  if (blocks_.size() >= 3 * (c.memory / c.block))
    blocks_.erase(blocks_.begin(), blocks_.begin() + 3);
  if (2 * count < c.block) {  // too empty to count
    blocks_.insert(blocks_.end(), 3, 0.0);
  } else {
    const double mean = mean_of(pending_.data(), count);
    const double squares =
        sum_of(count, [&](std::size_t i) { return (pending_[i] - mean) * (pending_[i] - mean); });
    blocks_.insert(blocks_.end(), {real(count), mean, squares / real(count)});
  }
  pending_.clear();
  measure(c);
}

void Scaler::measure(const Constants& c) {
  std::vector<double> sorted;
  sorted.reserve(blocks_.size() / 3);
  double points = 0;
  for (std::size_t at = 0; at < blocks_.size(); at += 3) {
    if (blocks_[at] > 0) sorted.push_back(blocks_[at + 1]);
    points += blocks_[at];
  }
  used_ = sorted.size();
  if (used_ == 0) {
    centre_ = 0;
    deviation_ = kInfinity;
    return;
  }
  centre_ = ranked(sorted, (used_ - 1) / 2);

  sorted.clear();
  std::size_t varying = 0;
  for (std::size_t at = 0; at < blocks_.size(); at += 3) {
    if (blocks_[at] == 0) continue;
    const double shift = blocks_[at + 1] - centre_;
    sorted.push_back(blocks_[at + 2] + shift * shift);
    if (sorted.back() > kFloor * kFloor) ++varying;
  }
  // Clip at most a quarter of the blocks that vary, or a short stream would keep no variance.
  const auto kept =
      sorted.begin() + static_cast<std::ptrdiff_t>(std::min(varying / 4, c.clipped_blocks));
  std::partial_sort(sorted.begin(), kept + 1, sorted.end(), std::greater<>());
  std::fill(sorted.begin(), kept, *kept);
  // Like Student's t, allow for a deviation that rests on few independent values.
  const double allowance = 1 + 2 * real(overlap_) / points;
  deviation_ = std::max(std::sqrt(mean_of(sorted.data(), used_)) * allowance, kFloor);
}

void Scaler::list(Fields& fields, const Constants& c) {
  fields.number("overlap", overlap_, 1, kLongestSeason);
  fields.number("prior_centre", prior_centre_);
  fields.number("prior_deviation", prior_deviation_, 0);
  fields.numbers("pending", pending_, 0, c.block - 1, -kHuge, true);
  fields.numbers("blocks", blocks_, 0, 3 * (c.memory / c.block));
  fields.require(blocks_.size() % 3 == 0, "blocks", "has the wrong length");
  for (std::size_t at = 0; at < blocks_.size(); at += 3) {
    fields.require(blocks_[at] >= 0 && blocks_[at + 2] >= 0, "blocks", "holds a negative size");
  }
  if (fields.loading()) measure(c);
}

}  // namespace isogrove::series
