// Dates, times of day and durations, in seconds.
#include <array>
#include <utility>

#include "cells/grammar.hpp"
#include "cells/scanner.hpp"

namespace isogrove::cells {
namespace {

constexpr int kMinute = 60;
constexpr int kHour = 3600;
constexpr int kDay = 86400;
constexpr std::array<std::string_view, 12> kMonths{"january",   "february", "march",    "april",
                                                   "may",       "june",     "july",     "august",
                                                   "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdays{"monday", "tuesday",  "wednesday", "thursday",
                                                    "friday", "saturday", "sunday"};

using Days = std::optional<int>;  // since 1970

// A number or a month's name.
struct Field {
  int value = 0;
  std::size_t digits = 0;

  [[nodiscard]] bool is_name() const { return digits == 0 && value > 0; }
  [[nodiscard]] bool is_short() const { return digits == 1 || digits == 2; }
};

Field number(Scanner& in, std::size_t most) {
  const Digits run = in.digits(most);
  return {static_cast<int>(run.value), run.count};
}

// Steps over a name, or three or more of its first letters, and returns its place from 1; or 0.
template <std::size_t N>
int name(Scanner& in, const std::array<std::string_view, N>& names) {
  Scanner ahead = in;
  const std::string_view word = ahead.letters();
  for (std::size_t i = 0; word.size() >= 3 && i < N; ++i) {
    if (spells(word, names[i].substr(0, word.size()))) {
      in = ahead;
      return static_cast<int>(i) + 1;
    }
  }
  return 0;
}

Field field(Scanner& in) {
  if (!is_digit(in.peek())) return {name(in, kMonths), 0};
  const Field found = number(in, 8);
  if (found.is_short() && is_letter(in.peek())) {
    for (const std::string_view ordinal : {"st", "nd", "rd", "th"}) {
      if (in.skip(ordinal)) break;
    }
  }
  return found;
}

// Steps over the punctuation between two fields, and returns its first byte.
char separator(Scanner& in) {
  const char mark = in.peek();
  const bool found =
      mark == '-' || mark == '/' || mark == '.' || mark == ',' || mark == ' ' || mark == '_';
  if (found) in.take(1);
  if (!found && !in.skip("年") && !in.skip("月")) return 0;
  in.skip_spaces();
  return found ? mark : '-';
}

Days civil(int year, int month, int day) {
  static constexpr std::array<int, 13> kBefore{0,   31,  59,  90,  120, 151, 181,
                                               212, 243, 273, 304, 334, 365};
  constexpr int kDaysTo1970 = 719162;
  if (year < 1 || month < 1 || month > 12 || day < 1) return {};
  const bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
  const auto before = [&](int m) {
    return kBefore[static_cast<std::size_t>(m - 1)] + static_cast<int>(leap && m > 2);
  };
  if (day > before(month + 1) - before(month)) return {};
  const int past = year - 1;
  return past * 365 + past / 4 - past / 100 + past / 400 + before(month) + day - 1 - kDaysTo1970;
}

// 0, which is no year, unless there are two digits or four. Two span 1969 to 2068, as in POSIX.
int full_year(Field year) {
  if (year.digits == 2) return year.value + (year.value < 69 ? 2000 : 1900);
  return year.digits == 4 ? year.value : 0;
}

// ISO 8601's 2024-W13-7, after the W. Week 1 holds 4 January.
Days week_date(Scanner& in, int year) {
  const Field week = number(in, 2);
  const int day = in.skip('-') || is_digit(in.peek()) ? number(in, 1).value : 1;
  const Days fourth = civil(year, 1, 4);
  if (!fourth || week.digits != 2 || week.value < 1 || day < 1 || day > 7) return {};
  const int monday = *fourth - ((*fourth + 3) % 7 + 7) % 7 + (week.value - 1) * 7;
  return monday + 3 <= civil(year, 12, 31) ? Days(monday + day - 1) : Days();
}

// The first day of a half-year, a quarter or a month, as its `letter` says: 2024H2, Q3 24, 2024M07.
Days period_start(int year, char letter, Field period) {
  const int months = letter == 'h' ? 6 : letter == 'q' ? 3 : 1;
  if (period.digits != (letter == 'm' ? 2 : 1)) return {};
  return civil(year, months * (period.value - 1) + 1, 1);
}

// Steps over the letter of a period, if a digit follows it, and returns it; or 0.
char period_letter(Scanner& in) {
  const char letter = lower(in.peek());
  if ((letter != 'h' && letter != 'q' && letter != 'm') || !is_digit(in.peek(1))) return 0;
  in.take(1);
  return letter;
}

Days day_and_month(int first, int second, int year, DayOrder order) {
  const Days day_first = civil(year, second, first);
  const Days month_first = civil(year, first, second);
  if (order != DayOrder::kUnknown) return order == DayOrder::kDayFirst ? day_first : month_first;
  if (day_first && month_first && first != second) return {};
  return day_first ? day_first : month_first;
}

// 0 unless the year is of our time: FY3120 and H1-1024 are codes.
int recent_year(Field year) {
  const int full = full_year(year);
  return full >= 1900 && full < 2100 ? full : 0;
}

// FY2024, FY24 or FY2024/25, after the FY. Its first month is not known, so January stands in.
int fiscal_year(Scanner& in) {
  separator(in);
  const int year = recent_year(number(in, 4));
  if (Scanner ahead = in; separator(ahead) != 0 && full_year(number(ahead, 4)) == year + 1) {
    in = ahead;
  }
  return year;
}

// Two fields stand for the first day of a month, or of the year in which a season begins.
Days month_or_season(Field a, char mark, Field b) {
  if (a.is_name()) return b.digits == 4 || mark == '-' ? civil(full_year(b), a.value, 1) : Days();
  if (a.digits == 4 && b.is_name()) return civil(a.value, b.value, 1);
  if (mark != '-' && mark != '/') return {};
  if (a.digits == 2 && b.digits == 4) return civil(recent_year(b), a.value, 1);
  if (a.digits != 4) return {};
  if (b.digits == 2 && b.value <= 12) return civil(a.value, b.value, 1);
  return full_year(b) == a.value + 1 ? civil(recent_year(a), 1, 1) : Days();
}

Days date(Scanner& in, DayOrder order) {
  if (in.skip("fy")) {
    const int year = fiscal_year(in);
    separator(in);
    const char letter = period_letter(in);
    return letter == 0 ? civil(year, 1, 1) : period_start(year, letter, number(in, 2));
  }
  if (const char letter = period_letter(in)) {
    const Field period = number(in, 1);
    const char mark = separator(in);
    if (in.skip("fy")) return period_start(fiscal_year(in), letter, period);
    const Field year = number(in, 4);
    // Q110 and Q1_10 number a survey's questions.
    const bool is_year = year.digits == 4 || mark == ' ' || mark == '-';
    return is_year ? period_start(recent_year(year), letter, period) : Days();
  }
  if (is_letter(in.peek()) && name(in, kWeekdays) > 0) separator(in);
  const Field a = field(in);
  if (a.digits == 8) return civil(a.value / 10000, a.value / 100 % 100, a.value % 100);
  const char mark = separator(in);
  if (a.digits == 4 && in.skip('w')) return week_date(in, a.value);
  if (const char letter = period_letter(in)) {
    return a.digits == 4 ? period_start(a.value, letter, number(in, 2)) : Days();
  }
  const Field b = field(in);
  if (in.done()) return month_or_season(a, mark, b);
  const char second_mark = separator(in);
  const Field c = number(in, 4);
  if (!is_ascii(in.peek())) in.skip("日");
  if (a.is_name()) return b.is_short() ? civil(full_year(c), a.value, b.value) : Days();
  if (b.is_name() && a.is_short()) return civil(full_year(c), b.value, a.value);
  if (mark != second_mark || mark == ',' || !(b.is_short() || b.is_name())) return {};
  if (a.digits == 4) return c.is_short() ? civil(a.value, b.value, c.value) : Days();
  if (!a.is_short()) return {};
  // 1.2.24 is more often a version, and 12 10 24 three numbers.
  if (c.digits == 2 && (mark == ' ' || (mark == '.' && a.digits + b.digits < 4))) return {};
  const Days days = day_and_month(a.value, b.value, full_year(c), order);
  // Those who write points put the day first.
  const bool by_custom = !days && mark == '.' && order == DayOrder::kUnknown;
  return by_custom ? civil(full_year(c), b.value, a.value) : days;
}

double fraction(Scanner& in) {
  if ((in.peek() != '.' && in.peek() != ',') || !is_digit(in.peek(1))) return 0;
  in.take(1);
  const Digits run = in.digits(9);
  in.digits();  // finer than a nanosecond
  double scale = 1;
  for (std::size_t i = 0; i < run.count; ++i) scale *= 10;
  return static_cast<double>(run.value) / scale;
}

// The minutes and seconds that follow an hour, each after `mark` unless that is 0.
std::optional<double> past_the_hour(Scanner& in, char mark) {
  const auto another = [&] { return mark == 0 ? is_digit(in.peek()) : in.skip(mark); };
  if (!another()) return 0;
  const Field minute = number(in, 2);
  if (minute.digits == 0 || minute.value > 59) return {};
  if (!another()) return minute.digits == 2 ? std::optional(minute.value * 60.0) : std::nullopt;
  const Field second = number(in, 2);
  if (second.digits == 0 || second.value > 60) return {};  // 60 is a leap second
  return minute.value * kMinute + second.value + fraction(in);
}

std::optional<double> time_of_day(Scanner& in, bool dated) {
  Field hour = number(in, 2);
  char mark = in.peek();
  if (hour.digits == 0 || (!dated && mark != ':')) return {};
  // In 14-30-05 the hyphens part the fields; in 14-05 one starts an offset.
  if (mark != ':' && mark != '.' && (mark != '-' || in.peek(3) != '-')) mark = 0;
  const std::optional<double> rest = past_the_hour(in, mark);
  if (!rest) return {};
  in.skip_spaces();
  if (const char half = lower(in.peek()); half == 'a' || half == 'p') {
    in.take(1);
    if ((!in.skip('m') && !in.skip(".m.")) || hour.value > 12) return {};
    hour.value = hour.value % 12 + (half == 'p' ? 12 : 0);
    in.skip_spaces();
  }
  const double seconds = hour.value * kHour + *rest;
  return hour.value < 24 || (dated && seconds == kDay) ? std::optional(seconds) : std::nullopt;
}

std::optional<double> utc_offset(Scanner& in) {
  if (in.skip('z')) return 0;
  if ((in.skip("utc") || in.skip("gmt")) && in.done()) return 0;
  const int sign = in.sign();
  const Field hour = number(in, 2);
  const std::optional<double> rest = past_the_hour(in, in.peek() == ':' ? ':' : '\0');
  if (sign == 0 || hour.digits == 0 || hour.value > 23 || !rest) return {};
  return sign * (hour.value * kHour + *rest);
}

// ISO 8601's P1DT2H30M, after the P. Months and years have no fixed length.
std::optional<double> iso_duration(Scanner& in) {
  static constexpr std::array<std::pair<char, int>, 5> kUnits{
      {{'w', 7 * kDay}, {'d', kDay}, {'h', kHour}, {'m', kMinute}, {'s', 1}}};
  std::optional<double> total;
  for (const auto& [letter, seconds] : kUnits) {
    if (letter == 'h' && !in.skip('t')) break;
    Scanner ahead = in;
    const Field whole = number(ahead, 9);
    const double amount = whole.value + fraction(ahead);
    if (whole.digits > 0 && ahead.skip(letter)) {
      total = total.value_or(0) + amount * seconds;
      in = ahead;
    }
  }
  return in.done() ? total : std::nullopt;
}

}  // namespace

Cell parse_time(std::string_view text, DayOrder order) {
  Scanner in(text);
  Cell cell{Status::kTimeOfDay, 0};
  const bool dated = in.peek(1) != ':' && in.peek(2) != ':';
  if (dated) {
    const Days days = date(in, order);
    if (!days) return {};
    cell = {Status::kRead, static_cast<double>(*days) * kDay};
    if (in.done()) return cell;
    if (!in.skip('t') && !in.skip(':') && separator(in) == 0) return {};
  }
  const std::optional<double> seconds = time_of_day(in, dated);
  if (!seconds) return {};
  if (!in.done()) {
    const std::optional<double> offset = utc_offset(in);
    if (!offset || !in.done()) return {};
    cell.offset = *offset;
    cell.value -= *offset;
  }
  cell.value += *seconds;
  return cell;
}

std::optional<double> parse_duration(std::string_view text) {
  Scanner in(text);
  double sign = in.sign() < 0 ? -1 : 1;
  if (in.skip('p')) {
    const std::optional<double> seconds = iso_duration(in);
    return seconds ? std::optional(sign * *seconds) : std::nullopt;
  }
  double total = 0;
  Field count = number(in, 9);
  if (count.digits > 0 && (in.skip(" days") || in.skip(" day"))) {
    // Python and pandas write an hour ago as "-1 day, 23:00:00": the sign is the days' alone.
    total = std::exchange(sign, 1) * count.value * kDay;
    if (in.done()) return total;
    separator(in);
    in.skip('+');
    count = number(in, 2);
  }
  if (count.digits == 0 || in.peek() != ':') return {};
  const std::optional<double> rest = past_the_hour(in, ':');
  if (!rest || !in.done()) return {};
  return total + sign * (static_cast<double>(count.value) * kHour + *rest);
}

}  // namespace isogrove::cells
