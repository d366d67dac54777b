#include "series/discords.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <numeric>
#include <optional>

#include "isogrove/dense.hpp"
#include "series/cholesky.hpp"
#include "series/quantiles.hpp"
#include "series/windows.hpp"

namespace isogrove::series {
namespace {

constexpr std::size_t kBlock = 256;  // windows that are described and searched together
constexpr std::size_t kReferences = 384, kRounds = 2, kMostCandidates = 2048;
constexpr double kFlat = 1e-6;
// Added to each statistic's variance: a share of it, and a little for one that never changes.
constexpr double kRidge = 0.1, kLeastVariance = 1e-4;
constexpr float kUnknown = std::numeric_limits<float>::quiet_NaN();
// The statistics that move with the level. The others are measures of spread.
constexpr std::array<bool, kStatistics> kIsLevel = {true, false, true, true};

/// Windows in the order of their starts, with a row of each description.
struct Windows {
  std::vector<std::size_t> starts;
  std::vector<float> statistics, shapes;

  explicit Windows(std::size_t most) : statistics(most * kStatistics), shapes(most * kPieces) {
    starts.reserve(most);
  }

  /// Leaves out a window with a gap.
  void add(std::size_t start, const Summary& window, const double* means) {
    if (std::isnan(window.mean)) return;
    float* row = &statistics[starts.size() * kStatistics];
    describe_statistics(window, row);
    // Square roots put a quiet window as far from the usual ones as a noisy one.
    for (std::size_t j = 0; j < kStatistics; ++j) row[j] = kIsLevel[j] ? row[j] : std::sqrt(row[j]);
    describe_shape(window, means, kPieces, kFlat, &shapes[starts.size() * kPieces]);
    starts.push_back(start);
  }
};

void piece_means(const double* values, std::size_t piece, std::size_t count, double* means) {
  const double share = 1 / static_cast<double>(piece);
  for (std::size_t i = 0; i < count; ++i, values += piece) {
    means[i] = std::accumulate(values, values + piece, 0.0) * share;
  }
}

/// Up to `count` windows from all over the first `size` points, at any phase.
Windows sample_windows(const double* values, std::size_t size, std::size_t piece,
                       std::size_t count) {
  const std::size_t length = kPieces * piece, starts = size - length + 1;
  count = std::min(count, starts);
  Windows windows(count);
  std::array<double, kPieces> means{};
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t start = stratified(i, count, starts);
    piece_means(values + start, piece, kPieces, means.data());
    windows.add(start, Summary::of(values + start, length), means.data());
  }
  return windows;
}

/// The windows numbered from `first`. Each is merged from its strides in three doublings.
Windows strided_windows(const double* values, std::size_t piece, std::size_t first,
                        std::size_t count) {
  const std::size_t stride = 2 * piece, strides = count + kStrides - 1;
  values += first * stride;
  std::array<double, 2 * (kBlock + kStrides)> means;
  std::array<Summary, kBlock + kStrides> runs;
  piece_means(values, piece, 2 * strides, means.data());
  for (std::size_t i = 0; i < strides; ++i) runs[i] = Summary::of(values + i * stride, stride);
  for (std::size_t span = 1; span < kStrides; span *= 2) {
    for (std::size_t i = 0; i + 2 * span <= strides; ++i) runs[i] = merge(runs[i], runs[i + span]);
  }
  Windows windows(count);
  for (std::size_t i = 0; i < count; ++i) windows.add((first + i) * stride, runs[i], &means[2 * i]);
  return windows;
}

/// Whitens the statistics, so that a rare combination of usual values is far from the rest.
dense::Affine<float> whitening(const Windows& windows) {
  const std::size_t count = windows.starts.size();
  const double share = 1 / static_cast<double>(count);
  std::array<double, kStatistics> mean{};
  Square<kStatistics> covariance{};
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < kStatistics; ++j) {
      mean[j] += share * windows.statistics[i * kStatistics + j];
    }
  }
  for (std::size_t i = 0; i < count; ++i) {
    std::array<double, kStatistics> row{};
    for (std::size_t j = 0; j < kStatistics; ++j) {
      row[j] = windows.statistics[i * kStatistics + j] - mean[j];
    }
    for (std::size_t j = 0; j < kStatistics; ++j) {
      for (std::size_t k = 0; k < kStatistics; ++k) covariance[j][k] += share * row[j] * row[k];
    }
  }
  for (std::size_t j = 0; j < kStatistics; ++j) {
    covariance[j][j] += kRidge * covariance[j][j] + kLeastVariance;
  }
  const Square<kStatistics> weights = inverse_factor(covariance);
  return dense::Affine<float>(
      dense::Matrix(weights[0].data(), kStatistics, kStatistics, 1, kStatistics));
}

