#include "score/packed.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "isogrove/forest.hpp"
#include "model/validate.hpp"

namespace isogrove::score {
namespace {

const Kernel& kernel_for([[maybe_unused]] platform::Isa isa) {
#ifdef ISOGROVE_X86
  if (isa == platform::Isa::avx512) return kAvx512;
  if (isa == platform::Isa::avx2) return kAvx2;
#endif
#ifdef ISOGROVE_ARM
  if (isa == platform::Isa::neon) return kNeon;
#endif
  return kPortable;
}

// Inputs are numbered in the order of the columns, which is the order that staging fills them in.
void number_inputs(Packed& packed) {
  const Model& model = packed.model;
  const std::size_t width = model.columns.size();
  std::vector<std::uint32_t>& input_of = packed.input_of;
  input_of.assign(width + 1, kNone);  // the spare one takes leaves and projections
  for (const Tree& tree : model.trees) {
    for (const Node& node : tree.nodes) {
      input_of[node.left != 0 ? std::min<std::size_t>(node.column, width) : width] = 0;
    }
    for (const Projection& p : tree.projections) input_of[p.first] = input_of[p.second] = 0;
  }
  for (std::uint32_t j = 0; j < width; ++j) {
    if (excess(model.columns[j], centred(model.columns[j], 0)) > 0)
      packed.zero_outside.push_back(j);
    if (input_of[j] == kNone) continue;
    input_of[j] = static_cast<std::uint32_t>(packed.inputs.size());
    packed.inputs.emplace_back().column = j;
  }
}

// The finest unit, a power of two, in which every path length is below 2^23.
double choose_unit(Packed& packed) {
  double longest = 1;
  for (const Tree& tree : packed.model.trees) {
    packed.depths.push_back(static_cast<std::uint32_t>(depth_of(tree)));
    longest = std::max(longest, packed.depths.back() + average_path_length(tree.nodes[0].size));
  }
  return std::ldexp(1.0, std::ilogb(longest + 1) + 1 - 23);
}

std::int32_t in_units(double length, double unit) {
  return static_cast<std::int32_t>(std::llround(length / unit));
}

void add_steps(Packed& packed) {
  const Model& model = packed.model;
  const std::size_t width = model.columns.size();
  const std::int32_t one = in_units(1, packed.unit);
  std::vector<std::int32_t> below_leaf(256, -1);
  const auto leaf_adjustment = [&](std::uint32_t size) {
    if (size < below_leaf.size() && below_leaf[size] >= 0) return below_leaf[size];
    const std::int32_t value =
        model.leaf_adjustment ? in_units(average_path_length(size), packed.unit) : 0;
    return size < below_leaf.size() ? below_leaf[size] = value : value;
  };
  std::size_t total = 0;
  for (const Tree& tree : model.trees) total += tree.nodes.size();
  packed.steps.resize(total);
  packed.values.resize(total);

  std::uint32_t root = 0;
  for (const Tree& tree : model.trees) {
    const std::size_t first_projection = packed.inputs.size();
    for (const Projection& p : tree.projections) {
      packed.inputs.emplace_back();
      packed.projections.push_back(
          {packed.input_of[p.first], packed.input_of[p.second], p.first_weight, p.second_weight});
    }
    // Down the tree, a value is a depth; on the way back, the mean over the leaves below.
    std::int32_t* values = &packed.values[root];
    const auto count = static_cast<std::uint32_t>(tree.nodes.size());
    for (std::uint32_t i = 0; i < count; ++i) {
      const Node& node = tree.nodes[i];
      if (node.left == 0) {
        values[i] += leaf_adjustment(node.size);
        packed.steps[root + i] = {std::numeric_limits<float>::quiet_NaN(), 0, root + i};
        continue;
      }
      values[node.left] = values[node.left + 1] = values[i] + one;
      const std::size_t input = node.column < width ? packed.input_of[node.column]
                                                    : first_projection + node.column - width;
      packed.steps[root + i] = {node.cut, static_cast<std::uint32_t>(input), root + node.left};
    }
    for (std::uint32_t i = count; i-- > 0;) {
      const std::uint32_t left = tree.nodes[i].left;
      if (left == 0) continue;
      const double share = static_cast<double>(tree.nodes[left].size) / tree.nodes[i].size;
      values[i] =
          values[left + 1] + static_cast<std::int32_t>(share * (values[left] - values[left + 1]));
    }
    packed.root_sum += values[0];
    packed.routes.push_back({root, 0, 0, packed.depths[packed.routes.size()], 0, 0});
    root += count;
  }
}

// Drops the exponent bits that an input's cuts do not need, so that more of each is in the top
// bytes.
void choose_keys(Packed& packed) {
  constexpr std::uint32_t kMantissa = (1U << 23) - 1;
  std::vector<std::uint32_t> largest(packed.inputs.size());
  for (Input& input : packed.inputs) input.base = INT32_MAX;
  for (const Step& step : packed.steps) {
    if (std::isnan(step.cut)) continue;
    const std::uint32_t magnitude = bit_cast<std::uint32_t>(step.cut) & INT32_MAX;
    std::uint32_t& base = packed.inputs[step.input].base;
    base = std::min(base, (std::max(magnitude, 1U) - 1) & ~kMantissa);
    largest[step.input] = std::max(largest[step.input], magnitude);
  }
  for (std::size_t i = 0; i < largest.size(); ++i) {
    Input& input = packed.inputs[i];
    while (input.shift < 3 &&
           largest[i] - input.base < std::uint32_t{INT32_MAX} >> (input.shift + 1)) {
      ++input.shift;
    }
  }
}

void place_inputs(Packed& packed) {
  std::size_t walked = 0;
  for (const Route& route : packed.routes) walked += route.walk;
  const std::size_t columns = packed.inputs.size() - packed.projections.size();
  packed.n_floats = walked > 0 ? packed.inputs.size() : packed.projections.empty() ? 0 : columns;
  for (std::uint32_t i = 0; i < packed.inputs.size(); ++i) {
    Input& input = packed.inputs[i];
    input.first_plane = static_cast<std::uint32_t>(packed.n_planes);
    packed.n_planes += input.planes;
    if (i < packed.n_floats) input.floats = i;
  }
  for (const std::uint32_t input : packed.level_inputs) {
    packed.level_planes.push_back(packed.inputs[input].first_plane);
  }
  // A long block spreads the cost of starting a level; a short one stays in the cache.
  constexpr std::size_t kCacheBytes = 512 << 10;
  const std::size_t fitting = kCacheBytes / (packed.n_planes + 4 * packed.n_floats + 1);
  packed.block_rows = std::clamp<std::size_t>(fitting / kRowMultiple, 1, 16) * kRowMultiple;
  packed.row_nanoseconds = 0.04 * static_cast<double>(packed.level_inputs.size()) +
                           0.7 * static_cast<double>(walked) +
                           0.2 * static_cast<double>(packed.inputs.size());
}

}  // namespace

Packed::Packed(const Model& source, platform::Isa isa) : model(source), kernel(kernel_for(isa)) {
  number_inputs(*this);
  unit = choose_unit(*this);
  add_steps(*this);
  if (kernel.has_levels) {
    choose_keys(*this);
    pack_levels(*this);
  }
  place_inputs(*this);
  double expected = average_path_length(model.sample_size) / unit;
  // Rounded like the leaves where no tree has a split, so that identical rows score 0.5 exactly.
  if (steps.size() == routes.size()) expected = std::round(expected);
  scale = expected > 0 ? Scale{0, expected * static_cast<double>(routes.size())} : Scale{1, 1};
  plan = {model.columns.data(), input_of.data(), model.columns.size(), model.n_features,
          model.range_guard,    inputs.data(),   inputs.size(),        projections.data(),
          projections.size(),   routes.data(),   levels.data(),        level_inputs.data(),
          level_planes.data(),  tables.data(),   exits.data(),         steps.data(),
          values.data()};
}

}  // namespace isogrove::score
