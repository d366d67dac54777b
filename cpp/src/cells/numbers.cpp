// Numbers as people write them: 1,234.5, 1.234,5, (12), 12-, $12, 12% and 12 kg.
#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <string>

#include "cells/grammar.hpp"
#include "cells/scanner.hpp"

namespace isogrove::cells {
namespace {

constexpr std::array<std::string_view, 7> kCurrencies{"$", "£", "¥", "€", "₹", "₩", "₽"};
constexpr std::size_t kLongestUnit = 20;  // bytes
constexpr std::size_t kExactDigits = 15;  // a double holds every whole number this long
constexpr std::array<double, kExactDigits + 1> kPowersOfTen{
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

std::string_view currency(Scanner& in) {
  if (is_digit(in.peek())) return {};
  for (const std::string_view symbol : kCurrencies) {
    if (in.skip(symbol)) return symbol;
  }
  return {};
}

bool is_symbol(std::string_view text) { return text == "%" || is_currency(text); }

bool is_unit(std::string_view text) {
  if (text.empty() || is_symbol(text)) return true;
  if (text.size() > kLongestUnit || (is_ascii(text[0]) && !is_letter(text[0]))) return false;
  return std::none_of(text.begin(), text.end(), [](char c) { return is_digit(c) || is_space(c); });
}

void append(Digits& number, Digits more) {
  if (more.count <= kExactDigits) {
    number.value = number.value * static_cast<std::uint64_t>(kPowersOfTen[more.count]) + more.value;
  }
  number.count += more.count;
}

// Groups have three digits. With commas, all but the last may have two, as in India.
bool thousands(Scanner& in, char decimal, Digits& number) {
  const char mark = in.peek();
  const bool is_mark = mark == ' ' || mark == '\'' || mark == (decimal == '.' ? ',' : '.');
  Digits group{0, 3};
  while (is_mark && in.peek() == mark && is_digit(in.peek(1))) {
    in.take(1);
    group = in.digits();
    if (group.count != 3 && (group.count != 2 || mark != ',')) return false;
    append(number, group);
  }
  return group.count == 3;
}

// The double nearest to the digits in `written`, taken as a whole number, times 10^exponent.
double nearest_double(std::string_view written, long long exponent) {
  thread_local std::string plain;
  plain.resize(written.size());
  plain.erase(std::copy_if(written.begin(), written.end(), plain.begin(), is_digit), plain.end());
  plain.append("e").append(std::to_string(exponent));
#ifdef __cpp_lib_to_chars
  double value = 0;
  if (std::from_chars(plain.data(), plain.data() + plain.size(), value).ec == std::errc{}) {
    return value;
  }
#endif
  return std::strtod(plain.c_str(), nullptr);  // with no decimal mark, the locale has no say
}

std::optional<double> magnitude(Scanner& in, char decimal) {
  const std::string_view start = in.rest();
  if (is_letter(in.peek())) {
    if (in.skip("infinity") || in.skip("inf")) {
      if (in.done()) return std::numeric_limits<double>::infinity();
    }
    return {};
  }
  Digits number = in.digits();
  const bool may_group = number.count >= 1 && number.count <= 3 && start[0] != '0';
  if (may_group && !thousands(in, decimal, number)) return {};
  Digits fraction;
  if (in.skip(decimal)) {
    fraction = in.digits();
    append(number, fraction);
    if (fraction.count == 0) in.skip('-');  // in the price 12,- it stands for no cents
  }
  if (number.count == 0) return {};
  const std::string_view written = start.substr(0, start.size() - in.rest().size());

  long long exponent = 0;
  if (Scanner ahead = in; ahead.skip('e')) {
    const int sign = ahead.sign() < 0 ? -1 : 1;
    if (const Digits power = ahead.digits(9); power.count > 0) {
      exponent = sign * static_cast<long long>(power.value);
      in = ahead;
    }
  }
  if (exponent == 0 && number.count <= kExactDigits) {
    return static_cast<double>(number.value) / kPowersOfTen[fraction.count];  // rounds only once
  }
  return nearest_double(written, exponent - static_cast<long long>(fraction.count));
}

// Removes the ")" of (12) or the "-" of 12-, which may stand on either side of a symbol.
bool remove_closing(std::string_view& tail, char closing) {
  if (tail.empty()) return false;
  if (tail.back() == closing) {
    tail.remove_suffix(1);
    return true;
  }
  if (tail.front() != closing || !is_symbol(trim(tail.substr(1)))) return false;
  tail.remove_prefix(1);
  return true;
}

std::optional<Quantity> with_mark(std::string_view text, char decimal) {
  Scanner in(text);
  const auto opening = [&] {
    return in.peek() == '(' || in.peek() == '-' || in.peek() == '+' ? in.take(1)[0] : '\0';
  };
  char sign = opening();
  std::string_view unit = currency(in);
  if (!unit.empty()) {
    in.skip_spaces();
    if (sign == 0) sign = opening();
  }
  const std::optional<double> value = magnitude(in, decimal);
  if (!value) return {};
  std::string_view tail = trim(in.rest());
  if (sign == '(' && !remove_closing(tail, ')')) return {};
  if (sign == 0 && remove_closing(tail, '-')) sign = '-';
  if (!tail.empty()) {
    if (!unit.empty() || !is_unit(trim(tail))) return {};
    unit = trim(tail);
  }
  return Quantity{sign == '-' || sign == '(' ? -*value : *value, unit};
}

}  // namespace

bool is_currency(std::string_view unit) {
  return std::find(kCurrencies.begin(), kCurrencies.end(), unit) != kCurrencies.end();
}

std::optional<Quantity> parse_number(std::string_view text, char decimal) {
  if (decimal != 0) return with_mark(text, decimal);
  const std::optional<Quantity> point = with_mark(text, '.');
  if (!point) return with_mark(text, ',');
  // 1.234 is how programs write a decimal, and $1,234 is a thousand; 1,234 and €1.234 may be
  // either.
  const std::string_view unit = point->unit;
  if (unit == "$" || unit == "£" || unit == "¥") return point;
  if (unit != "€" && text.find(',') == std::string_view::npos) return point;
  const std::optional<Quantity> comma = with_mark(text, ',');
  return comma && comma->value != point->value ? std::nullopt : point;
}

}  // namespace isogrove::cells
