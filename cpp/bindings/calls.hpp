// What the bindings of the core's detectors share.
#pragma once

#include <pybind11/stl.h>

#include "isogrove/feature.hpp"
#include "isogrove/options.hpp"
#include "table.hpp"

namespace isogrove::python {

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;
using FeatureFields = std::tuple<std::string, std::string, decltype(Feature::categories), double,
                                 double, double, std::string>;

template <class T>
py::array_t<T> to_array(const std::vector<T>& items) {
  return py::array_t<T>(static_cast<py::ssize_t>(items.size()), items.data());
}

template <class T>
std::vector<T> to_vector(const Array<T>& items) {
  return {items.data(), items.data() + items.size()};
}

// Runs `call(run)` without the GIL, where Ctrl-C stops it.
template <class Call>
auto released(int threads, const Call& call) {
  const py::gil_scoped_release release;
  return call(Run{threads, [] {
                    const py::gil_scoped_acquire acquire;
                    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
                  }});
}

// `width` is the number of values for each row, or 0 for a 1-D result.
template <class Detector>
py::array fill(const Detector& detector,
               void (Detector::*method)(const Table&, double*, const Run&) const,
               const Table& table, std::size_t width, int threads) {
  const auto rows = static_cast<py::ssize_t>(table.rows);
  auto result = width == 0 ? py::array_t<double>(rows)
                           : py::array_t<double>({rows, static_cast<py::ssize_t>(width)});
  double* out = result.mutable_data();
  if (rows == 1) {  // not worth giving up the GIL
    (detector.*method)(table, out, {});
  } else {
    released(threads, [&](const Run& run) { (detector.*method)(table, out, run); });
  }
  return std::move(result);
}

// None for anything but a matrix that the detector can read as it is.
template <class Detector>
py::object score_matrix(const Detector& detector, const py::array& array, int threads) {
  const std::optional<Type> type = type_of(array);
  if (!type || array.ndim() != 2) return py::none();
  const Table table = matrix_of(array, *type);
  if (table.rows == 0 || table.columns != detector.n_features()) return py::none();
  return fill(detector, &Detector::score, table, 0, threads);
}

// Sections, features and pickling.
template <class Detector>
void bind_saving(py::class_<Detector>& detector) {
  detector.def_readonly("threshold", &Detector::threshold)
      .def("sections",
           [](Detector copy, double threshold, const std::vector<FeatureFields>& features) {
             copy.threshold = threshold;
             copy.features.clear();
             for (const auto& [name, kind, categories, unseen, start, end, zone] : features) {
               copy.features.push_back({name, kind, categories, unseen, start, end, zone});
             }
             return to_dict(copy.sections());
           })
      .def("features",
           [](const Detector& self) {
             std::vector<FeatureFields> fields;
             fields.reserve(self.features.size());
             for (const Feature& f : self.features)
               fields.emplace_back(f.name, f.kind, f.categories, f.unseen, f.start, f.end, f.zone);
             return fields;
           })
      .def_static("from_sections", &Detector::from_sections)
      .def(py::pickle([](const Detector& self) { return py::bytes(pack(self.sections())); },
                      [](const py::bytes& bytes) {
                        return Detector::from_sections(unpack(std::string_view(bytes)));
                      }))
      // pybind11 objects abort under pickle protocols 0 and 1 unless they reduce themselves.
      .def("__reduce__", [](const py::object& self) {
        return py::make_tuple(py::module_::import("copyreg").attr("__newobj__"),
                              py::make_tuple(py::type::of(self)), self.attr("__getstate__")());
      });
}

}  // namespace isogrove::python
