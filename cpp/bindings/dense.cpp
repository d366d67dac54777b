#include "isogrove/dense.hpp"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include "calls.hpp"

namespace isogrove::python {
namespace {

using dense::Matrix;
using Doubles = Array<double>;
using Excluded = std::optional<py::array_t<std::int64_t, py::array::c_style>>;

Matrix view(const Doubles& array) {
  if (array.ndim() != 2) throw py::value_error("the rows must be a 2-D array");
  return {array.data(), static_cast<std::size_t>(array.shape(0)),
          static_cast<std::size_t>(array.shape(1))};
}

const double* vector_of(const Doubles& array, std::size_t size) {
  if (static_cast<std::size_t>(array.size()) != size) {
    throw py::value_error("a vector's length does not match the matrix");
  }
  return array.data();
}

dense::Metric metric_of(const std::string& name) {
  if (name == "euclidean") return dense::Metric::euclidean;
  if (name == "cityblock") return dense::Metric::city_block;
  throw py::value_error("metric must be 'euclidean' or 'cityblock'");
}

class Ranges {
 public:
  Ranges(const Excluded& pairs, std::size_t rows) {
    if (!pairs) return;
    if (static_cast<std::size_t>(pairs->size()) != 2 * rows) {
      throw py::value_error("excluded must hold a first and a last index for each row");
    }
    const auto at = [&](std::size_t i) {
      return static_cast<std::uint32_t>(std::clamp<std::int64_t>(pairs->data()[i], 0, INT32_MAX));
    };
    for (std::size_t i = 0; i < rows; ++i) ranges_.push_back({at(2 * i), at(2 * i + 1)});
  }

  [[nodiscard]] const dense::Range* from(std::size_t first) const {
    return ranges_.empty() ? nullptr : &ranges_[first];
  }

