#include "grow/grow.hpp"

#include <atomic>
#include <string>

#include "grow/columns.hpp"
#include "grow/grower.hpp"
#include "model/validate.hpp"
#include "platform/isa.hpp"

namespace isogrove::grow {
namespace {

void check_renewal(const Model& earlier, const Table& table, const Options& options,
                   const Renewal& renewal) {
  if (earlier.n_features != table.columns || earlier.columns.size() != table.columns) {
    throw std::invalid_argument("new trees need the columns that the forest was grown on here");
  }
  if (earlier.sample_size != options.sample_size) {
    throw std::invalid_argument("new trees need the forest's sample size, " +
                                std::to_string(earlier.sample_size) + "; got " +
                                std::to_string(options.sample_size));
  }
  if (renewal.drop > earlier.trees.size()) {
    throw std::invalid_argument("cannot drop more trees than the forest has");
  }
  check_limit("the number of trees", earlier.trees.size() - renewal.drop + options.trees,
              kMaxTrees);
}

template <class Sample>
void add_trees(Model& model, const Table& table, const Population& population,
               const std::vector<std::uint32_t>& varying, const Options& options, const Run& run) {
  const std::size_t kept = model.trees.size();
  model.trees.resize(kept + options.trees);
  platform::Tasks tasks(options.trees,
                        15.0 * static_cast<double>(options.trees * options.sample_size), run);
  std::atomic<std::size_t> nodes{0};
  tasks.run([&] {
    Sampler sampler(population);
    Grower<Sample> grower(table, model.columns, varying, options, active_kernel());
    for (std::size_t task = 0; tasks.next(task);) {
      const std::uint64_t number = options.first_tree + task;
      Tree& tree = model.trees[kept + task];
      tree = grower.grow(sampler.tree_rows(options, number), number, tasks);
      // Trees are alike, so the first shows a forest that would be far past the limit.
      const std::size_t foreseen = tree.nodes.size() * options.trees;
      check_limit("the number of nodes",
                  foreseen > 2 * kMaxNodes ? foreseen : nodes += tree.nodes.size(), kMaxNodes);
    }
  });
}

}  // namespace

const Kernel& active_kernel() {
#ifdef ISOGROVE_X86
  if (platform::active_isa() == platform::Isa::avx512) return kAvx512;
  if (platform::active_isa() == platform::Isa::avx2) return kAvx2;
#endif
  return kPortable;
}

Options resolved(Options options, const Table& table, const Population& population) {
  validate(table);
  options.sample_size = std::min(options.sample_size, population.size());
  check_limit("the number of trees", options.trees, kMaxTrees);
  check_limit("the sample size", options.sample_size, kMaxSampleSize);
  check_limit("trees times sample size", options.trees * options.sample_size, kMaxSampledRows);
  if (options.max_features == 0) options.max_features = table.columns;
  check_limit("max_features", options.max_features, table.columns);
  if (options.max_depth == 0) {
    while (std::size_t{1} << options.max_depth < options.sample_size) ++options.max_depth;
  }
  options.max_depth = std::min(options.max_depth, kMaxDepth);
  return options;
}

Model grow(const Table& table, const Population& population, const Options& asked, const Run& run,
           const Model* earlier, const Renewal& renewal) {
  const Options options = resolved(asked, table, population);
  if (earlier != nullptr) check_renewal(*earlier, table, options, renewal);

  std::vector<Extent> extents = survey(table, population, options, run);
  std::vector<std::uint32_t> varying;
  for (std::uint32_t j = 0; j < table.columns; ++j) {
    if (extents[j].varies()) varying.push_back(j);
    if (earlier != nullptr && renewal.keep_ranges) extents[j].add(extent_of(earlier->columns[j]));
  }
  Model model;
  model.n_features = static_cast<std::uint32_t>(table.columns);
  model.sample_size = static_cast<std::uint32_t>(options.sample_size);
  model.leaf_adjustment = options.leaf_adjustment;
  model.range_guard = options.range_guard;
  model.columns = stage_columns(table, Sampler(population).tree_rows(options, 0), extents);
  for (std::size_t i = renewal.drop; earlier != nullptr && i < earlier->trees.size(); ++i) {
    model.trees.push_back(restaged(earlier->trees[i], earlier->columns, model.columns));
  }
  if (table.sparse != nullptr) {
    add_trees<SparseSample>(model, table, population, varying, options, run);
  } else {
    add_trees<DenseSample>(model, table, population, varying, options, run);
  }
  return model;
}

}  // namespace isogrove::grow
