#include "scale/impute.hpp"

#include <algorithm>
#include <cmath>

namespace isogrove::scale {
namespace {

constexpr std::size_t kMax = Scaler::kMaxRegressed;

/// The Cholesky factor of some rows and columns of a matrix, packed by rows.
class Cholesky {
 public:
  /// False if they are not positive definite.
  bool factor(const double* matrix, std::size_t size, const std::size_t* picks, std::size_t count) {
    count_ = count;
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        double rest = matrix[picks[i] * size + picks[j]];
        for (std::size_t k = 0; k < j; ++k) rest -= at(i, k) * at(j, k);
        if (j == i && !(rest > 0)) return false;
        at(i, j) = j == i ? std::sqrt(rest) : rest / at(j, j);
      }
    }
    return true;
  }

  void solve(double* x) {
    for (std::size_t i = 0; i < count_; ++i) {
      for (std::size_t k = 0; k < i; ++k) x[i] -= at(i, k) * x[k];
      x[i] /= at(i, i);
    }
    for (std::size_t i = count_; i-- > 0;) {
      x[i] /= at(i, i);
      for (std::size_t k = 0; k < i; ++k) x[k] -= at(i, k) * x[i];
    }
  }

 private:
  double& at(std::size_t i, std::size_t j) { return lower_[i * (i + 1) / 2 + j]; }

  std::size_t count_ = 0;
  double lower_[kMax * (kMax + 1) / 2];
};

/// Gives each gap its conditional mean.
template <class T>
void regress(const Scales& scales, T* z) {
  const std::size_t features = scales.centre.size();
  std::size_t gaps[kMax];
  double known[kMax];
  double means[kMax];
  std::size_t count = 0;
  for (std::size_t j = 0; j < features; ++j) {
    if (std::isnan(z[j])) gaps[count++] = j;
    known[j] = std::isnan(z[j]) ? 0 : std::clamp<double>(z[j], -scales.clip, scales.clip);
  }
  for (std::size_t i = 0; i < count; ++i) {
    const double* weights = &scales.precision[gaps[i] * features];
    means[i] = 0;
    for (std::size_t j = 0; j < features; ++j) means[i] -= weights[j] * known[j];
  }
  Cholesky cholesky;
  const bool solvable = cholesky.factor(scales.precision.data(), features, gaps, count);
  if (solvable) cholesky.solve(means);
  for (std::size_t i = 0; i < count; ++i) {
    const bool sound = solvable && std::abs(means[i]) <= Scaler::kLargest<T>;
    z[gaps[i]] = sound ? static_cast<T>(means[i]) : 0;
  }
}

}  // namespace

template <class T>
void impute(const Scales& scales, T* z) {
  const std::size_t features = scales.centre.size();
  const bool regressed = !scales.precision.empty();
  bool missing[kMax];
  double surprise = 0;
  for (std::size_t j = 0; j < features; ++j) {
    if (regressed) missing[j] = std::isnan(z[j]);
    if (std::isnan(z[j])) surprise += std::max(scales.surprise[j], 0.0);
  }
  const bool too_many = surprise > scales.max_surprise;
  if (regressed && !too_many) regress(scales, z);
  for (std::size_t j = 0; j < features; ++j) {
    if (!(regressed ? missing[j] : std::isnan(z[j]))) continue;
    if (too_many || scales.surprise[j] < 0) {
      z[j] = static_cast<T>(scales.unusual_fill[j]);
    } else if (!regressed) {
      z[j] = 0;
    }
  }
}

template void impute(const Scales&, float*);
template void impute(const Scales&, double*);

bool is_positive_definite(const std::vector<double>& matrix, std::size_t size) {
  std::size_t all[kMax];
  for (std::size_t j = 0; j < size; ++j) all[j] = j;
  Cholesky cholesky;
  return cholesky.factor(matrix.data(), size, all, size);
}

}  // namespace isogrove::scale
