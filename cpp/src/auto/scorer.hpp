// A checked AutoModel, laid out for scoring. The methods run on the calling thread.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

#include "isogrove/auto_model.hpp"
#include "isogrove/dense.hpp"
#include "isogrove/scaler.hpp"

namespace isogrove::automatic {

/// Some rows of a table, and how to standardise them.
struct Block {
  const Scaler& scaler;
  const Table& table;
  std::size_t first;
  std::size_t count;  ///< at most kBlockRows
};

inline constexpr std::size_t kBlockRows = 64;

/// Calls `work(first, count)` for blocks that cover `rows`, on as many threads as pay.
template <class Work>
void in_blocks(std::size_t rows, std::size_t width, double nanoseconds_a_row, const Run& run,
               const Work& work) {
  if (rows == 1) return work(0, 1);
  const std::size_t size = width > 1024 ? 16 : kBlockRows;
  dense::for_blocks(rows, nanoseconds_a_row, run, [&](std::size_t first, std::size_t count) {
    for (std::size_t done = 0; done < count; done += size)
      work(first + done, std::min(size, count - done));
  });
}

class Scorer {
 public:
  virtual ~Scorer() = default;

  /// Writes a score for each row. Unless `blame` is null, also adds each standardised cell's part
  /// in the score to `blame[row * width + column]`.
  virtual void score(const Block& block, double* scores, double* blame) const = 0;

  /// A rough guess at the time of a row.
  [[nodiscard]] virtual double nanoseconds() const = 0;
};

inline dense::Matrix matrix_of(const std::vector<double>& rows, std::size_t width) {
  // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): a row has at least one column
  return {rows.data(), rows.size() / width, width};
}

/// These keep a reference to `model`.
std::unique_ptr<Scorer> make_scorer(const AutoModel& model, const TrimmedModel& method);
std::unique_ptr<Scorer> make_scorer(const AutoModel& model, const ReconstructionModel& method);

template <class T>
double squared_norm(const T* cells, std::size_t width) {
  // Four sums, because one would wait on each addition.
  double sums[4] = {};
  std::size_t j = 0;
  for (; j + 4 <= width; j += 4) {
    for (std::size_t k = 0; k < 4; ++k) sums[k] += double{cells[j + k]} * cells[j + k];
  }
  for (; j < width; ++j) sums[0] += double{cells[j]} * cells[j];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/// Divides `amount` among a row's cells, by their squared offsets.
template <class T>
void add_blame(double amount, const T* offsets, std::size_t width, double* blame) {
  const double total = squared_norm(offsets, width);
  if (total == 0) return;
  for (std::size_t j = 0; j < width; ++j)
    blame[j] += double{offsets[j]} * offsets[j] / total * amount;
}

}  // namespace isogrove::automatic
