// Scores and explains with a TrimmedModel.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "auto/buffer.hpp"
#include "auto/distances.hpp"
#include "auto/kernel.hpp"
#include "auto/scorer.hpp"
#include "auto/whitener.hpp"

namespace isogrove::automatic {
namespace {

using dense::kGroups;

template <class Sample>
class TrimmedScorer final : public Scorer {
 public:
  TrimmedScorer(const AutoModel& model, const TrimmedModel& method)
      : method_(method),
        width_(model.width),
        whitener_(model.whitening, width_),
        bulk_(matrix_of(method.bulk, width_), dense::Metric::city_block, method.step),
        sample_(matrix_of(method.sample, width_), dense::Metric::euclidean),
        middle_(method.middle.begin(), method.middle.end()) {
    for (const double span : method.span) weight_.push_back(static_cast<float>(1 / span));
  }

  void score(const Block& block, double* scores, double* blame) const override {
    const std::size_t count = block.count;
    const Buffer<float> rows(count * width_);
    const Buffer<float> white(count * width_);
    double globals[kBlockRows];
    double locals[kBlockRows];
    float spans[kBlockRows];
    block.scaler.apply(block.table, block.first, count, rows.data(), width_);
    active_kernel().furthest_cells(rows.data(), count, width_, middle_.data(), weight_.data(),
                                   spans);
    global_distances(bulk_, method_.repeats, rows.data(), count, globals);
    whitener_.apply(rows.data(), count, white.data());
    local_distances(sample_, method_.n_neighbors, white.data(), count, locals);
    for (std::size_t i = 0; i < count; ++i) {
      const double global = globals[i];
      const double local = method_.balance * locals[i];
      const double excess = std::max(spans[i] - method_.fence, 0.0);
      scores[i] = (global + local) * (1 + excess);
      if (blame != nullptr) {
        const float* row = &rows[i * width_];
        add_blame(global, bulk_offsets(row).data(), width_, blame + i * width_);
        add_blame(local, sample_offsets(&white[i * width_]).data(), width_, blame + i * width_);
        add_blame((global + local) * excess, excesses(row).data(), width_, blame + i * width_);
      }
    }
  }

  [[nodiscard]] double nanoseconds() const override { return 40 + 2 * static_cast<double>(width_); }

 private:
  // The row minus the mean of the chosen ones among `rows`.
  std::vector<double> offsets(const float* row, const std::vector<double>& rows,
                              const std::size_t* chosen, std::size_t count) const {
    std::vector<double> sums(width_);
    for (std::size_t k = 0; k < count; ++k) {
      for (std::size_t j = 0; j < width_; ++j) sums[j] += rows[chosen[k] * width_ + j];
    }
    for (std::size_t j = 0; j < width_; ++j)
      sums[j] = row[j] - sums[j] / static_cast<double>(count);
    return sums;
  }

  std::vector<double> bulk_offsets(const float* row) const {
    double distances[kMaxGroupedRows];
    bulk_.distances({row, 1, width_}, distances);
    std::size_t nearest[kGroups];
    std::iota(nearest, nearest + kGroups, 0);
    for (std::size_t r = kGroups; r < bulk_.size(); ++r) {
      std::size_t& best = nearest[r % kGroups];
      best = distances[r] < distances[best] ? r : best;
    }
    return offsets(row, method_.bulk, nearest, kGroups);
  }

  std::vector<double> sample_offsets(const float* white) const {
    double distances[kMaxGroupedRows];
    sample_.distances({white, 1, width_}, distances);
    std::size_t order[kMaxGroupedRows];
    const std::size_t size = sample_.size();
    const std::size_t k = method_.n_neighbors;
    std::iota(order, order + size, 0);
    std::partial_sort(order, order + std::min(k + 1, size), order + size, [&](auto a, auto b) {
      return distances[a] < distances[b] || (distances[a] == distances[b] && a < b);
    });
    if (size <= k) std::fill(order + size, order + k + 1, order[size - 1]);
    const bool found = distances[order[0]] <= copy_distance(sample_, white);
    return offsets(white, method_.sample, order + (found ? 1 : 0), k);
  }

  std::vector<double> excesses(const float* row) const {
    std::vector<double> cells(width_);
    for (std::size_t j = 0; j < width_; ++j)
      cells[j] = std::max(std::abs(row[j] - middle_[j]) * weight_[j] - method_.fence, 0.0);
    return cells;
  }

  const TrimmedModel& method_;
  std::size_t width_;
  Whitener whitener_;
  dense::RoundedRows bulk_;
  Sample sample_;
  std::vector<float> middle_, weight_;
};

}  // namespace

std::unique_ptr<Scorer> make_scorer(const AutoModel& model, const TrimmedModel& method) {
  if (method.rounded) return std::make_unique<TrimmedScorer<dense::RoundedRows>>(model, method);
  return std::make_unique<TrimmedScorer<dense::ExactRows>>(model, method);
}

}  // namespace isogrove::automatic
