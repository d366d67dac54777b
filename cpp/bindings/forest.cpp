#include "isogrove/forest.hpp"

#include <pybind11/stl.h>

#include "calls.hpp"

namespace isogrove::python {
namespace {

using Weights = std::optional<Array<double>>;

const double* weights_for(const Weights& weights, std::size_t rows) {
  if (!weights) return nullptr;
  if (weights->ndim() != 1 || static_cast<std::size_t>(weights->size()) != rows) {
    throw py::value_error("sample_weight must hold one number for each of the " +
                          std::to_string(rows) + " rows; its shape is " +
                          std::string(py::str(weights->attr("shape"))));
  }
  return weights->data();
}

Options weighted(Options options, const Weights& weights, std::size_t rows) {
  options.weights = weights_for(weights, rows);
  return options;
}

void bind_options(py::module_& module) {
  py::class_<Options>(module, "Options")
      .def(py::init([](std::size_t trees, std::size_t sample_size, std::size_t max_depth,
                       std::size_t max_features, std::uint64_t seed, bool bootstrap, bool oblique,
                       bool leaf_adjustment, bool range_guard) {
        return Options{trees, sample_size, max_depth, max_features,    seed,
                       0,     bootstrap,   oblique,   leaf_adjustment, range_guard};
      }))
      .def_readwrite("trees", &Options::trees)
      .def_readwrite("first_tree", &Options::first_tree)
      .def_readwrite("sample_size", &Options::sample_size)
      .def_readwrite("bootstrap", &Options::bootstrap);
  module.def("sampled_rows", [](std::size_t rows, const Options& options, const Weights& weights) {
    return to_array(sampled_rows(rows, weighted(options, weights, rows)));
  });
  module.def("weighted_rows", [](std::size_t rows, const Weights& weights) {
    return weighted_rows(rows, weights_for(weights, rows));
  });
}

void bind_model(py::class_<Forest>& forest) {
  PYBIND11_NUMPY_DTYPE(Column, centre, prescale, scale, low, high, span, floor, ceiling, missing,
                       missing_excess);
  PYBIND11_NUMPY_DTYPE(Node, cut, column, left, size);
  PYBIND11_NUMPY_DTYPE(Projection, first, second, first_weight, second_weight);
  forest.attr("column_type") = py::dtype::of<Column>();
  forest.attr("node_type") = py::dtype::of<Node>();
  forest
      .def(py::init([](std::uint32_t n_features, std::uint32_t sample_size,
                       const Array<Column>& columns, const std::vector<Array<Node>>& trees) {
        Model model{n_features, sample_size, true, false, to_vector(columns), {}};
        for (const Array<Node>& nodes : trees) model.trees.push_back({to_vector(nodes), {}});
        return Forest(std::move(model));
      }))
      .def_property_readonly("n_features", &Forest::n_features)
      .def_property_readonly("n_trees",
                             [](const Forest& self) { return self.model().trees.size(); })
      .def_property_readonly("sample_size",
                             [](const Forest& self) { return self.model().sample_size; })
      .def_property_readonly("leaf_adjustment",
                             [](const Forest& self) { return self.model().leaf_adjustment; })
      .def_property_readonly("range_guard",
                             [](const Forest& self) { return self.model().range_guard; })
      .def("columns", [](const Forest& self) { return to_array(self.model().columns); })
      .def("tree",
           [](const Forest& self, std::size_t i) {
             const Tree& tree = self.model().trees.at(i);
             return py::make_tuple(to_array(tree.nodes), to_array(tree.projections));
           })
      .def("path_values", [](const Forest& self) {
        const PathValues paths = self.path_values();
        return py::make_tuple(to_array(paths.values), paths.bias, paths.divisor);
      });
}

}  // namespace

void bind_forest(py::module_& module) {
  module.def("kernel", &kernel, "Name the scoring kernel in use: avx512, avx2, neon or portable.");
  module.def("thread_count", &thread_count, py::arg("n_jobs") = 0,
             "Return the number of threads that a large call from this thread would use.");
  module.def("has_openmp", &has_openmp,
             "Return False for a build without OpenMP, which is serial.");
  module.attr("MAX_TREES") = kMaxTrees;
  module.attr("MAX_SAMPLE_SIZE") = kMaxSampleSize;
  module.attr("CONSTANT_EXCESS") = kConstantExcess;
  bind_options(module);

  py::class_<Forest> forest(module, "Forest");
  bind_model(forest);
  bind_saving(forest);
  forest
      .def_static(
          "fit",
          [](const py::object& data, const Options& asked, const Weights& weights, int threads) {
            const Cells cells(data);
            const Options options = weighted(asked, weights, cells.table.rows);
            return released(threads,
                            [&](const Run& run) { return Forest::fit(cells.table, options, run); });
          })
      .def("regrown",
           [](const Forest& self, const py::object& data, const Options& asked,
              const Weights& weights, std::size_t drop, bool keep_ranges, int threads) {
             const Cells cells(data);
             const Options options = weighted(asked, weights, cells.table.rows);
             return released(threads, [&](const Run& run) {
               return self.regrown(cells.table, options, {drop, keep_ranges}, run);
             });
           })
      .def("fresh_scores",
           [](const Forest& self, const py::object& data, const Options& asked,
              const Weights& weights, std::size_t count, int threads) {
             const Cells cells(data);
             const Options options = weighted(asked, weights, cells.table.rows);
             return to_array(released(threads, [&](const Run& run) {
               return self.fresh_scores(cells.table, options, count, run);
             }));
           })
      .def("score_matrix", &score_matrix<Forest>)
      .def("score",
           [](const Forest& self, const py::object& data, int threads) {
             return fill(self, &Forest::score, Cells(data).table, 0, threads);
           })
      .def("path_length",
           [](const Forest& self, const py::object& data, int threads) {
             return fill(self, &Forest::path_length, Cells(data).table, 0, threads);
           })
      .def("tree_path_lengths",
           [](const Forest& self, const py::object& data, int threads) {
             return fill(self, &Forest::tree_path_lengths, Cells(data).table,
                         self.model().trees.size(), threads);
           })
      .def("explain",
           [](const Forest& self, const py::object& data, int threads) {
             return fill(self, &Forest::explain, Cells(data).table, self.n_features(), threads);
           })
      .def("baseline", &Forest::baseline);
}

}  // namespace isogrove::python
