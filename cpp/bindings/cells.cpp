#include "isogrove/cells.hpp"

#include <pybind11/numpy.h>

#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include "arrow_strings.hpp"
#include "bindings.hpp"

namespace isogrove::python {
namespace {

using Indices = py::array_t<py::ssize_t, py::array::c_style | py::array::forcecast>;

std::string_view utf8(py::handle text) {
  py::ssize_t size = 0;
  if (const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size)) {
    return {bytes, static_cast<std::size_t>(size)};
  }
  if (PyErr_ExceptionMatches(PyExc_UnicodeError) == 0) throw py::error_already_set();
  PyErr_Clear();
  return "\ufffd";  // a lone surrogate is part of no number or date
}

py::str to_str(std::string_view text) {
  PyObject* decoded =
      PyUnicode_DecodeUTF8(text.data(), static_cast<py::ssize_t>(text.size()), "replace");
  if (decoded == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(decoded);
}

cells::Format to_format(py::handle kind, py::handle decimal, py::handle unit, py::handle dates,
                        const py::tuple& missing) {
  cells::Format format;
  if (utf8(kind) == "boolean") format.kind = cells::Kind::kBoolean;
  if (utf8(kind) == "duration") format.kind = cells::Kind::kDuration;
  if (utf8(kind) == "time") format.kind = cells::Kind::kTime;
  if (utf8(dates) == "dmy") format.order = cells::DayOrder::kDayFirst;
  if (utf8(dates) == "mdy") format.order = cells::DayOrder::kMonthFirst;
  if (!utf8(decimal).empty()) format.decimal = utf8(decimal)[0];
  format.unit = utf8(unit);
  for (const py::handle word : missing) format.missing.emplace_back(utf8(word));
  return format;
}

// Returns the values, the offsets from UTC or None, and the statuses or None if no cell is bad
// or a bare time of day.
py::tuple read_cells(const py::object& texts, py::handle kind, py::handle decimal, py::handle unit,
                     py::handle dates, const py::tuple& missing) {
  const cells::Format format = to_format(kind, decimal, unit, dates, missing);
  const auto count = static_cast<py::ssize_t>(py::len(texts));
  py::array_t<double> values(count);
  double* value = values.mutable_data();
  py::object offsets = py::none();
  double* offset = nullptr;
  std::vector<std::uint8_t> status(static_cast<std::size_t>(count));
  bool all_plain = true;
  const auto read = [&](std::size_t row, std::string_view text) {
    const cells::Cell cell = cells::read(text, format);
    value[row] = cell.value;
    status[row] = static_cast<std::uint8_t>(cell.status);
    all_plain &= cell.status == cells::Status::kRead || cell.status == cells::Status::kMissing;
    if (offset == nullptr && !std::isnan(cell.offset)) {
      const py::gil_scoped_acquire locked;
      py::array_t<double> created(count);
      offset = created.mutable_data();
      std::fill_n(offset, row, cells::Cell{}.offset);
      offsets = std::move(created);
    }
    if (offset != nullptr) offset[row] = cell.offset;
  };
  if (py::isinstance<py::list>(texts)) {
    const auto list = py::reinterpret_borrow<py::list>(texts);
    for (std::size_t row = 0; row < status.size(); ++row) read(row, utf8(py::object(list[row])));
  } else {
    const auto& strings = texts.cast<const ArrowStrings&>();
    const py::gil_scoped_release unlocked;
    strings.for_each(read);
  }
  if (all_plain) return py::make_tuple(values, offsets, py::none());
  return py::make_tuple(values, offsets, py::array_t<std::uint8_t>(count, status.data()));
}

py::list take(const ArrowStrings& strings, const Indices& rows) {
  py::list taken;
  for (py::ssize_t i = 0; i < rows.size(); ++i) {
    taken.append(to_str(strings.at(static_cast<std::size_t>(rows.data()[i]))));
  }
  return taken;
}

// Numbers distinct strings in order of appearance, with a hash table that probes linearly.
class Dictionary {
 public:
  py::ssize_t code(std::string_view text) {
    py::ssize_t& found = slot(text);
    if (found >= 0) return found;
    found = static_cast<py::ssize_t>(labels_.size());
    labels_.push_back(text);
    if (2 * labels_.size() > slots_.size()) {
      slots_.assign(4 * slots_.size(), -1);
      py::ssize_t next = 0;
      for (const std::string_view label : labels_) slot(label) = next++;
    }
    return static_cast<py::ssize_t>(labels_.size()) - 1;
  }

  [[nodiscard]] const std::vector<std::string_view>& labels() const { return labels_; }

 private:
  py::ssize_t& slot(std::string_view text) {
    for (std::size_t at = std::hash<std::string_view>{}(text);; ++at) {
      py::ssize_t& held = slots_[at & (slots_.size() - 1)];
      if (held < 0 || labels_[static_cast<std::size_t>(held)] == text) return held;
    }
  }

  std::vector<py::ssize_t> slots_ = std::vector<py::ssize_t>(256, -1);
  std::vector<std::string_view> labels_;
};

py::tuple factorize(const ArrowStrings& strings) {
  Indices codes(static_cast<py::ssize_t>(strings.size()));
  py::ssize_t* code = codes.mutable_data();
  Dictionary dictionary;
  {
    const py::gil_scoped_release unlocked;
    // Ids and labels often come in runs, and a comparison costs less than a hash.
    std::string_view last;
    strings.for_each([&](std::size_t row, std::string_view text) {
      code[row] = row > 0 && text == last ? code[row - 1] : dictionary.code(text);
      last = text;
    });
  }
  py::list labels;
  for (const std::string_view label : dictionary.labels()) labels.append(to_str(label));
  return py::make_tuple(codes, labels);
}

}  // namespace

void bind_cells(py::module_& module) {
  py::class_<ArrowStrings>(module, "ArrowStrings")
      .def(py::init<const py::object&>())
      .def("__len__", &ArrowStrings::size)
      .def("take", &take)
      .def("factorize", &factorize);
  module.attr("TIME_OF_DAY") = static_cast<int>(cells::Status::kTimeOfDay);
  module.attr("BAD_CELL") = static_cast<int>(cells::Status::kBad);
  module.def("read_cells", &read_cells);
  module.def("is_missing", [](const py::str& text) { return cells::is_missing(utf8(text)); });
  module.def("unit_of", [](const py::str& text) { return to_str(cells::unit_of(utf8(text))); });
}

}  // namespace isogrove::python
