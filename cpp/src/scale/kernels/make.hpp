// Plain loops, which the compiler vectorises. Each file that includes them gets its own copy.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "isogrove/scaler.hpp"
#include "scale/kernel.hpp"

namespace isogrove::scale {

/// The logarithm of u >= 1, to 2e-7. A library's would differ from one machine to the next.
static inline double logarithm(double u) {
  constexpr std::int32_t kRootHalf = 0x3f3504f3;
  auto m = static_cast<float>(u < 1e38 ? u : 1e38);
  std::int32_t bits = 0;
  std::memcpy(&bits, &m, sizeof m);
  const std::int32_t exponent = (bits - kRootHalf) >> 23;
  bits -= exponent << 23;
  std::memcpy(&m, &bits, sizeof m);
  // Now m is within a factor of sqrt(2) of 1, and log m = 2 artanh s.
  const float s = (m - 1) / (m + 1);
  const float s2 = s * s;
  const float rest = s * (2 + s2 * (2.F / 3 + s2 * (2.F / 5 + s2 * (2.F / 7))));
  return exponent * 0.6931471805599453 + static_cast<double>(rest);
}

template <bool kRatios, class In, class Out>
static inline bool scale_cells(const Lanes lanes, const In* x, std::size_t count, Out* z) {
  constexpr double kLimit = Scaler::kLargest<Out>;
  std::int64_t odd = 0;
#pragma omp simd reduction(| : odd)
  for (std::size_t i = 0; i < count; ++i) {
    const double stand_in = lanes.stand_in[i];
    double v = x[i];
    odd |= std::fabs(v) <= DBL_MAX ? 0 : 1;
    v = v == lanes.placeholder[i] ? stand_in : v;
    if constexpr (kRatios) {
      const double inverse_knee = lanes.inverse_knee[i];
      const double ratio = std::copysign(logarithm(1 + std::fabs(v) * inverse_knee), v);
      v = inverse_knee > 0 ? ratio : v;
    }
    v = (v - lanes.centre[i]) * lanes.inverse_scale[i];
    const double jump = std::copysign(lanes.jump[i], v);
    v += v != 0 ? jump : 0.0;
    v = v < kLimit ? v : kLimit;
    z[i] = static_cast<Out>(v > -kLimit ? v : -kLimit);
  }
  return odd == 0;
}

template <class In, class Out>
static bool scale_run(const Lanes& lanes, const In* x, std::size_t count, Out* z) {
  return lanes.inverse_knee != nullptr ? scale_cells<true>(lanes, x, count, z)
                                       : scale_cells<false>(lanes, x, count, z);
}

template <class In>
static void add_run(const Totals& totals, const In* x, std::size_t count) {
  const Totals t = totals;
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) {
    const double v = x[i];
    const double offset = v - t.origin[i];
    const double low = t.low[i];
    const double high = t.high[i];
    t.sum[i] += offset;
    t.squares[i] += offset * offset;
    t.low[i] = v < low ? v : low;
    t.high[i] = v > high ? v : high;
  }
}

static constexpr Kernel make_kernel() {
  return {{scale_run<float, float>, scale_run<float, double>, add_run<float>},
          {scale_run<double, float>, scale_run<double, double>, add_run<double>}};
}

}  // namespace isogrove::scale
