// Rows in groups: which group a row is in, and what is usual for each group.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "isogrove/export.h"
#include "isogrove/options.hpp"

namespace isogrove::groups {

// A group is known by a 64-bit hash of its cells. Model files hold these, so the hash never
// changes.

/// The code of a cell that holds nothing, and the key of a row that has such a cell.
constexpr std::uint64_t kNoCell = std::uint64_t{1} << 63U;
constexpr std::uint64_t kNoKey = 0;

/// A whole number is its own code, so "7", " 007" and "7.0" all have the code of the integer 7.
ISOGROVE_API std::uint64_t cell_code(std::string_view text);

/// Mixes one more cell into each row's key. Keys start from any constant but `kNoKey`.
ISOGROVE_API void extend_keys(const std::uint64_t* cells, std::size_t rows, std::uint64_t* keys);

/// Distinct keys in rising order. Hashes are spread evenly, so their top bits nearly give a place.
struct Index {
  const std::uint64_t* keys;
  std::uint32_t size;
  const std::uint32_t* directory;  ///< for each value of the top `bits`, the first key not below it
  unsigned bits;                   ///< from 1 to 32
};

/// Writes each wanted key's place, or `index.size` if it is absent.
ISOGROVE_API void find(const Index& index, const std::uint64_t* wanted, std::size_t rows,
                       std::uint32_t* places);

/// Group g has the rows `order[starts[g]]` up to `order[starts[g + 1]]`. The rows that have no key
/// stand as the last group.
struct Members {
  const std::uint32_t* order;
  const std::uint32_t* starts;
  std::size_t groups;
};

/// A stable counting sort of the rows by group, given where each group starts.
ISOGROVE_API void sort_by_group(const std::uint32_t* group, const std::uint32_t* starts,
                                std::size_t groups, std::uint32_t* order);

/// What the whole table says of one column, towards which small groups are shrunk.
struct Prior {
  double centre;
  double total;       ///< the spread of all rows
  double within;      ///< the spread within a typical group
  double least;       ///< no group's own spread counts as smaller
  double dispersion;  ///< the variance, among groups, of the logarithm of their spreads
  double power;       ///< a spread that is k times the typical one counts as k to this power
};

/// Of a group's finite values. `deviation` is their standard deviation after winsorising.
struct Summary {
  double count;
  double median;
  double deviation;
};

/// Where a new row of a group is expected.
struct Usual {
  double centre;
  double spread;
};

/// Summarises each group. `within` is the spread within a typical group.
ISOGROVE_API void summarise(const double* values, const Members& members, double within,
                            Summary* summaries);

/// Writes each group's `usual`, and each row's standard score against the other rows of its group,
/// which is distributed like that of a new row. `spreads`, unless null, gets each score's divisor.
ISOGROVE_API void learn(const double* values, const Members& members, const Prior& prior,
                        Usual* usual, float* scores, double* spreads, const Run& run);

/// Writes each row's standard score against its group.
ISOGROVE_API void standardise(const double* values, const std::uint32_t* group, std::size_t rows,
                              const Usual* usual, float* scores);

}  // namespace isogrove::groups
