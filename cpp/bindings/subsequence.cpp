#include "isogrove/subsequence.hpp"

#include "bindings.hpp"
#include "calls.hpp"

namespace isogrove::python {

void bind_subsequence(py::module_& module) {
  module.attr("LONGEST_FILL") = series::kLongestFill;
  module.def("score_subsequences", [](const Array<double>& values, std::size_t training,
                                      std::size_t season, int threads) {
    const series::Recording recording{values.data(), static_cast<std::size_t>(values.size()),
                                      training, season};
    py::array_t<double> scores(values.size());
    double* out = scores.mutable_data();
    released(threads, [&](const Run& run) { series::score_subsequences(recording, out, run); });
    return scores;
  });
}

}  // namespace isogrove::python
