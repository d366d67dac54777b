#include "calls.hpp"
#include "isogrove/auto_detector.hpp"
#include "isogrove/auto_fitting.hpp"

namespace isogrove::python {
namespace {

template <class T>
std::size_t extent(const Array<T>& matrix, py::ssize_t axis) {
  if (matrix.ndim() != 2 || matrix.size() == 0) throw py::value_error("a matrix must have cells");
  return static_cast<std::size_t>(matrix.shape(axis));
}

automatic::Training training_of(const Array<float>& rows) {
  return {rows.data(), extent(rows, 0), extent(rows, 1)};
}

py::array rows_of(const std::vector<double>& cells, std::size_t width) {
  return to_array(cells).reshape({py::ssize_t{-1}, static_cast<py::ssize_t>(width)});
}

py::dict fields_of(const TrimmedModel& m, std::size_t width) {
  using namespace py::literals;
  return py::dict("method"_a = "trimmed", "bulk"_a = rows_of(m.bulk, width), "step"_a = m.step,
                  "repeats"_a = m.repeats, "sample"_a = rows_of(m.sample, width),
                  "rounded"_a = m.rounded, "n_neighbors"_a = m.n_neighbors, "balance"_a = m.balance,
                  "middle"_a = to_array(m.middle), "span"_a = to_array(m.span),
                  "fence"_a = m.fence);
}

py::dict fields_of(const ReconstructionModel& m, std::size_t width) {
  using namespace py::literals;
  return py::dict("method"_a = "reconstruction", "points"_a = rows_of(m.points, width),
                  "counts"_a = to_array(m.counts), "n_neighbors"_a = m.n_neighbors,
                  "penalty"_a = m.penalty, "plain_neighbors"_a = m.plain_neighbors,
                  "plain_weight"_a = m.plain_weight);
}

py::dict model_fields(const AutoDetector& detector) {
  const AutoModel& model = detector.model();
  py::dict fields =
      std::visit([&](const auto& method) { return fields_of(method, model.width); }, model.method);
  fields["factor"] = rows_of(model.whitening.factor, model.whitening.factor.size() / model.width);
  fields["stretch"] = model.whitening.stretch;
  return fields;
}

py::array trim(const Array<float>& rows, const Array<float>& median, std::uint64_t seed) {
  const automatic::Training training = training_of(rows);
  if (static_cast<std::size_t>(median.size()) != training.width)
    throw py::value_error("there must be a median for each column");
  return to_array(released(
      1, [&](const Run& run) { return automatic::trim(training, median.data(), seed, run); }));
}

AutoDetector trimmed(const Scaler& scaler, const Array<float>& rows, const Array<std::size_t>& bulk,
                     const Array<double>& factor, double stretch, const Array<double>& middle,
                     const Array<double>& span, double fence, std::uint32_t n_neighbors,
                     double balance, std::uint64_t seed) {
  const automatic::Training training = training_of(rows);
  std::vector<std::size_t> kept = to_vector(bulk);
  if (kept.empty() || *std::max_element(kept.begin(), kept.end()) >= training.rows ||
      extent(factor, 0) != training.width || n_neighbors == 0)
    throw py::value_error("the bulk or the whitening does not match the rows");
  Whitening whitening{to_vector(factor), stretch};
  TrimmedModel method;
  method.n_neighbors = n_neighbors;
  method.balance = balance;
  method.middle = to_vector(middle);
  method.span = to_vector(span);
  method.fence = fence;
  const py::gil_scoped_release release;
  automatic::choose_rows(training, std::move(kept), whitening, seed, method);
  return {scaler,
          {static_cast<std::uint32_t>(training.width), std::move(whitening), std::move(method)}};
}

AutoDetector reconstruction(const Scaler& scaler, const Array<double>& points,
                            const Array<std::uint32_t>& counts, const Array<double>& factor,
                            double stretch, std::uint32_t n_neighbors, double penalty,
                            std::uint32_t plain_neighbors, double plain_weight) {
  return {scaler,
          {static_cast<std::uint32_t>(extent(points, 1)),
           {to_vector(factor), stretch},
           ReconstructionModel{to_vector(points), to_vector(counts), n_neighbors, penalty,
                               plain_neighbors, plain_weight}}};
}

py::tuple rebuild(const AutoDetector& detector, const Array<double>& rows, int threads) {
  if (extent(rows, 1) != detector.model().width) throw py::value_error("the rows' width differs");
  py::array_t<double> lengths(rows.shape(0));
  py::array_t<float> residuals({rows.shape(0), rows.shape(1)});
  const std::size_t count = extent(rows, 0);
  double* to_lengths = lengths.mutable_data();
  float* to_residuals = residuals.mutable_data();
  released(threads, [&](const Run& run) {
    automatic::rebuild(detector.model(), rows.data(), count, to_lengths, to_residuals, run);
  });
  return py::make_tuple(lengths, residuals);
}

}  // namespace

void bind_auto(py::module_& module) {
  module.def("trim", &trim);
  py::class_<AutoDetector> detector(module, "AutoDetector");
  bind_saving(detector);
  detector.def_static("trimmed", &trimmed)
      .def_static("reconstruction", &reconstruction)
      .def("rebuild", &rebuild)
      .def("model", &model_fields)
      .def_property_readonly("balance",
                             [](const AutoDetector& self) {
                               const auto* method = std::get_if<TrimmedModel>(&self.model().method);
                               return method != nullptr ? method->balance : 0;
                             })
      .def_property_readonly("scaler", &AutoDetector::scaler)
      .def_property_readonly("n_features", &AutoDetector::n_features)
      .def("score_matrix", &score_matrix<AutoDetector>)
      .def("score",
           [](const AutoDetector& self, const py::object& data, int threads) {
             return fill(self, &AutoDetector::score, Cells(data).table, 0, threads);
           })
      .def("explain", [](const AutoDetector& self, const py::object& data, int threads) {
        return fill(self, &AutoDetector::explain, Cells(data).table, self.n_features(), threads);
      });
}

}  // namespace isogrove::python
