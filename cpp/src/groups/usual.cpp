// Empirical Bayes: each group's median and deviation are shrunk towards the whole table's, the more
// so if the group is small or groups differ little.
#include <algorithm>
#include <cmath>
#include <vector>

#include "isogrove/groups.hpp"
#include "model/cells.hpp"
#include "model/staging.hpp"
#include "platform/threads.hpp"

namespace isogrove::groups {
namespace {

constexpr double kClip = 3;  // deviations beyond which a value is winsorised
constexpr double kMadToSigma = 1.4826;
constexpr double kMedianNoise =
    1.4;  // a small sample's median has this many times a mean's variance
constexpr std::size_t kBatch = 32;
constexpr std::size_t kFew = 32;

double square(double x) { return x * x; }

// Compilers make a branch of std::max(x, 0.0), which is mispredicted half of the time here.
double positive_part(double x) { return (x + std::abs(x)) / 2; }

// Each step is taken for a batch of summaries, so that their divisions and logarithms overlap. All
// is in units of `within`, so that no square overflows. Each summary has a value or more.
void expect(const Summary* own, std::size_t n, const Prior& prior, Usual* usual) {
  double ratios[kBatch];
  for (std::size_t i = 0; i < n; ++i) {
    ratios[i] = std::log(std::max(own[i].deviation, prior.least) / prior.within);
  }
  double variances[kBatch];
  double doubts[kBatch];  // the variance that is left in the logarithm of the spread
  for (std::size_t i = 0; i < n; ++i) {
    // The bias and the variance of a deviation's logarithm, as series in 1 / degrees of freedom.
    const double inverse = 1 / std::max(own[i].count - 1, 1.0);
    const double bias = inverse * (0.5 + (inverse * (1.0 / 6)));
    const double noise = inverse * (0.5 + (0.6 * inverse));
    const double ratio = ratios[i] + bias;
    // Both priors have heavy tails: a group that is plainly unlike the rest is hardly shrunk. A few
    // values often lie close together by chance, so it takes more of them to show a narrow group.
    const double by_chance = (4 * noise) + positive_part(std::copysign(square(10 * noise), -ratio));
    const double among = prior.dispersion + (positive_part(square(ratio) - by_chance) / 8);
    const double weight = among / (among + noise);
    const bool telling = own[i].count >= 3;  // the deviation of two is set by the stranger one
    variances[i] = telling ? 2 * prior.power * weight * ratio : 0;
    doubts[i] = telling ? weight * noise : prior.dispersion;
  }
  for (std::size_t i = 0; i < n; ++i) variances[i] = std::exp(variances[i]);
  const double between = std::max(square(prior.total / prior.within) - 1, 0.0);
  for (std::size_t i = 0; i < n; ++i) {
    const double offset = own[i].median - prior.centre;
    const double among = std::min(((3 * between) + square(offset / prior.within)) / 4, 1e300);
    const double noise = variances[i] * (own[i].count > 2 ? kMedianNoise : 1) / own[i].count;
    const double weight = among / (among + noise);
    // An estimated spread gives heavier tails. This factor keeps 1% beyond 2.6 spreads.
    const double widened = (variances[i] + (weight * noise)) * (1 + (6 * doubts[i]));
    usual[i] = {own[i].median - ((1 - weight) * offset), prior.within * std::sqrt(widened)};
  }
}

// As std::nth_element. A few values are sorted sooner, with no branch that depends on them.
void put_in_place(std::vector<double>& values, std::size_t rank) {
  if (values.size() > kFew) {
    return std::nth_element(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(rank),
                            values.end());
  }
  for (std::size_t i = 1; i < values.size(); ++i) {
    const double x = values[i];
    for (std::size_t j = i; j > 0; --j) values[j] = greatest(values[j - 1], least(values[j], x));
    values[0] = least(values[0], x);
  }
}

// Finite values keep finite scores, and an infinite one is left for the detector to judge.
float score(double value, const Usual& usual) {
  const double z = (value - usual.centre) / usual.spread;
  return static_cast<float>(std::isfinite(value) ? std::clamp(z, -1e30, 1e30) : value);
}

// One group's finite values, summarised whole or without any one of them.
class Sample {
 public:
  explicit Sample(double unit) : unit_(unit) {}

  void study(const double* begin, const double* end) {
    values_.clear();
    std::copy_if(begin, end, std::back_inserter(values_),
                 [](double x) { return std::isfinite(x); });
    sum_ = squares_ = 0;
    if (values_.empty()) return;
    find_middle();
    find_limit();
    for (const double x : values_) {
      sum_ += clipped(x);
      squares_ += square(clipped(x));
    }
  }

  [[nodiscard]] Summary whole() const { return summary(values_.size(), median_, sum_, squares_); }

  [[nodiscard]] Summary without(double x) const {
    const double sides[] = {below_, above_};
    double median = sides[x < median_ ? 1 : 0];
    if (values_.size() % 2 == 1) {
      median = x == median_ ? (below_ + above_) / 2 : (median + median_) / 2;
    }
    const double own = clipped(x);
    return summary(values_.size() - 1, median, sum_ - own, squares_ - square(own));
  }

