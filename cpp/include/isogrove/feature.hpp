// What one number of a row means, for a model that was fitted on a frame.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "isogrove/export.h"

namespace isogrove {

struct ISOGROVE_API Feature {
  std::string name;             ///< of its column; a date column can give several features
  std::string kind = "number";  ///< or "category", or for a date "date", "hour" or "weekday"
  std::map<std::string, double, std::less<>> categories;
  double unseen = 0;  ///< the number for a category that is not listed
  double start = 0;   ///< with `end`, the training dates; for an hour, when the day begins
  double end = 0;
  std::string zone;  ///< the time zone of dates, "counter" for a number that counts up, or empty

  /// The number for a category. A missing cell is "".
  [[nodiscard]] double category(std::string_view text) const;

  /// The number for a time, in seconds since 1970 on the clocks of `zone`. A missing cell is NaN.
  [[nodiscard]] double time(double seconds) const;
};

}  // namespace isogrove
