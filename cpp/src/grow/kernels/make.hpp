// A Kernel from the operations of an instruction set, all with internal linkage. `Ops` gives:
//   kLanes                       the floats in a vector
//   range(values, count)
//   below(values, cut)           a bit for each lane whose value is below the cut
//   compress(from, lanes, to)    writes the entries of those lanes, and then anything
//   count(lanes)
#pragma once

#include "grow/kernel.hpp"
#include "model/cells.hpp"
#include "model/staging.hpp"

namespace isogrove::grow {
namespace {

template <std::size_t Lanes, class T>
void stage_as(const Column column, const Strip strip, const std::size_t* rows, Members members,
              float* __restrict values) {
  constexpr std::size_t kPart = 256;
  T cells[kPart + Lanes];
  for (std::size_t first = 0; first < members.count; first += kPart) {
    // The scattered reads have a loop to themselves, so that many are in flight.
    const std::size_t count = least(kPart, members.count - first);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < count; ++i) {
      cells[i] = element<T>(strip.data, rows[members.at[first + i]], strip.stride);
    }
    for (std::size_t i = 0; i < Lanes; ++i) cells[count + i] = 0;
    const std::size_t padded = (count + Lanes - 1) / Lanes * Lanes;
    centre_values<T>(column, padded, values + first, [&](std::size_t i) { return cells[i]; });
    mend_values(column, padded, values + first);
  }
}

template <class Ops>
void stage(const Column& column, const Strip& strip, const std::size_t* rows, Members members,
           float* values) {
  with_type(strip.type, [&](auto zero) {
    stage_as<Ops::kLanes, decltype(zero)>(column, strip, rows, members, values);
  });
}

template <class Ops>
std::uint32_t partition(Members members, const float* values, float cut, std::uint32_t* left,
                        std::uint32_t* right) {
  std::size_t below = 0;
  for (std::size_t i = 0; i < members.count; i += Ops::kLanes) {
    const unsigned present = (1U << least<std::size_t>(members.count - i, Ops::kLanes)) - 1;
    const unsigned lanes = Ops::below(values + i, cut) & present;
    Ops::compress(members.at + i, lanes, left + below);
    Ops::compress(members.at + i, lanes ^ present, right + (i - below));
    below += Ops::count(lanes);
  }
  return static_cast<std::uint32_t>(below);
}

// Four rows at a time, while whole rows further on are fetched: memory serves a row's lines soonest
// when they are asked for together.
template <class T>
void widen(const Table& table, const std::size_t* rows, std::size_t count, Bounds<T> bounds) {
  constexpr std::size_t kAhead = 8;
  const std::size_t width = table.columns;
  const auto row = [&](std::size_t i) {
    return advanced(table.values.data, rows[least(i, count - 1)], table.values.stride);
  };
  const std::size_t fetched = least<std::size_t>(width * sizeof(T), 2048);
  for (std::size_t i = 0; i < count; i += 4) {
    for (std::size_t k = i + kAhead; k < least(i + kAhead + 4, count); ++k) {
      for (std::size_t at = 0; at < fetched; at += 64) prefetch(row(k) + at);
      prefetch(row(k) + fetched - 1);
    }
    const char* const four[] = {row(i), row(i + 1), row(i + 2), row(i + 3)};
#pragma omp simd
    for (std::size_t j = 0; j < width; ++j) {
      const T a = element<T>(four[0], j);
      const T b = element<T>(four[1], j);
      const T c = element<T>(four[2], j);
      const T d = element<T>(four[3], j);
      bounds.low[j] = least(bounds.low[j], least(least(a, b), least(c, d)));
      bounds.high[j] = greatest(bounds.high[j], greatest(greatest(a, b), greatest(c, d)));
      bounds.poison[j] += (a * T{} + b * T{}) + (c * T{} + d * T{});
    }
  }
}

template <class Ops>
constexpr Kernel make_kernel() {
  static_assert(Ops::kLanes <= kSlack);
  return {stage<Ops>, Ops::range, partition<Ops>, widen<float>, widen<double>};
}

}  // namespace
}  // namespace isogrove::grow