 private:
  void find_middle() {
    const auto middle = values_.begin() + static_cast<std::ptrdiff_t>(values_.size() / 2);
    put_in_place(values_, values_.size() / 2);
    median_ = below_ = above_ = *middle;
    if (values_.size() == 1) return;
    below_ = *std::max_element(values_.begin(), middle);
    if (values_.size() % 2 == 1) {
      above_ = *std::min_element(middle + 1, values_.end());
    } else {
      median_ = (below_ / 2) + (above_ / 2);
    }
  }

  void find_limit() {
    distances_.clear();
    for (const double x : values_)
      distances_.push_back(std::min(std::abs(x - median_) / unit_, 1e100));
    const double farthest = *std::max_element(distances_.begin(), distances_.end());
    limit_ = kClip;
    if (farthest > limit_) {  // the group may be wider than most
      const std::size_t middle = (values_.size() - 1) / 2;
      put_in_place(distances_, middle);
      limit_ = kClip * std::max(1.0, kMadToSigma * distances_[middle]);
    }
    if (values_.size() >= 5) {  // or narrower, and then one row must not widen it
      double others = -square(std::min(farthest, limit_));
      for (const double distance : distances_) others += square(std::min(distance, limit_));
      const double variance = std::max(others, 0.0) / static_cast<double>(values_.size() - 2);
      limit_ = std::min(limit_, kClip * std::sqrt(variance));
    }
  }

  [[nodiscard]] double clipped(double x) const {
    return std::clamp((x - median_) / unit_, -limit_, limit_);
  }

  [[nodiscard]] Summary summary(std::size_t size, double median, double sum, double squares) const {
    const auto count = static_cast<double>(size);
    const double variance = size < 2 ? 0 : (squares - (sum * sum / count)) / (count - 1);
    return {count, median, unit_ * std::sqrt(std::max(variance, 0.0))};
  }

  double unit_;
  std::vector<double> values_;
  std::vector<double> distances_;
  double median_ = 0;
  double below_ = 0;  // the values on either side of the median, in sorted order
  double above_ = 0;
  double limit_ = 0;
  double sum_ = 0;  // of the clipped values, as is squares_
  double squares_ = 0;
};

// Calls visit(sample, group, its values), with a Sample for each thread. Many groups are gathered
// at once, so that cache misses overlap.
template <class Visit>
void for_each_group(const double* values, const Members& members, double unit, const Run& run,
                    const Visit& visit) {
  constexpr std::size_t kBlock = 2048;
  constexpr double kNanosecondsPerRow = 80;
  std::vector<std::size_t> firsts{0};
  for (std::size_t group = 1; group <= members.groups; ++group) {
    const bool full = members.starts[group] - members.starts[firsts.back()] >= kBlock;
    if (full || group == members.groups) firsts.push_back(group);
  }
  platform::Tasks tasks(firsts.size() - 1, kNanosecondsPerRow * members.starts[members.groups],
                        run);
  tasks.run([&] {
    Sample sample(unit);
    std::vector<double> block;
    for (std::size_t task = 0; tasks.next(task);) {
      const std::size_t first = members.starts[firsts[task]];
      block.resize(members.starts[firsts[task + 1]] - first);
      for (std::size_t i = 0; i < block.size(); ++i) block[i] = values[members.order[first + i]];
      for (std::size_t group = firsts[task]; group < firsts[task + 1]; ++group) {
        visit(sample, group, block.data() + (members.starts[group] - first),
              block.data() + (members.starts[group + 1] - first));
      }
    }
  });
}

}  // namespace

void summarise(const double* values, const Members& members, double within, Summary* summaries) {
  for_each_group(values, members, within, {1, {}},
                 [&](Sample& sample, std::size_t group, const double* begin, const double* end) {
                   sample.study(begin, end);
                   summaries[group] = sample.whole();
                 });
}

void learn(const double* values, const Members& members, const Prior& prior, Usual* usual,
           float* scores, double* spreads, const Run& run) {
  const Usual overall{prior.centre, prior.total};
  const auto visit = [&](Sample& sample, std::size_t group, const double* x, const double* end) {
    sample.study(x, group + 1 < members.groups ? end : x);
    const Summary whole = sample.whole();
    const bool known = whole.count > 1;  // a lone value is its own median, however strange
    usual[group] = overall;
    if (known) expect(&whole, 1, prior, usual + group);
    const std::uint32_t* row = members.order + members.starts[group];
    while (x != end) {
      const std::size_t n = std::min(kBatch, static_cast<std::size_t>(end - x));
      Summary others[kBatch];
      Usual expected[kBatch];
      for (std::size_t i = 0; i < n; ++i) {
        prefetch(scores + row[i]);
        others[i] = known && std::isfinite(x[i]) ? sample.without(x[i]) : whole;
      }
      if (known) expect(others, n, prior, expected);
      for (std::size_t i = 0; i < n; ++i, ++x, ++row) {
        const Usual& against = known && std::isfinite(*x) ? expected[i] : overall;
        scores[*row] = score(*x, against);
        if (spreads != nullptr) spreads[*row] = against.spread;
      }
    }
  };
  for_each_group(values, members, prior.within, run, visit);
}

void standardise(const double* values, const std::uint32_t* group, std::size_t rows,
                 const Usual* usual, float* scores) {
  for (std::size_t i = 0; i < rows; ++i) scores[i] = score(values[i], usual[group[i]]);
}

}  // namespace isogrove::groups
