#include "isogrove/cells.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "cells/grammar.hpp"
#include "cells/scanner.hpp"

namespace isogrove::cells {
namespace {

constexpr std::array<std::string_view, 27> kMissing{
    "",     "?",    "-",     "--",      ".",      "–",     "—",       "na",     "n/a",
    "n.a.", "<na>", "nan",   "-nan",    "nat",    "null",  "none",    "nil",    "missing",
    "\\n",  "#n/a", "#num!", "#div/0!", "#name?", "#ref!", "#value!", "#null!", "#spill!"};

// These may stand for thousands, millions or billions, so a cell cannot omit them as it can "kg".
constexpr std::array<std::string_view, 8> kMultipliers{"k", "K", "M", "MM", "mn", "B", "bn", "G"};

// No-break, narrow and thin spaces, the minus sign, and the curly apostrophe.
constexpr std::array<std::pair<std::string_view, char>, 5> kLookalikes{
    {{"\u00a0", ' '}, {"\u202f", ' '}, {"\u2009", ' '}, {"\u2212", '-'}, {"\u2019", '\''}}};

// Steps over one character, and returns the ASCII that it stands for; or else over one byte.
char next_plain(Scanner& in) {
  for (const auto& [typeset, plain] : kLookalikes) {
    if (in.skip(typeset)) return plain;
  }
  // U+FF01 to U+FF1F are the full-width digits and punctuation, in the order of ASCII.
  const auto last = static_cast<unsigned char>(in.peek(2));
  if (last > 0x80 && last < 0xa0 && in.skip("\xef\xbc")) {
    in.take(1);
    return static_cast<char>(last - 0x60);
  }
  return in.take(1)[0];
}

// Trims the text and replaces lookalikes. The result may point into `buffer`.
std::string_view normalize(std::string_view text, std::string& buffer) {
  char bits = 0;
  for (const char c : text) bits = static_cast<char>(bits | c);
  if (is_ascii(bits)) return trim(text);
  for (Scanner in(text); !in.done();) buffer += next_plain(in);
  return trim(buffer);
}

std::optional<double> number_in_unit(std::string_view text, const Format& format) {
  const std::optional<Quantity> found = parse_number(text, format.decimal);
  if (!found) return {};
  if (found->unit == format.unit) return found->value;
  // A currency sign on some bare amounts changes no scale, whereas a % or a "kg" may.
  const bool fits = found->unit.empty()
                        ? std::count(kMultipliers.begin(), kMultipliers.end(), format.unit) == 0
                        : format.unit.empty() && is_currency(found->unit);
  return fits ? std::optional(found->value) : std::nullopt;
}

Cell parse(std::string_view text, const Format& format) {
  if (format.kind == Kind::kTime) return parse_time(text, format.order);
  std::optional<double> value;
  if (format.kind == Kind::kDuration) {
    value = parse_duration(text);
  } else if (spells(text, "true") || spells(text, "false")) {
    value = spells(text, "true") ? 1 : 0;
  } else {
    value = number_in_unit(text, format);
    if (format.kind == Kind::kBoolean && value != 0.0 && value != 1.0) return {};
  }
  return value ? Cell{Status::kRead, *value} : Cell{};
}

}  // namespace

bool is_missing(std::string_view text) {
  std::string buffer;
  text = normalize(text, buffer);
  return std::any_of(kMissing.begin(), kMissing.end(),
                     [&](std::string_view word) { return spells(text, word); });
}

Cell read(std::string_view text, const Format& format) {
  for (const std::string& word : format.missing) {
    if (trim(text) == word) return {Status::kMissing};
  }
  std::string buffer;
  Cell cell = parse(normalize(text, buffer), format);
  if (cell.status == Status::kBad && is_missing(text)) cell.status = Status::kMissing;
  return cell;
}

std::string unit_of(std::string_view text) {
  std::string buffer;
  text = normalize(text, buffer);
  for (const char decimal : {'.', ','}) {
    if (const auto found = parse_number(text, decimal)) return std::string(found->unit);
  }
  return {};
}

}  // namespace isogrove::cells
