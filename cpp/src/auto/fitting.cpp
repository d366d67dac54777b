// Chooses the rows that a TrimmedModel keeps.
#include "auto/distances.hpp"
#include "auto/whitener.hpp"
#include "grow/random.hpp"
#include "isogrove/auto_fitting.hpp"

namespace isogrove::automatic {
namespace {

using dense::kGroups;
using Indices = std::vector<std::size_t>;

constexpr double kInner = 0.75;  // the usual share for MCD: it withstands a quarter of anomalies
constexpr double kReach = 1.5;  // times the inner rows' greatest score: a tail is in, a cluster out
constexpr double kDense = 0.85;         // of the rows, by their distance to subsamples
constexpr double kSampled = 0.8;        // so that a cluster of anomalies does not vouch for itself
constexpr int kRounds = 3;              // of trimming; the subset seldom changes much later
constexpr std::size_t kMaxWidth = 256;  // for a covariance, whose cost grows as the width squared
constexpr double kRidge = 0.01;         // of the mean variance
constexpr std::size_t kSubsample = 16;  // a cluster with under 1/16 of the rows is absent from many
constexpr std::size_t kSample = 64;     // four times as many add nothing to the mean AUC
constexpr std::size_t kProbes = 1024;   // the rows that set the balance
constexpr double kLocalWeight = 0.5;    // alone, the local distance is the weaker
constexpr double kLeastDeviation = 0.01;  // keeps tied distances from taking all the weight
constexpr double kLeastStep = 1e-9;

double quantile(std::vector<double> values, double share) {
  const auto at = values.begin() + static_cast<std::ptrdiff_t>(
                                       std::ceil(share * static_cast<double>(values.size() - 1)));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

// The rows with the lowest `share` of the scores, and those that tie with them.
Indices lowest(const std::vector<double>& scores, double share) {
  const double cut = quantile(scores, share);
  Indices rows;
  rows.reserve(scores.size());
  for (std::size_t i = 0; i < scores.size(); ++i) {
    if (!(scores[i] > cut)) rows.push_back(i);
  }
  return rows;
}

template <class T>
std::vector<T> gather(const Training& training, const Indices& rows) {
  std::vector<T> cells;
  cells.reserve(rows.size() * training.width);
  for (const std::size_t row : rows) {
    const float* start = training.cells + row * training.width;
    cells.insert(cells.end(), start, start + training.width);
  }
  return cells;
}

// Deals kGroups subsamples of `size` rows. No row is dealt again until all have been.
Indices deal(Indices rows, std::size_t size, grow::Random random) {
  Indices dealt(kGroups * size);
  for (std::size_t k = 0; k < dealt.size(); ++k) {
    const std::size_t at = k % rows.size();
    std::swap(rows[at], rows[at + random.below(rows.size() - at)]);
    dealt[k % size * kGroups + k / size] = rows[at];
  }
  return dealt;
}

// On a short table, a large subsample would leave little to average over.
std::size_t subsample_size(std::size_t wanted, std::size_t rows) {
  return std::clamp<std::size_t>(rows / 4, 1, wanted);
}

// For a positive definite matrix C, the triangular matrix W that makes W' C W the identity.
std::vector<double> inverse_factor(std::vector<double> matrix, std::size_t width) {
  std::vector<double> transposed(width * width);
  for (std::size_t j = 0; j < width; ++j) transposed[j * width + j] = 1;
  for (std::size_t j = 0; j < width; ++j) {
    const double* pivot = &matrix[j * width];
    double* done = &transposed[j * width];
    for (std::size_t i = j + 1; i < width; ++i) {
      const double multiple = pivot[i] / pivot[j];
      for (std::size_t k = i; k < width; ++k) matrix[i * width + k] -= multiple * pivot[k];
      for (std::size_t k = 0; k <= j; ++k) transposed[i * width + k] -= multiple * done[k];
    }
    const double scale = 1 / std::sqrt(pivot[j]);
    for (std::size_t k = 0; k <= j; ++k) done[k] *= scale;
  }
  return transposed;
}

// Writes each row's squared distance under the mean and covariance of the `inner` rows.
void mahalanobis(const Training& training, const Indices& inner, std::vector<double>& squares) {
  const std::size_t width = training.width;
  const auto n = static_cast<double>(inner.size());
  std::vector<double> cells = gather<double>(training, inner);
  std::vector<double> mean(width);
  for (std::size_t start = 0; start < cells.size(); start += width) {
    for (std::size_t j = 0; j < width; ++j) mean[j] += cells[start + j];
  }
  for (double& sum : mean) sum /= n;
  for (std::size_t start = 0; start < cells.size(); start += width) {
    for (std::size_t j = 0; j < width; ++j) cells[start + j] -= mean[j];
  }
  std::vector<double> scatter(width * width);
  dense::Affine<double>(matrix_of(cells, width))
      .apply({cells.data(), width, inner.size(), 1, width}, scatter.data());
  double variance = 0;
  for (std::size_t j = 0; j < width; ++j) variance += scatter[j * width + j];
  variance /= static_cast<double>(width);
  if (!(variance > 1e-30)) return;  // the inner rows are all alike, and the start ranks the rest
  const double shape = static_cast<double>(width) / n;
  for (std::size_t j = 0; j < width; ++j)
    scatter[j * width + j] += (kRidge + shape * shape) * variance;

  const std::vector<double> factor = inverse_factor(std::move(scatter), width);
  std::vector<double> bias(width);
  for (std::size_t j = 0; j < width; ++j)
    bias[j] = -std::inner_product(mean.begin(), mean.end(), &factor[j * width], 0.0);
  dense::Affine<double>({factor.data(), width, width, 1, width}, bias.data())
      .squared_norms({training.cells, training.rows, width}, squares.data());
}

// With the top hundredth pulled in, so that an extreme row does not set it.
double clipped_deviation(std::vector<double> values) {
  const auto n = static_cast<double>(values.size());
  const double top = quantile(values, std::max(0.99 - 1 / n, 0.0));
  for (double& value : values) value = std::min(value, top);
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / n;
  for (double& value : values) value -= mean;
  return std::sqrt(squared_norm(values.data(), values.size()) / n) + kLeastDeviation;
}

}  // namespace

// A cluster of anomalies hides from the subsamples, which also miss a broken correlation. The
// Mahalanobis distance sees both, but knows only one ellipse.
Indices trim(const Training& training, const float* median, std::uint64_t seed, const Run& run) {
  const auto [cells, n, width] = training;
  // Start from the median: a covariance that takes in a tight cluster of anomalies keeps it.
  std::vector<double> scores(n);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < width; ++j) scores[i] += std::abs(cells[i * width + j] - median[j]);
  }
  for (int round = 0; round < kRounds && width <= kMaxWidth; ++round) {
    mahalanobis(training, lowest(scores, round == 0 ? 0.5 : kInner), scores);
    if (run.poll) run.poll();
  }
  const double reach = kReach * quantile(scores, kInner);

