// Reading a Table. The functions are static because files with different instruction sets
// include them.
#pragma once

#include <cstdint>
#include <cstring>

#include "isogrove/table.hpp"

namespace isogrove {

/// Calls `visit` with a zero of the C++ type that `type` names.
template <class Visit>
static inline auto with_type(Type type, const Visit& visit) {
  // clang-format off
  switch (type) {
    case Type::f32: return visit(float{});
    case Type::i8: return visit(std::int8_t{});
    case Type::u8: return visit(std::uint8_t{});
    case Type::i16: return visit(std::int16_t{});
    case Type::u16: return visit(std::uint16_t{});
    case Type::i32: return visit(std::int32_t{});
    case Type::u32: return visit(std::uint32_t{});
    case Type::i64: return visit(std::int64_t{});
    case Type::u64: return visit(std::uint64_t{});
    default: return visit(double{});
  }
  // clang-format on
}

static inline const char* advanced(const void* data, std::size_t count, std::ptrdiff_t stride) {
  return static_cast<const char*>(data) + static_cast<std::ptrdiff_t>(count) * stride;
}

template <class T>
static inline T element(const void* data, std::size_t index, std::ptrdiff_t stride = sizeof(T)) {
  T value;
  std::memcpy(&value, advanced(data, index, stride), sizeof value);
  return value;
}

static inline double cell(const Strip& strip, std::size_t index) {
  return with_type(strip.type, [&](auto zero) {
    return static_cast<double>(element<decltype(zero)>(strip.data, index, strip.stride));
  });
}

/// A column of a table that is not sparse.
static inline Strip strip_of(const Table& table, std::size_t column) {
  if (table.strips != nullptr) return table.strips[column];
  return {advanced(table.values.data, column, table.column_stride), table.values.stride,
          table.values.type};
}

/// Whether the table is a matrix of T whose rows are each contiguous.
template <class T>
static inline bool has_rows_of(const Table& table) {
  return table.strips == nullptr && table.sparse == nullptr && table.column_stride == sizeof(T) &&
         with_type(table.values.type, [](auto zero) { return std::is_same_v<decltype(zero), T>; });
}

enum class Cache : std::uint8_t { second = 2, first = 3 };

template <Cache Into = Cache::second>
static inline void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address, 0, static_cast<int>(Into));
#endif
}

[[noreturn]] void bad_sparse_row(std::size_t row);

/// Calls `visit(column, value)` for the stored entries of a sparse row, checking its indices.
template <class Visit>
static inline void for_each_entry(const Table& table, std::size_t row, const Visit& visit) {
  const auto index = [](const Strip& strip, std::size_t i) {
    return static_cast<std::size_t>(strip.type == Type::i32
                                        ? element<std::int32_t>(strip.data, i, strip.stride)
                                        : element<std::int64_t>(strip.data, i, strip.stride));
  };
  const SparseIndex sparse = *table.sparse;
  const std::size_t begin = index(sparse.starts, row);
  const std::size_t end = index(sparse.starts, row + 1);
  if (begin > end || end > sparse.entries) bad_sparse_row(row);
  for (std::size_t i = begin; i < end; ++i) {
    const std::size_t column = index(sparse.columns, i);
    if (column >= table.columns) bad_sparse_row(row);
    visit(column, cell(table.values, i));
  }
}

/// Some rows of a table: `count` from `first` on, of `picks` if that is set and else of the table.
struct RowSet {
  std::size_t first = 0;
  std::size_t count = 0;
  const std::size_t* picks = nullptr;
};

static inline std::size_t row_of(const RowSet& rows, std::size_t i) {
  return rows.picks != nullptr ? rows.picks[rows.first + i] : rows.first + i;
}

}  // namespace isogrove
