#include "isogrove/baseline.hpp"

#include <pybind11/numpy.h>

#include "bindings.hpp"

namespace isogrove::python {
namespace {

template <typename T>
using In = py::array_t<T, py::array::c_style | py::array::forcecast>;
using State = py::array_t<double, py::array::c_style>;

py::array_t<std::int8_t> follow(const In<double>& values, const In<std::int64_t>& ticks,
                                const In<bool>& flags, State baselines, State profile,
                                double longest) {
  const py::ssize_t rows = values.shape(0), columns = values.shape(1), cycle = profile.shape(0);
  if (values.ndim() != 2 || ticks.size() != rows || flags.size() != rows || cycle == 0 ||
      profile.size() != cycle * columns ||
      baselines.nbytes() != columns * static_cast<py::ssize_t>(sizeof(Baseline))) {
    throw py::value_error("the points and their baselines differ in shape");
  }
  py::array_t<std::int8_t> standings(rows);
  const BaselinePoints points{values.data(), ticks.data(), flags.data(),
                              static_cast<std::size_t>(rows), static_cast<std::size_t>(columns)};
  auto* state = reinterpret_cast<Baseline*>(baselines.mutable_data());
  auto* out = reinterpret_cast<Standing*>(standings.mutable_data());
  double* seasonal = profile.mutable_data();
  {
    const py::gil_scoped_release release;
    follow_baselines(points, state, seasonal, static_cast<std::size_t>(cycle), longest, out);
  }
  return standings;
}

}  // namespace

void bind_baseline(py::module_& module) {
  module.def("follow_baselines", &follow, py::arg("values"), py::arg("ticks"), py::arg("flags"),
             py::arg("baselines").noconvert(), py::arg("profile").noconvert(), py::arg("longest"));
}

}  // namespace isogrove::python
