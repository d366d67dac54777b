#include "isogrove/calibration.hpp"

#include <pybind11/stl.h>

#include <numeric>

#include "table.hpp"

namespace isogrove::python {
namespace {

using Indices = py::array_t<py::ssize_t, py::array::c_style | py::array::forcecast>;

using Scores = py::array_t<double, py::array::c_style>;

std::vector<double> to_vector(const Scores& scores) {
  return {scores.data(), scores.data() + scores.size()};
}

Indices to_indices(const std::vector<std::size_t>& rows) {
  Indices indices(static_cast<py::ssize_t>(rows.size()));
  std::copy(rows.begin(), rows.end(), indices.mutable_data());
  return indices;
}

std::vector<std::size_t> all_rows(const Table& table) {
  std::vector<std::size_t> rows(table.rows);
  std::iota(rows.begin(), rows.end(), std::size_t{0});
  return rows;
}

}  // namespace

void bind_calibration(py::module_& module) {
  module.def("calibration_size", &calibration_size);
  module.def("threshold_for", [](const Scores& scores, double rate, bool novelty, bool isolation) {
    return threshold_for(to_vector(scores), {rate, novelty},
                         isolation ? ScoreScale::isolation : ScoreScale::distance);
  });
  module.def("reconciled", [](const Scores& held_out, const Scores& own) {
    return Scores(own.size(), reconciled(to_vector(held_out), to_vector(own)).data());
  });
  module.def("first_copies", [](const py::object& data) {
    const Cells cells(data);
    return to_indices(first_copies(cells.table, all_rows(cells.table)));
  });
  module.def("folds", [](const py::object& data, std::size_t count, std::uint64_t seed) {
    const Cells cells(data);
    std::vector<std::pair<Indices, Indices>> pairs;
    for (const Fold& fold : folds(cells.table, all_rows(cells.table), count, seed)) {
      pairs.emplace_back(to_indices(fold.training), to_indices(fold.held_out));
    }
    return pairs;
  });
  module.def("unseen_rows", [](const py::object& data, const Indices& seen, std::size_t count,
                               std::uint64_t seed) {
    const Cells cells(data);
    return to_indices(
        unseen_rows(cells.table, {seen.data(), seen.data() + seen.size()}, count, seed));
  });
}

}  // namespace isogrove::python
