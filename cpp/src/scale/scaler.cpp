#include "isogrove/scaler.hpp"

#include <cfloat>
#include <cmath>
#include <limits>
#include <numeric>

#include "scale/impute.hpp"
#include "scale/kernel.hpp"
#include "scale/runs.hpp"
#include "scale/scales.hpp"

namespace isogrove {
namespace {

/// A multiplication takes a fraction of a division's time. 0 stays 0.
std::vector<double> inverses(std::vector<double> values) {
  for (double& value : values) value = value > 0 ? std::min(1 / value, DBL_MAX) : 0;
  return values;
}

/// The row of `columns` for a code. The search has no branch that depends on the code.
std::size_t place_of(const OneHot& one_hot, double code) {
  const std::vector<double>& codes = one_hot.codes;
  if (std::isnan(code)) code = INFINITY;
  std::size_t place = 0;
  for (std::size_t left = codes.size(); left > 1; left -= left / 2) {
    place += static_cast<std::size_t>(codes[place + left / 2] <= code) * (left / 2);
  }
  return codes[place] == code ? place : codes.size();
}

}  // namespace

InfiniteCell::InfiniteCell(std::size_t at_row, std::size_t at_feature, double found)
    : std::invalid_argument("feature " + std::to_string(at_feature) + " of row " +
                            std::to_string(at_row) + " is infinite"),
      row(at_row),
      feature(at_feature),
      value(found) {}

struct Scaler::State {
  explicit State(Scales learned) : scales(std::move(learned)), features(scales.centre.size()) {
    scale::validate(scales);
    const auto keep = [&](const std::vector<double>& values) {
      return runs.emplace_back(scale::repeated(values)).data();
    };
    const bool ratios = *std::max_element(scales.knee.begin(), scales.knee.end()) > 0;
    lanes = {keep(scales.placeholder),
             keep(scales.stand_in),
             ratios ? keep(inverses(scales.knee)) : nullptr,
             keep(scales.centre),
             keep(inverses(scales.scale)),
             keep(scales.jump)};
    sources.resize(features);
    std::iota(sources.begin(), sources.end(), std::size_t{0});
    for (const OneHot& one_hot : scales.one_hots) {
      sources.insert(sources.end(), one_hot.width() - 1, one_hot.feature);
    }
  }

  template <class Out>
  void apply(const Table& table, std::size_t first, std::size_t count, Out* out,
             std::size_t stride) const {
    if (table.columns != features) {
      throw std::invalid_argument("the table has " + std::to_string(table.columns) +
                                  " columns, but the model expects " + std::to_string(features));
    }
    if (first > table.rows || count > table.rows - first || stride < sources.size()) {
      throw std::invalid_argument("the block does not fit its table or its output");
    }
    scale::for_each_run(table, first, count, [&](const auto* x, std::size_t row, std::size_t rows) {
      apply_run(x, row, rows, out + (row - first) * stride, stride);
    });
  }

  template <class In, class Out>
  void apply_run(const In* x, std::size_t first, std::size_t rows, Out* z,
                 std::size_t stride) const {
    const scale::Loops<In>& loops = kernel;
    bool finite = false;
    if constexpr (std::is_same_v<Out, float>) {
      finite = loops.to_floats(lanes, x, rows * features, z);
    } else {
      finite = loops.to_doubles(lanes, x, rows * features, z);
    }
    // The kernel leaves no room between rows. Moving the last one first overwrites none.
    for (std::size_t i = rows; stride > features && i-- > 0;) {
      std::memmove(z + i * stride, z + i * features, features * sizeof(Out));
      std::fill(z + i * stride + sources.size(), z + (i + 1) * stride, Out{0});
    }
    for (std::size_t i = 0; !finite && i < rows; ++i) {
      fill_gaps(x + i * features, first + i, z + i * stride);
    }
    std::size_t extra = features;
    for (const OneHot& one_hot : scales.one_hots) {
      const std::size_t width = one_hot.width();
      for (std::size_t i = 0; i < rows; ++i) {
        const std::size_t place = place_of(one_hot, x[i * features + one_hot.feature]);
        const double* columns = &one_hot.columns[place * width];
        Out* row = z + i * stride;
        row[one_hot.feature] = static_cast<Out>(columns[0]);
        for (std::size_t k = 1; k < width; ++k) row[extra + k - 1] = static_cast<Out>(columns[k]);
      }
      extra += width - 1;
    }
  }

  template <class In, class Out>
  void fill_gaps(const In* x, std::size_t row, Out* z) const {
    bool any = false;
    for (std::size_t j = 0; j < features; ++j) {
      if (std::isfinite(x[j])) continue;
      if (std::isinf(x[j])) throw InfiniteCell(row, j, x[j]);
      z[j] = std::numeric_limits<Out>::quiet_NaN();
      any = true;
    }
    if (!any) return;
    // A category is never a gap, and says nothing of the row's gaps.
    for (const OneHot& one_hot : scales.one_hots) z[one_hot.feature] = 0;
    scale::impute(scales, z);
  }

  Scales scales;
  std::size_t features;
  std::vector<std::size_t> sources;       // the feature of each column of the matrix
  std::vector<std::vector<double>> runs;  // what `lanes` points into
  scale::Lanes lanes{};
  const scale::Kernel& kernel = scale::kernel_for(platform::active_isa());
};

Scaler::Scaler(Scales scales) : state_(std::make_shared<const State>(std::move(scales))) {}

const Scales& Scaler::scales() const { return state_->scales; }
std::size_t Scaler::features() const { return state_->features; }
std::size_t Scaler::width() const { return state_->sources.size(); }
std::size_t Scaler::feature_of(std::size_t column) const { return state_->sources.at(column); }

void Scaler::apply(const Table& table, std::size_t first, std::size_t count, float* out,
                   std::size_t stride) const {
  state_->apply(table, first, count, out, stride);
}

void Scaler::apply(const Table& table, std::size_t first, std::size_t count, double* out,
                   std::size_t stride) const {
  state_->apply(table, first, count, out, stride);
}

}  // namespace isogrove
