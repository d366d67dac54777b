#include "isogrove/stream.hpp"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <mutex>

#include "bindings.hpp"

namespace isogrove::python {
namespace {

using namespace pybind11::literals;
using Values = py::array_t<double, py::array::c_style | py::array::forcecast>;
using Ticks = py::array_t<std::int64_t, py::array::c_style | py::array::forcecast>;

/// A stream works without the GIL, so a lock keeps two threads from moving it at once.
class Stream {
 public:
  Stream(std::unique_ptr<series::Stream> stream, bool arima)
      : stream_(std::move(stream)), arima_(arima) {}

  static std::unique_ptr<Stream> load(const py::dict& fields, bool arima) {
    series::State state;
    for (const auto& [key, field] : fields) {
      const auto name = key.cast<std::string>();
      if (py::isinstance<py::float_>(field) || py::isinstance<py::int_>(field)) {
        state[name] = field.cast<double>();
      } else if (Values::check_(field) && field.cast<Values>().ndim() == 1) {
        const auto values = field.cast<Values>();
        state[name] = std::vector<double>(values.data(), values.data() + values.size());
      } else {
        throw py::value_error(name + " is neither a number nor a list of numbers");
      }
    }
    return std::make_unique<Stream>(
        arima ? series::load_arima_filter(state) : series::load_sensors(state), arima);
  }

  py::dict state() {
    py::dict fields;
    for (const auto& [name, field] : locked([&] { return stream_->state(); })) {
      if (const auto* values = std::get_if<std::vector<double>>(&field)) {
        fields[name.c_str()] = Values(static_cast<py::ssize_t>(values->size()), values->data());
      } else {
        fields[name.c_str()] = std::get<double>(field);
      }
    }
    return fields;
  }

  std::unique_ptr<Stream> rewound() {
    return std::make_unique<Stream>(locked([&] { return stream_->rewound(); }), arima_);
  }

  Values step(double value, std::int64_t tick, double cut) {
    if (columns() != 1) throw py::value_error("the stream has several columns");
    Values score(1);
    *score.mutable_data() = locked([&] { return stream_->step(&value, tick, cut, nullptr); });
    return score;
  }

  Values scores(const Values& values, const Ticks& ticks, double cut) {
    return feed(values, ticks, cut, nullptr);
  }

  py::tuple details(const Values& values, const Ticks& ticks, double cut) {
    const std::array shape{ticks.size(), static_cast<py::ssize_t>(columns())};
    Values own(shape), expected(shape), deviations(shape);
    py::array_t<std::int8_t> kinds(shape);
    series::Details places{own.mutable_data(), expected.mutable_data(), deviations.mutable_data(),
                           reinterpret_cast<series::Kind*>(kinds.mutable_data())};
    return py::make_tuple(feed(values, ticks, cut, &places), own, expected, deviations, kinds);
  }

  [[nodiscard]] std::size_t columns() const { return stream_->columns(); }
  [[nodiscard]] std::size_t season() const { return stream_->season(); }
  [[nodiscard]] bool arima() const { return arima_; }

 private:
  template <class Work>
  std::invoke_result_t<Work> locked(Work work) {
    const std::scoped_lock lock(mutex_);
    return work();
  }

  Values feed(const Values& values, const Ticks& ticks, double cut, series::Details* details) {
    const auto count = static_cast<std::size_t>(ticks.size()), width = columns();
    if (static_cast<std::size_t>(values.size()) != count * width) {
      throw py::value_error("the stream needs a value in each column for each tick");
    }
    Values found(ticks.size());
    double* scores = found.mutable_data();
    const double* rows = values.data();
    const std::int64_t* places = ticks.data();
    {
      const py::gil_scoped_release release;
      const std::scoped_lock lock(mutex_);
      for (std::size_t t = 0; t < count; ++t) {
        scores[t] = stream_->step(rows + t * width, places[t], cut, details);
        if (details == nullptr) continue;
        *details = {details->scores + width, details->expected + width, details->deviations + width,
                    details->kinds + width};
      }
    }
    return found;
  }

  std::unique_ptr<series::Stream> stream_;
  bool arima_;
  std::mutex mutex_;
};

series::Training training(const Values& values, const Ticks& ticks, std::size_t season) {
  if (values.ndim() != 2 || values.size() == 0 || values.shape(0) != ticks.size()) {
    throw py::value_error("a training series is a matrix with a row for each tick");
  }
  return {values.data(), ticks.data(), static_cast<std::size_t>(values.shape(0)),
          static_cast<std::size_t>(values.shape(1)), season};
}

std::unique_ptr<Stream> fit_sensors(const Values& values, const Ticks& ticks, std::size_t season) {
  const series::Training given = training(values, ticks, season);
  const py::gil_scoped_release release;
  return std::make_unique<Stream>(series::fit_sensors(given), false);
}

std::unique_ptr<Stream> arima_filter(const Values& values, const Ticks& ticks, std::size_t season,
                                     const py::object& model, bool adaptive) {
  const auto number = [&](const char* name) { return model.attr(name).cast<double>(); };
  series::Arima arima{model.attr("ar").cast<std::vector<double>>(),
                      model.attr("ma").cast<std::vector<double>>(),
                      model.attr("differences").cast<std::size_t>(),
                      number("mean"),
                      number("drift"),
                      number("sigma"),
                      number("seasonal_noise")};
  return std::make_unique<Stream>(
      series::arima_filter(std::move(arima), training(values, ticks, season), adaptive), true);
}

}  // namespace

void bind_stream(py::module_& module) {
  py::class_<Stream>(module, "Stream")
      .def_static("fit_sensors", &fit_sensors)
      .def_static("arima_filter", &arima_filter, "values"_a, "ticks"_a, "season"_a, "model"_a,
                  "adaptive"_a)
      .def_static("load", &Stream::load)
      .def_property_readonly("columns", &Stream::columns)
      .def_property_readonly("season", &Stream::season)
      .def("state", &Stream::state)
      .def("rewound", &Stream::rewound)
      .def("step", &Stream::step)
      .def("scores", &Stream::scores)
      .def("details", &Stream::details)
      .def(py::pickle(
          [](Stream& stream) { return py::make_tuple(stream.state(), stream.arima()); },
          [](const py::tuple& saved) { return Stream::load(saved[0], saved[1].cast<bool>()); }));
}

}  // namespace isogrove::python
