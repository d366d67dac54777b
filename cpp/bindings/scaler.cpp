#include "isogrove/scaler.hpp"

#include <pybind11/stl.h>

#include "calls.hpp"
#include "isogrove/dense.hpp"

namespace isogrove::python {
namespace {

using Doubles = py::array_t<double, py::array::c_style | py::array::forcecast>;

Doubles to_array(const std::vector<double>& values) {
  return Doubles(static_cast<py::ssize_t>(values.size()), values.data());
}

/// An attribute that takes any array, and gives a flat copy.
template <class Owner>
void def_array(py::class_<Owner>& owner, const char* name, std::vector<double> Owner::* member) {
  owner.def_property(
      name, [member](const Owner& self) { return to_array(self.*member); },
      [member](Owner& self, const Doubles& values) {
        (self.*member).assign(values.data(), values.data() + values.size());
      });
}

template <class T>
py::array scaled(const Scaler& scaler, const Table& table, std::size_t first, std::size_t count,
                 int threads) {
  py::array_t<T> matrix({count, scaler.width()});
  T* out = matrix.mutable_data();
  const auto apply = [&](std::size_t start, std::size_t n) {
    scaler.apply(table, first + start, n, out + start * scaler.width(), scaler.width());
  };
  released(threads, [&](const Run& run) {
    try {
      dense::for_blocks(count, 1 + 0.5 * static_cast<double>(scaler.width()), run, apply);
    } catch (const InfiniteCell&) {
      apply(0, count);  // names the same cell, whichever thread found one first
      throw;
    }
  });
  return matrix;
}

void bind_infinite_cell(py::module_& module) {
  // The module keeps the class alive.
  static const py::handle kind =
      py::exception<InfiniteCell>(module, "InfiniteCellError", PyExc_ValueError);
  // NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11 fixes the signature
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const InfiniteCell& cell) {
      PyErr_SetObject(kind.ptr(), py::make_tuple(cell.row, cell.feature, cell.value).ptr());
    }
  });
}

}  // namespace

void bind_scaler(py::module_& module) {
  bind_infinite_cell(module);

  py::class_<OneHot> one_hot(module, "OneHot");
  one_hot.def(py::init()).def_readwrite("feature", &OneHot::feature);
  def_array(one_hot, "codes", &OneHot::codes);
  def_array(one_hot, "columns", &OneHot::columns);

  py::class_<Scales> scales(module, "Scales");
  scales.def(py::init())
      .def_readwrite("max_surprise", &Scales::max_surprise)
      .def_readwrite("clip", &Scales::clip)
      .def_readwrite("one_hots", &Scales::one_hots);
  def_array(scales, "placeholder", &Scales::placeholder);
  def_array(scales, "stand_in", &Scales::stand_in);
  def_array(scales, "knee", &Scales::knee);
  def_array(scales, "centre", &Scales::centre);
  def_array(scales, "scale", &Scales::scale);
  def_array(scales, "jump", &Scales::jump);
  def_array(scales, "surprise", &Scales::surprise);
  def_array(scales, "unusual_fill", &Scales::unusual_fill);
  def_array(scales, "precision", &Scales::precision);

  const auto to_bytes = [](const Scaler& scaler) { return py::bytes(scaler.to_bytes()); };
  const auto from_bytes = [](const py::bytes& bytes) {
    return Scaler::from_bytes(std::string_view(bytes));
  };
  py::class_<Scaler>(module, "Scaler")
      .def(py::init<Scales>())
      .def(py::pickle(decltype(to_bytes)(to_bytes), decltype(from_bytes)(from_bytes)))
      .def("to_bytes", to_bytes)
      .def_static("from_bytes", from_bytes)
      .def("scales", [](const Scaler& scaler) { return scaler.scales(); })
      .def_property_readonly("features", &Scaler::features)
      .def_property_readonly("width", &Scaler::width)
      .def("apply", [](const Scaler& scaler, const py::object& data, std::size_t first,
                       std::size_t count, bool single, int threads) {
        const Cells cells(data);
        return (single ? scaled<float> : scaled<double>)(scaler, cells.table, first, count,
                                                         threads);
      });

  module.def("column_moments", [](const py::object& data) {
    const Cells cells(data);
    const Moments m = [&] {
      const py::gil_scoped_release unlocked;
      return column_moments(cells.table);
    }();
    return py::make_tuple(to_array(m.mean), to_array(m.squares), to_array(m.low), to_array(m.high));
  });
}

}  // namespace isogrove::python
