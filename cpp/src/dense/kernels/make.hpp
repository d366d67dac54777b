// A Kernel from the operations of an instruction set. All of it has internal linkage, so that no
// function compiled for one CPU can stand in for another's. Kernels do not allocate or throw.
#pragma once

#include "dense/kernels/affine.hpp"
#include "dense/kernels/scan.hpp"
#include "dense/kernels/select.hpp"
#include "dense/kernels/stage.hpp"

namespace isogrove::dense {
namespace {

template <class CityBlock, class Euclidean, class Panels>
void least(const Panels& panels, const Tile& tile, const Range* excluded, std::size_t count,
           double* out) {
  panels.metric == Metric::euclidean
      ? least_of_groups<Euclidean>(panels, tile, excluded, count, out)
      : least_of_groups<CityBlock>(panels, tile, excluded, count, out);
}

template <class CityBlock, class Euclidean, class Panels>
void sums(const Panels& panels, const Tile& tile, std::size_t first, std::size_t count,
          const Range* excluded, typename Euclidean::Value* out) {
  panels.metric == Metric::euclidean
      ? scan_each<Euclidean, true>(panels, tile, first, count, excluded, out)
      : scan_each<CityBlock, true>(panels, tile, first, count, excluded, out);
}

template <class Ops>
constexpr Kernel make_kernel() {
  using CityBlock = Exact<Ops, Metric::city_block>;
  using Euclidean = Exact<Ops, Metric::euclidean>;
  return {gather<Ops>,
          round_tile<Ops>,
          least<CityBlock, Euclidean, ExactPanels>,
          least<Differences<Ops>, Products<Ops>, RoundedPanels>,
          mean_least<Ops>,
          sums<CityBlock, Euclidean, ExactPanels>,
          sums<Differences<Ops>, Products<Ops>, RoundedPanels>,
          fold<Ops>,
          collect<Ops>,
          argsort,
          affine<Ops, typename Ops::Floats, float>,
          affine<Ops, typename Ops::Doubles, double>,
          relative_exp<Ops>};
}

}  // namespace
}  // namespace isogrove::dense