 private:
  std::vector<dense::Range> ranges_;
};

/// Runs `work(block, first)` over the rows. Each takes about `terms` multiplications.
template <class Work>
void share(const Matrix& rows, std::size_t terms, int threads, const Work& work) {
  if (rows.rows <= 1) {  // not worth giving up the GIL
    work(rows, 0);
    return;
  }
  released(threads, [&](const Run& run) {
    dense::for_blocks(rows.rows, 5 + static_cast<double>(terms) / 64, run,
                      [&](std::size_t first, std::size_t n) { work(rows.slice(first, n), first); });
  });
}

/// Remembers the arguments that built it, and is pickled as those.
template <class Base>
struct Built : Base {
  py::tuple arguments;
};

template <class Base>
py::class_<Built<Base>> bind_built(py::module_& module, const char* name) {
  return py::class_<Built<Base>>(module, name).def("__reduce__", [](const py::object& self) {
    return py::make_tuple(py::type::of(self), self.cast<const Built<Base>&>().arguments);
  });
}

template <class Rows>
py::class_<Built<Rows>> bind_rows(py::module_& module, const char* name) {
  return bind_built<Rows>(module, name)
      .def(
          "least",
          [](const Built<Rows>& self, const Doubles& array, std::size_t count,
             const Excluded& excluded, int threads) {
            const Matrix rows = view(array);
            const Ranges ranges(excluded, rows.rows);
            py::array_t<double> result({rows.rows, count});
            double* out = result.mutable_data();
            share(rows, self.size() * self.columns(), threads,
                  [&](const Matrix& block, std::size_t first) {
                    self.least(block, count, out + first * count, ranges.from(first));
                  });
            return result;
          },
          py::arg("rows"), py::arg("count") = 1, py::arg("excluded") = py::none(),
          py::arg("threads") = 1)
      .def(
          "distances",
          [](const Built<Rows>& self, const Doubles& array, int threads) {
            const Matrix rows = view(array);
            py::array_t<double> result({rows.rows, self.size()});
            double* out = result.mutable_data();
            share(rows, self.size() * (self.columns() + 64), threads,
                  [&](const Matrix& block, std::size_t first) {
                    self.distances(block, out + first * self.size());
                  });
            return result;
          },
          py::arg("rows"), py::arg("threads") = 1);
}

void bind_neighbors(py::module_& module) {
  bind_rows<dense::ExactRows>(module, "ExactRows")
      .def(py::init([](const Doubles& rows, const std::string& metric) {
             return Built<dense::ExactRows>{{view(rows), metric_of(metric)},
                                            py::make_tuple(rows, metric)};
           }),
           py::arg("rows"), py::arg("metric") = "euclidean");
  bind_rows<dense::RoundedRows>(module, "RoundedRows")
      .def(py::init([](const Doubles& rows, const std::string& metric, double step) {
             return Built<dense::RoundedRows>{{view(rows), metric_of(metric), step},
                                              py::make_tuple(rows, metric, step)};
           }),
           py::arg("rows"), py::arg("metric") = "euclidean", py::arg("step") = 0.0)
      .def_property_readonly("step",
                             [](const Built<dense::RoundedRows>& self) { return self.step(); });

  using Search = Built<dense::NeighborSearch>;
  bind_built<dense::NeighborSearch>(module, "NeighborSearch")
      .def(py::init([](const Doubles& rows, const std::string& metric) {
             return Search{{view(rows), metric_of(metric)}, py::make_tuple(rows, metric)};
           }),
           py::arg("rows"), py::arg("metric") = "euclidean")
      .def(
          "nearest",
          [](const Search& self, const Doubles& array, std::size_t k, const Excluded& excluded,
             int threads) {
            const Matrix rows = view(array);
            const Ranges ranges(excluded, rows.rows);
            py::array_t<double> distances({rows.rows, k});
            py::array_t<std::int64_t> indices({rows.rows, k});
            double* lengths = distances.mutable_data();
            std::int64_t* which = indices.mutable_data();
            share(rows, self.size() * self.columns() / 4 + 1000 * k, threads,
                  [&](const Matrix& block, std::size_t first) {
                    self.nearest(block, k, lengths + first * k, which + first * k,
                                 ranges.from(first));
                  });
            return py::make_tuple(distances, indices);
          },
          py::arg("rows"), py::arg("k"), py::arg("excluded") = py::none(), py::arg("threads") = 1);
}

void bind_affine(py::module_& module) {
  using Affine = Built<dense::Affine<double>>;
  bind_built<dense::Affine<double>>(module, "Affine")
      .def(py::init([](const Doubles& weights, const std::optional<Doubles>& bias) {
             const Matrix matrix = view(weights);
             const double* shift = bias ? vector_of(*bias, matrix.columns) : nullptr;
             return Affine{dense::Affine<double>(matrix, shift), py::make_tuple(weights, bias)};
           }),
           py::arg("weights"), py::arg("bias") = py::none())
      .def(
          "apply",
          [](const Affine& self, const Doubles& array, int threads) {
            const Matrix rows = view(array);
            py::array_t<double> result({rows.rows, self.outputs()});
            double* out = result.mutable_data();
            share(rows, self.inputs() * self.outputs(), threads,
                  [&](const Matrix& block, std::size_t first) {
                    self.apply(block, out + first * self.outputs());
                  });
            return result;
          },
          py::arg("rows"), py::arg("threads") = 1)
      .def(
          "squared_norms",
          [](const Affine& self, const Doubles& array, int threads) {
            const Matrix rows = view(array);
            py::array_t<double> result(static_cast<py::ssize_t>(rows.rows));
            double* out = result.mutable_data();
            share(rows, self.inputs() * self.outputs(), threads,
                  [&](const Matrix& block, std::size_t first) {
                    self.squared_norms(block, out + first);
                  });
            return result;
          },
          py::arg("rows"), py::arg("threads") = 1);
}

void bind_kernel_sum(py::module_& module) {
  using Sum = Built<dense::KernelSum>;
  const auto evaluate = [](bool wants_shares) {
    return [=](const Sum& self, const Doubles& array, int threads) {
      const Matrix rows = view(array);
      py::array_t<double> logs(static_cast<py::ssize_t>(rows.rows));
      py::array_t<double> shares({wants_shares ? rows.rows : 0, self.size()});
      double* out = logs.mutable_data();
      double* parts = shares.mutable_data();
      share(rows, self.size() * (self.columns() + 16), threads,
            [&](const Matrix& block, std::size_t first) {
              self.log_sums(block, out + first,
                            wants_shares ? parts + first * self.size() : nullptr);
            });
      return wants_shares ? shares : logs;
    };
  };
  bind_built<dense::KernelSum>(module, "KernelSum")
      .def(py::init([](const Doubles& vectors, const Doubles& weights, double gamma) {
        const Matrix matrix = view(vectors);
        return Sum{{matrix, vector_of(weights, matrix.rows), gamma},
                   py::make_tuple(vectors, weights, gamma)};
      }))
      .def("log_sums", evaluate(false), py::arg("rows"), py::arg("threads") = 1)
      .def("shares", evaluate(true), py::arg("rows"), py::arg("threads") = 1);
}

}  // namespace

void bind_dense(py::module_& module) {
  bind_neighbors(module);
  bind_affine(module);
  bind_kernel_sum(module);
}

}  // namespace isogrove::python