/// Reference windows, by statistics or by shape. A query skips those within `zone` of its start.
class Reference {
 public:
  /// Half are spread evenly. The rest are drawn in rounds from the candidates that the reference
  /// so far matches worst, so that a pattern that is rare, but recurs, has its match.
  Reference(const std::vector<std::size_t>& starts, const float* rows, std::size_t width,
            std::size_t zone)
      : width_(width), zone_(zone) {
    const std::size_t count = starts.size();
    const std::size_t even = count <= kReferences ? count : kReferences / 2;
    std::vector<std::size_t> chosen(even);
    for (std::size_t i = 0; i < even; ++i) chosen[i] = stratified(i, even, count);
    keep(chosen, starts, rows);
    if (even == count) return;
    std::vector<double> nearest(count, std::numeric_limits<double>::infinity()), found(count);
    for (std::size_t round = 0; round < kRounds; ++round) {
      index_->least(dense::Matrix(rows, count, width), 1, found.data());
      double total = 0;
      for (std::size_t i = 0; i < count; ++i) {
        nearest[i] = std::min(nearest[i], found[i] * found[i]);
        found[i] = total += nearest[i] * nearest[i];
      }
      std::vector<std::size_t> drawn(kReferences / 2 / kRounds);
      for (std::size_t i = 0; i < drawn.size(); ++i) {
        const double at =
            total * (static_cast<double>(i) + 0.5) / static_cast<double>(drawn.size());
        drawn[i] = static_cast<std::size_t>(std::lower_bound(found.begin(), found.end(), at) -
                                            found.begin());
      }
      chosen.insert(chosen.end(), drawn.begin(), drawn.end());
      keep(round + 1 < kRounds ? drawn : chosen, starts, rows);
    }
  }

  /// `starts` must not fall.
  void search(const std::vector<std::size_t>& starts, const float* rows, double* out) const {
    std::array<dense::Range, kBlock> excluded;
    std::uint32_t first = 0, last = 0;
    for (std::size_t i = 0; i < starts.size(); ++i) {
      while (first < starts_.size() && starts_[first] + zone_ <= starts[i]) ++first;
      while (last < starts_.size() && starts_[last] < starts[i] + zone_) ++last;
      excluded[i] = {first, last};
    }
    index_->least(dense::Matrix(rows, starts.size(), width_), 1, out, excluded.data());
  }

 private:
  void keep(std::vector<std::size_t> chosen, const std::vector<std::size_t>& starts,
            const float* rows) {
    std::sort(chosen.begin(), chosen.end());
    chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
    std::vector<float> kept;
    starts_.clear();
    for (const std::size_t i : chosen) {
      starts_.push_back(starts[i]);
      kept.insert(kept.end(), rows + i * width_, rows + (i + 1) * width_);
    }
    index_ = std::make_unique<dense::RoundedRows>(dense::Matrix(kept.data(), chosen.size(), width_),
                                                  dense::Metric::euclidean);
  }

  std::size_t width_, zone_;
  std::vector<std::size_t> starts_;
  std::unique_ptr<dense::RoundedRows> index_;
};

/// Both descriptions of the windows of one source.
class Library {
 public:
  Library(const Windows& candidates, std::size_t zone)
      : whitening_(whitening(candidates)),
        statistics_(candidates.starts, whitened(candidates).data(), kStatistics, zone),
        shapes_(candidates.starts, candidates.shapes.data(), kPieces, zone) {}

  /// Writes two views of each window, from `view` on.
  void search(const Windows& windows, std::size_t stride, std::size_t view, Views* out) const {
    std::array<std::array<double, kBlock>, 2> found;
    statistics_.search(windows.starts, whitened(windows).data(), found[0].data());
    shapes_.search(windows.starts, windows.shapes.data(), found[1].data());
    for (std::size_t i = 0; i < windows.starts.size(); ++i) {
      Views& views = out[windows.starts[i] / stride];
      if (std::isfinite(found[0][i])) views[view] = static_cast<float>(found[0][i]);
      // Shapes are apart by the root mean square over their 16 pieces.
      if (std::isfinite(found[1][i])) views[view + 1] = static_cast<float>(found[1][i] / 4);
    }
  }

 private:
  [[nodiscard]] std::vector<float> whitened(const Windows& windows) const {
    std::vector<float> rows(windows.starts.size() * kStatistics);
    whitening_.apply(dense::Matrix(windows.statistics.data(), windows.starts.size(), kStatistics),
                     rows.data());
    return rows;
  }

  dense::Affine<float> whitening_;
  Reference statistics_, shapes_;
};

std::optional<Library> library_of(const double* values, std::size_t size, std::size_t piece) {
  const std::size_t length = kPieces * piece;
  if (size < 3 * length) return std::nullopt;
  const std::size_t count = std::clamp(2 * size / length, kReferences, kMostCandidates);
  const Windows candidates = sample_windows(values, size, piece, count);
  if (candidates.starts.size() < kPieces) return std::nullopt;
  // A fault that lasts must not be its own nearest match.
  return Library(candidates, std::max(length, size / 8));
}

}  // namespace

std::vector<Views> window_distances(const std::vector<double>& values, std::size_t training,
                                    std::size_t piece, const Run& run) {
  const bool same = training == values.size();
  const auto trained = library_of(values.data(), training, piece);
  const auto all = same ? std::nullopt : library_of(values.data(), values.size(), piece);
  if (!trained && !all) return {};
  const std::size_t stride = 2 * piece;
  std::vector<Views> found(values.size() / stride - kStrides + 1,
                           {kUnknown, kUnknown, kUnknown, kUnknown});
  const double nanoseconds = 150 + 2 * static_cast<double>(stride);
  dense::for_blocks(found.size(), nanoseconds, run, [&](std::size_t first, std::size_t count) {
    for (const std::size_t end = first + count; first < end; first += kBlock) {
      const Windows windows =
          strided_windows(values.data(), piece, first, std::min(kBlock, end - first));
      if (trained) trained->search(windows, stride, 0, found.data());
      if (all) all->search(windows, stride, 2, found.data());
    }
  });
  if (same) {
    for (Views& views : found) std::copy_n(views.begin(), 2, views.begin() + 2);
  }
  return found;
}

}  // namespace isogrove::series
