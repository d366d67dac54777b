#include "bindings.hpp"

PYBIND11_MODULE(_core, module) {
  isogrove::python::bind_archive(module);
  isogrove::python::bind_baseline(module);
  isogrove::python::bind_calibration(module);
  isogrove::python::bind_forest(module);
  isogrove::python::bind_auto(module);
  isogrove::python::bind_c_api(module);
  isogrove::python::bind_cells(module);
  isogrove::python::bind_stream(module);
  isogrove::python::bind_groups(module);
  isogrove::python::bind_dense(module);
  isogrove::python::bind_scaler(module);
  isogrove::python::bind_subsequence(module);
}
