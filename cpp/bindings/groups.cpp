// table/groups builds these arrays to match each other; only their lengths are checked here.
#include "isogrove/groups.hpp"

#include <pybind11/numpy.h>
#include <pybind11/stl.h>

#include <array>

#include "arrow_strings.hpp"
#include "bindings.hpp"
#include "calls.hpp"

namespace isogrove::python {
namespace {

using Keys = Array<std::uint64_t>;
using Places = Array<std::uint32_t>;

std::size_t length(const py::array& array) { return static_cast<std::size_t>(array.size()); }

void check_lengths(const py::array& a, const py::array& b) {
  if (a.size() != b.size()) throw py::value_error("arrays differ in length");
}

template <class Call>
void unlocked(const Call& call) {
  const py::gil_scoped_release release;
  call();
}

Keys cell_codes(const py::object& texts) {
  Keys codes(static_cast<py::ssize_t>(py::len(texts)));
  std::uint64_t* code = codes.mutable_data();
  if (py::isinstance<py::list>(texts)) {
    for (const py::handle text : texts) {
      py::ssize_t size = 0;
      const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
      if (bytes == nullptr) throw py::error_already_set();
      *code++ = groups::cell_code({bytes, static_cast<std::size_t>(size)});
    }
    return codes;
  }
  const auto& strings = texts.cast<const ArrowStrings&>();
  unlocked([&] {
    strings.for_each(
        [&](std::size_t row, std::string_view text) { code[row] = groups::cell_code(text); });
  });
  return codes;
}

void extend_keys(py::array_t<std::uint64_t, py::array::c_style> keys, const Keys& cells) {
  check_lengths(keys, cells);
  unlocked([&] { groups::extend_keys(cells.data(), length(keys), keys.mutable_data()); });
}

Places find_keys(const Keys& keys, const Places& directory, unsigned bits, const Keys& wanted) {
  if (bits < 1 || bits > 32 || length(directory) != std::uint64_t{1} << bits) {
    throw py::value_error("the directory does not match its bits");
  }
  Places places(wanted.size());
  const groups::Index index{keys.data(), static_cast<std::uint32_t>(keys.size()), directory.data(),
                            bits};
  unlocked([&] { groups::find(index, wanted.data(), length(wanted), places.mutable_data()); });
  return places;
}

groups::Members members_of(const py::array& rows, const Places& order, const Places& starts) {
  check_lengths(rows, order);
  if (starts.size() < 2 || starts.at(starts.size() - 1) != order.size()) {
    throw py::value_error("the groups do not add up to the rows");
  }
  return {order.data(), starts.data(), length(starts) - 1};
}

Places sort_by_group(const Places& group, const Places& starts) {
  Places order(group.size());
  const std::size_t count = members_of(group, order, starts).groups;
  unlocked(
      [&] { groups::sort_by_group(group.data(), starts.data(), count, order.mutable_data()); });
  return order;
}

Array<double> summarise(const Array<double>& values, const Places& order, const Places& starts,
                        double within) {
  const groups::Members members = members_of(values, order, starts);
  Array<double> result({starts.size() - 1, py::ssize_t{3}});
  auto* summaries = reinterpret_cast<groups::Summary*>(result.mutable_data());
  unlocked([&] { groups::summarise(values.data(), members, within, summaries); });
  return result;
}

py::tuple learn(const Array<double>& values, const Places& order, const Places& starts,
                const std::array<double, 6>& fields, bool want_spreads, int threads) {
  const groups::Members members = members_of(values, order, starts);
  const auto [centre, total, within, least, dispersion, power] = fields;
  const groups::Prior prior{centre, total, within, least, dispersion, power};
  Array<double> usual({starts.size() - 1, py::ssize_t{2}});
  Array<float> scores(values.size());
  Array<double> spreads(want_spreads ? values.size() : 0);
  released(threads, [&](const Run& run) {
    groups::learn(values.data(), members, prior,
                  reinterpret_cast<groups::Usual*>(usual.mutable_data()), scores.mutable_data(),
                  want_spreads ? spreads.mutable_data() : nullptr, run);
  });
  return py::make_tuple(usual, scores, spreads);
}

Array<float> standardise(const Array<double>& values, const Places& group,
                         const Array<double>& usual) {
  check_lengths(values, group);
  Array<float> scores(values.size());
  const auto* pairs = reinterpret_cast<const groups::Usual*>(usual.data());
  unlocked([&] {
    groups::standardise(values.data(), group.data(), length(values), pairs, scores.mutable_data());
  });
  return scores;
}

}  // namespace

void bind_groups(py::module_& module) {
  module.attr("NO_CELL") = groups::kNoCell;
  module.attr("NO_KEY") = groups::kNoKey;
  module.def("cell_codes", &cell_codes);
  module.def("extend_keys", &extend_keys, py::arg("keys").noconvert(), py::arg("cells"));
  module.def("find_keys", &find_keys);
  module.def("sort_by_group", &sort_by_group);
  module.def("summarise_groups", &summarise);
  module.def("learn_groups", &learn);
  module.def("standardise_in_groups", &standardise);
}

}  // namespace isogrove::python
