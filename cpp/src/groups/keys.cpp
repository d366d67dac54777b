#include <algorithm>
#include <charconv>
#include <vector>

#include "cells/scanner.hpp"
#include "isogrove/groups.hpp"

namespace isogrove::groups {
namespace {

// The finaliser of SplitMix64, which maps no two numbers to one.
std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

template <class Integer>
bool is_whole(std::string_view text, Integer& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const std::string_view rest = text.substr(static_cast<std::size_t>(end - text.data()));
  return error == std::errc() && (rest.empty() || rest == ".0");
}

}  // namespace

std::uint64_t cell_code(std::string_view text) {
  text = cells::trim(text);
  if (text.empty()) return kNoCell;
  if (std::uint64_t whole = 0; is_whole(text, whole)) return whole;
  if (std::int64_t whole = 0; is_whole(text, whole)) return static_cast<std::uint64_t>(whole);
  std::uint64_t hash = mix(text.size());
  for (std::size_t start = 0; start < text.size(); start += 8) {
    std::uint64_t word = 0;
    for (const char c : text.substr(start, 8)) word = (word << 8U) | static_cast<unsigned char>(c);
    hash = mix(hash ^ word);
  }
  return hash;
}

void extend_keys(const std::uint64_t* cells, std::size_t rows, std::uint64_t* keys) {
  for (std::size_t i = 0; i < rows; ++i) {
    // The odd constant keeps a small cell from cancelling a small key.
    const std::uint64_t key = mix((keys[i] * 0x9e3779b97f4a7c15U) + cells[i]);
    keys[i] = keys[i] == kNoKey || cells[i] == kNoCell ? kNoKey : key;
  }
}

void find(const Index& index, const std::uint64_t* wanted, std::size_t rows,
          std::uint32_t* places) {
  if (index.size == 0) {
    std::fill_n(places, rows, 0);
    return;
  }
  // The first two loops have no branch, so their cache misses overlap.
  constexpr std::size_t kBlock = 1024;
  const std::uint32_t last = index.size - 1;
  for (std::size_t start = 0; start < rows; start += kBlock) {
    const std::size_t end = std::min(rows, start + kBlock);
    for (std::size_t i = start; i < end; ++i) {
      places[i] = std::min(index.directory[wanted[i] >> (64U - index.bits)], last);
    }
    for (std::size_t i = start; i < end; ++i) {
      places[i] += static_cast<std::uint32_t>(index.keys[places[i]] < wanted[i]);
    }
    for (std::size_t i = start; i < end; ++i) {
      std::uint32_t at = places[i];
      while (at <= last && index.keys[at] < wanted[i]) ++at;
      places[i] = at <= last && index.keys[at] == wanted[i] ? at : index.size;
    }
  }
}

void sort_by_group(const std::uint32_t* group, const std::uint32_t* starts, std::size_t groups,
                   std::uint32_t* order) {
  std::vector<std::uint32_t> next(starts, starts + groups);
  for (std::uint32_t row = 0; row < starts[groups]; ++row) order[next[group[row]]++] = row;
}

}  // namespace isogrove::groups
