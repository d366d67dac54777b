// The grammar of cells: numbers, dates and missing values that arrive as UTF-8 text.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "isogrove/export.h"

namespace isogrove::cells {

enum class Kind : std::uint8_t { kNumber, kBoolean, kDuration, kTime };
enum class DayOrder : std::uint8_t { kUnknown, kDayFirst, kMonthFirst };
enum class Status : std::uint8_t { kRead, kTimeOfDay, kMissing, kBad };

/// How a column is written. While its decimal mark or day order is unknown, a cell whose value
/// depends on it is bad.
struct Format {
  Kind kind = Kind::kNumber;
  char decimal = 0;  ///< '.', ',', or 0 if unknown
  DayOrder order = DayOrder::kUnknown;
  std::string unit;                  ///< a number may have this unit, or none
  std::vector<std::string> missing;  ///< more words for a missing value
};

struct Cell {
  Status status = Status::kBad;
  /// Times are seconds since 1970, in UTC if they have an offset. Durations are seconds.
  double value = std::numeric_limits<double>::quiet_NaN();
  double offset = std::numeric_limits<double>::quiet_NaN();  ///< seconds ahead of UTC
};

ISOGROVE_API Cell read(std::string_view text, const Format& format);

/// Whether this is a usual word for a missing number or date, or a spreadsheet's error value.
ISOGROVE_API bool is_missing(std::string_view text);

/// The "$" of "$5" or the "kg" of "5 kg". Empty if the text is no number with a unit.
ISOGROVE_API std::string unit_of(std::string_view text);

}  // namespace isogrove::cells
