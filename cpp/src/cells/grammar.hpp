// One parser for each kind of cell. Each is given trimmed text, and must use all of it.
#pragma once

#include <optional>
#include <string_view>

#include "isogrove/cells.hpp"

namespace isogrove::cells {

struct Quantity {
  double value = 0;
  std::string_view unit;
};

bool is_currency(std::string_view unit);
std::optional<Quantity> parse_number(std::string_view text, char decimal);
std::optional<double> parse_duration(std::string_view text);
Cell parse_time(std::string_view text, DayOrder order);

}  // namespace isogrove::cells
