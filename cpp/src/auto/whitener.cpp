#include "auto/whitener.hpp"

#include "auto/buffer.hpp"
#include "auto/kernel.hpp"

namespace isogrove::automatic {
namespace {

dense::Affine<float> first_map(const Whitening& whitening, std::size_t width) {
  const std::size_t rank = whitening.factor.size() / width;
  const dense::Matrix factor(whitening.factor.data(), width, rank);
  if (2 * rank < width) return dense::Affine<float>(factor);
  std::vector<double> square(width * width);
  dense::Affine<double>({whitening.factor.data(), rank, width, 1, rank})
      .apply(factor, square.data());
  for (double& cell : square) cell *= -whitening.stretch;
  for (std::size_t j = 0; j < width; ++j) square[j * width + j] += whitening.stretch;
  return dense::Affine<float>({square.data(), width, width});
}

}  // namespace

Whitener::Whitener(const Whitening& whitening, std::size_t width)
    : stretch_(static_cast<float>(whitening.stretch)), first_(first_map(whitening, width)) {
  const std::size_t rank = first_.outputs();
  if (rank < width) second_.emplace(dense::Matrix(whitening.factor.data(), rank, width, 1, rank));
}

void Whitener::apply(const float* rows, std::size_t count, float* white) const {
  const std::size_t width = first_.inputs();
  if (!second_) return first_.apply({rows, count, width}, white);
  const Buffer<float> along(count * first_.outputs());
  first_.apply({rows, count, width}, along.data());
  second_->apply({along.data(), count, first_.outputs()}, white);
  active_kernel().subtract_from(rows, stretch_, count * width, white);
}

}  // namespace isogrove::automatic
