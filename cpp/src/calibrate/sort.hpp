// Sorts scores. std::sort mispredicts a branch at every other step, and takes longer than growing
// the forest.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "model/staging.hpp"

namespace isogrove {

inline constexpr int kDigitBits = 11;

/// The top three digits of a number, as an integer that is in the numbers' order.
inline std::uint64_t top_digits(double score) {
  const auto bits = bit_cast<std::uint64_t>(score + 0.0);
  return (bits >> 63 != 0 ? ~bits : bits | std::uint64_t{1} << 63) >> (64 - 3 * kDigitBits);
}

inline std::uint64_t top_digits(const std::pair<double, double>& pair) {
  return top_digits(pair.first);
}

/// A radix sort by the top digits. Items that share them are left to std::sort.
template <class Item>
void sort_scores(std::vector<Item>& items) {
  constexpr std::size_t kDigits = 1U << kDigitBits;
  if (items.size() < kDigits / 4) return std::sort(items.begin(), items.end());

  std::vector<Item> spare(items.size());
  for (int shift = 0; shift < 3 * kDigitBits; shift += kDigitBits) {
    const auto digit = [&](const Item& item) { return (top_digits(item) >> shift) % kDigits; };
    std::vector<std::size_t> next(kDigits + 1);
    for (const Item& item : items) ++next[digit(item) + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    for (const Item& item : items) spare[next[digit(item)]++] = item;
    items.swap(spare);
  }
  const auto end = items.end();
  for (auto at = std::is_sorted_until(items.begin(), end); at != end;) {
    const std::uint64_t digits = top_digits(*at);
    const auto differs = [&](const Item& item) { return top_digits(item) != digits; };
    const auto first = std::find_if(std::make_reverse_iterator(at), items.rend(), differs).base();
    const auto last = std::find_if(at, end, differs);
    std::sort(first, last);
    at = std::is_sorted_until(last, end);
  }
}

}  // namespace isogrove
