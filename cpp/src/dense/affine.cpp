// Affine maps, and RBF kernel sums, whose exponents come from an affine map.
#include <cmath>
#include <stdexcept>

#include "dense/tiles.hpp"

namespace isogrove::dense {
namespace {

/// Takes a row z to log(weight) - gamma |z - vector|^2 for each vector, but for the term in |z|^2.
Affine<double> exponents_of(const Matrix& vectors, const double* weights, double gamma,
                            const Kernel& kernel) {
  if (vectors.rows == 0) throw std::invalid_argument("a kernel sum needs a vector");
  std::vector<double> slopes(vectors.rows * vectors.columns);
  std::vector<double> bias(vectors.rows);
  for (std::size_t i = 0; i < vectors.rows; ++i) {
    double square = 0;
    for (std::size_t j = 0; j < vectors.columns; ++j) {
      const double value = vectors.at(i, j);
      slopes[j * vectors.rows + i] = 2 * gamma * value;
      square += value * value;
    }
    bias[i] = std::log(weights[i]) - gamma * square;
  }
  return Affine<double>({slopes.data(), vectors.columns, vectors.rows}, bias.data(), kernel);
}

}  // namespace

template <class T>
Affine<T>::Affine(const Matrix& weights, const double* bias, const Kernel& kernel)
    : kernel_(&kernel), inputs_(weights.rows), outputs_(weights.columns) {
  constexpr std::size_t kWidth = kStripBytes / sizeof(T);
  bias_.resize(round_up(outputs_, kWidth));
  weights_.resize(bias_.size() * inputs_);
  nonzero_.resize(bias_.size() / kWidth, {0, 0});
  for (std::size_t first = 0; first < outputs_; first += kWidth) {
    Range& range = nonzero_[first / kWidth];
    const std::size_t width = std::min(kWidth, outputs_ - first);
    for (std::size_t i = 0; i < inputs_; ++i) {
      T* strip = &weights_[first * inputs_ + i * kWidth];
      for (std::size_t j = 0; j < width; ++j) strip[j] = static_cast<T>(weights.at(i, first + j));
      if (std::all_of(strip, strip + width, [](T weight) { return weight == 0; })) continue;
      if (range.last == 0) range.first = static_cast<std::uint32_t>(i);
      range.last = static_cast<std::uint32_t>(i + 1);
    }
  }
  for (std::size_t j = 0; bias != nullptr && j < outputs_; ++j) bias_[j] = static_cast<T>(bias[j]);
}

template <class T>
void Affine<T>::apply(const Matrix& rows, T* out) const {
  run(rows, false, out);
}

template <class T>
void Affine<T>::squared_norms(const Matrix& rows, T* out) const {
  run(rows, true, out);
}

template <class T>
void Affine<T>::run(const Matrix& rows, bool norms, T* out) const {
  check_columns(rows, inputs_);
  const Strips<T> map{inputs_, outputs_, weights_.data(), bias_.data(), nonzero_.data()};
  const auto multiply = [&](const Matrix& part, T* to) {
    if constexpr (std::is_same_v<T, float>) {
      kernel_->affine_floats(map, part, norms, to);
    } else {
      kernel_->affine_doubles(map, part, norms, to);
    }
  };
  if (rows.is_float == std::is_same_v<T, float>) {
    multiply(rows, out);
    return;
  }
  const Scratch<T> converted(inputs_ * kTile);
  for_tiles(*kernel_, rows, nullptr, [&](std::size_t first, const Tile& tile) {
    for (std::size_t i = 0; i < inputs_ * kTile; ++i) converted[i] = static_cast<T>(tile.cells[i]);
    multiply({converted.get(), tile.rows, inputs_, 1, kTile}, out + first * (norms ? 1 : outputs_));
  });
}

template class Affine<float>;
template class Affine<double>;

KernelSum::KernelSum(const Matrix& vectors, const double* weights, double gamma,
                     const Kernel& kernel)
    : kernel_(&kernel), gamma_(gamma), exponents_(exponents_of(vectors, weights, gamma, kernel)) {}

void KernelSum::log_sums(const Matrix& rows, double* out, double* shares) const {
  constexpr std::size_t kTogether = 8;
  const Scratch<double> exponents(kTogether * size());
  const Scratch<float> terms(round_up(size(), kPanel));
  for (std::size_t i = 0; i < rows.rows; ++i) {
    if (i % kTogether == 0) {
      exponents_.apply(rows.slice(i, std::min(kTogether, rows.rows - i)), exponents.get());
    }
    double top = 0;
    const double sum =
        kernel_->relative_exp(&exponents[i % kTogether * size()], size(), terms.get(), top);
    double square = 0;
    for (std::size_t j = 0; j < rows.columns; ++j) square += rows.at(i, j) * rows.at(i, j);
    out[i] = top - gamma_ * square + std::log(sum);
    for (std::size_t v = 0; shares != nullptr && v < size(); ++v) *shares++ = terms[v] / sum;
  }
}

}  // namespace isogrove::dense