  // One wild row in a subsample would coarsen the grid for all.
  const Indices dealt =
      deal(lowest(scores, 0.98), subsample_size(kSubsample / 2, n), grow::Random(seed));
  const std::vector<float> drawn = gather<float>(training, dealt);
  const dense::RoundedRows subsamples({drawn.data(), dealt.size(), width},
                                      dense::Metric::city_block);
  std::vector<double> distances(n);
  global_distances(subsamples, 0, cells, n, distances.data());
  Indices bulk = lowest(distances, kDense);
  const auto far = [&](std::size_t row) { return scores[row] > reach; };
  bulk.erase(std::remove_if(bulk.begin(), bulk.end(), far), bulk.end());
  return bulk;
}

void choose_rows(const Training& training, Indices trimmed, const Whitening& whitening,
                 std::uint64_t seed, TrimmedModel& model) {
  const std::size_t width = training.width;
  const std::size_t size = subsample_size(kSubsample, trimmed.size());
  model.repeats = static_cast<std::uint32_t>(
      std::min((kGroups * size + trimmed.size() - 1) / trimmed.size(), kGroups - 1));
  model.bulk =
      gather<double>(training, deal(std::move(trimmed), size, grow::Random(seed).branch(1)));
  const dense::RoundedRows bulk(matrix_of(model.bulk, width), dense::Metric::city_block);
  model.step = std::max(bulk.step(), kLeastStep);

  std::vector<double> distances(std::min(training.rows, kProbes));
  global_distances(bulk, model.repeats, training.cells, distances.size(), distances.data());
  Indices sampled = lowest(distances, kSampled);
  sampled.resize(std::min(sampled.size(), kSample));
  const Whitener whitener(whitening, width);
  std::vector<float> white(sampled.size() * width);
  whitener.apply(gather<float>(training, sampled).data(), sampled.size(), white.data());
  model.sample.assign(white.begin(), white.end());
  if (model.balance > 0) return;

  const double global_deviation = clipped_deviation(distances);
  const dense::RoundedRows sample(matrix_of(model.sample, width), dense::Metric::euclidean);
  white.resize(kBlockRows * width);
  for (std::size_t first = 0; first < distances.size(); first += kBlockRows) {
    const std::size_t count = std::min(kBlockRows, distances.size() - first);
    whitener.apply(training.cells + first * width, count, white.data());
    local_distances(sample, model.n_neighbors, white.data(), count, &distances[first]);
  }
  model.balance = kLocalWeight * global_deviation / clipped_deviation(distances);
}

}  // namespace isogrove::automatic
