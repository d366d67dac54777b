#pragma once

#include <pybind11/pybind11.h>

#include "isogrove/archive.hpp"

namespace isogrove::python {

namespace py = pybind11;

void bind_archive(py::module_& module);
void bind_baseline(py::module_& module);
void bind_auto(py::module_& module);
void bind_calibration(py::module_& module);
void bind_stream(py::module_& module);
void bind_forest(py::module_& module);
void bind_c_api(py::module_& module);
void bind_cells(py::module_& module);
void bind_groups(py::module_& module);
void bind_dense(py::module_& module);
void bind_scaler(py::module_& module);
void bind_subsequence(py::module_& module);

py::dict to_dict(const Sections& sections);

}  // namespace isogrove::python
