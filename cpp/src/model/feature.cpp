// Must agree to the bit with Feature.encode in python/isogrove/table/features.py.
#include "isogrove/feature.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace isogrove {
namespace {

constexpr double kHour = 3600;
constexpr double kDay = 86400;

double modulo(double x, double period) { return x - std::floor(x / period) * period; }

}  // namespace

double Feature::category(std::string_view text) const {
  if (kind != "category" && kind != "weekday") {
    throw std::invalid_argument("feature '" + name + "' is of kind " + kind + ", not a category");
  }
  const auto found = categories.find(text);
  return found == categories.end() ? unseen : found->second;
}

double Feature::time(double seconds) const {
  if (zone != "counter") {  // a counter's cells have any size, and may have fractions
    if (std::abs(seconds) > 1e15) {
      throw std::invalid_argument("a time must be in seconds since 1970");
    }
    seconds = std::floor(seconds);
  }
  if (kind == "date") return (seconds - std::min(std::max(seconds, start), end)) / kDay;
  if (kind == "hour") return modulo(seconds - start, kDay) / kHour;
  if (kind != "weekday") {
    throw std::invalid_argument("feature '" + name + "' is of kind " + kind + ", not from a date");
  }
  static constexpr const char* kFrom1970[] = {"Thursday", "Friday",  "Saturday", "Sunday",
                                              "Monday",   "Tuesday", "Wednesday"};
  if (std::isnan(seconds)) return category("");
  return category(kFrom1970[static_cast<int>(modulo(std::floor(seconds / kDay), 7))]);
}

}  // namespace isogrove
