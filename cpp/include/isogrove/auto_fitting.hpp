// The loops over rows in fitting an AutoDetector, which Python calls. Rows are standardised and
// row-major. The shared library does not export these.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "isogrove/auto_model.hpp"
#include "isogrove/options.hpp"

namespace isogrove::automatic {

/// Rows in random order.
struct Training {
  const float* cells;
  std::size_t rows;
  std::size_t width;
};

/// Returns the rows that neither a robust Mahalanobis distance nor the distance to small subsamples
/// finds strange. `median` has a number for each column.
std::vector<std::size_t> trim(const Training& training, const float* median, std::uint64_t seed,
                              const Run& run);

/// Fills in `bulk` and `sample` of a TrimmedModel, and what belongs to them. The first is drawn
/// from the rows in `trimmed`. A `balance` of 0 is replaced by one that suits the two distances.
void choose_rows(const Training& training, std::vector<std::size_t> trimmed,
                 const Whitening& whitening, std::uint64_t seed, TrimmedModel& model);

/// For a ReconstructionModel: writes each row's score without its whitened term, and the row minus
/// its rebuilt self.
void rebuild(const AutoModel& model, const double* rows, std::size_t count, double* lengths,
             float* residuals, const Run& run);

}  // namespace isogrove::automatic
