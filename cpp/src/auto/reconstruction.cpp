// Scores and explains with a ReconstructionModel.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "auto/buffer.hpp"
#include "auto/kernel.hpp"
#include "auto/model_file.hpp"
#include "auto/scorer.hpp"
#include "auto/whitener.hpp"
#include "isogrove/auto_fitting.hpp"

namespace isogrove::automatic {
namespace {

constexpr double kCopyDistance = 1e-12;  // two ways of standardising a row can differ by rounding

class ReconstructionScorer final : public Scorer {
 public:
  ReconstructionScorer(const AutoModel& model, const ReconstructionModel& method)
      : method_(method),
        width_(model.width),
        whitener_(model.whitening, width_),
        search_({method.points.data(), method.counts.size(), width_}, dense::Metric::euclidean) {}

  void score(const Block& block, double* scores, double* blame) const override {
    const Buffer<float> left(block.count * width_);
    const Buffer<float> white(block.count * width_);
    const Buffer<double> rows(block.count * width_);
    block.scaler.apply(block.table, block.first, block.count, rows.data(), width_);
    rebuild(rows.data(), block.count, scores, left.data());
    whitener_.apply(left.data(), block.count, white.data());
    for (std::size_t i = 0; i < block.count; ++i) {
      // Whitening keeps the total variance, so the two lengths count alike.
      const double length = std::sqrt(squared_norm(&white[i * width_], width_));
      if (blame != nullptr) {
        add_blame(scores[i], &left[i * width_], width_, blame + i * width_);
        add_blame(length, &white[i * width_], width_, blame + i * width_);
      }
      scores[i] += length;
    }
  }

  void rebuild(const double* rows, std::size_t count, double* lengths, float* left) const {
    const std::size_t ranks = std::min<std::size_t>(method_.n_neighbors + 1, search_.size());
    const Buffer<float, kStackColumns * kMaxPatchRows> units(width_ * kMaxPatchRows);
    double distances[kBlockRows * (kMaxPatchRows + 1)];
    std::int64_t indices[kBlockRows * (kMaxPatchRows + 1)];
    search_.nearest({rows, count, width_}, ranks, distances, indices);
    for (std::size_t i = 0; i < count; ++i) {
      const Patch patch = patch_of(distances + i * ranks, indices + i * ranks, ranks);
      const std::size_t k = method_.plain_neighbors;
      lengths[i] = method_.plain_weight *
                   std::accumulate(patch.distances, patch.distances + k, 0.0) /
                   static_cast<double>(k);
      if (patch.distances[0] <= kCopyDistance) {
        std::fill_n(left + i * width_, width_, 0.0F);
      } else {
        lengths[i] += active_kernel().rebuild(&rows[i * width_], width_, patch,
                                              static_cast<float>(method_.penalty), units.data(),
                                              left + i * width_);
      }
    }
  }

  [[nodiscard]] double nanoseconds() const override {
    return 500 + static_cast<double>(method_.points.size()) / 100;
  }

 private:
  // Counts repeats, but passes over one copy of the row. If the points run out, the last repeats.
  Patch patch_of(const double* distances, const std::int64_t* indices, std::size_t ranks) const {
    Patch patch{method_.n_neighbors, {}, {}};
    std::size_t rank = 0;
    std::size_t used = distances[0] <= kCopyDistance ? 1 : 0;
    for (std::size_t a = 0; a < patch.size; ++a, ++used) {
      if (used >= method_.counts[indices[rank]] && rank + 1 < ranks) {
        ++rank;
        used = 0;
      }
      patch.points[a] = method_.points.data() + indices[rank] * width_;
      patch.distances[a] = distances[rank];
    }
    return patch;
  }

  const ReconstructionModel& method_;
  std::size_t width_;
  Whitener whitener_;
  dense::NeighborSearch search_;
};

}  // namespace

std::unique_ptr<Scorer> make_scorer(const AutoModel& model, const ReconstructionModel& method) {
  return std::make_unique<ReconstructionScorer>(model, method);
}

void rebuild(const AutoModel& model, const double* rows, std::size_t count, double* lengths,
             float* residuals, const Run& run) {
  validate(model);
  const ReconstructionScorer scorer(model, std::get<ReconstructionModel>(model.method));
  in_blocks(count, model.width, scorer.nanoseconds(), run,
            [&](std::size_t first, std::size_t size) {
              const std::size_t cell = first * model.width;
              scorer.rebuild(rows + cell, size, lengths + first, residuals + cell);
            });
}

}  // namespace isogrove::automatic
