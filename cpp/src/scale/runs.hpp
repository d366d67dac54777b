// Any Table as runs of whole rows, each a row-major array of floats or doubles.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "model/cells.hpp"

namespace isogrove::scale {

/// The rows in a run. Their cells fill whole vectors, and their parameters stay in the L1 cache.
inline std::size_t run_rows(std::size_t columns) {
  std::size_t rows = 1;
  while (2 * rows * columns <= 512) rows *= 2;
  return rows;
}

/// Each column's value, for every row of a run.
inline std::vector<double> repeated(const std::vector<double>& values) {
  std::vector<double> run;
  for (std::size_t i = run_rows(values.size()); i > 0; --i) {
    run.insert(run.end(), values.begin(), values.end());
  }
  return run;
}

/// Copies some rows of a table into a row-major matrix.
inline void copy_rows(const Table& table, std::size_t first, std::size_t count, double* out) {
  const std::size_t columns = table.columns;
  if (table.sparse != nullptr) {
    std::fill_n(out, count * columns, 0.0);
    for (std::size_t i = 0; i < count; ++i) {
      for_each_entry(table, first + i, [&](std::size_t j, double x) { out[i * columns + j] = x; });
    }
    return;
  }
  for (std::size_t j = 0; j < columns; ++j) {
    const Strip strip = strip_of(table, j);
    with_type(strip.type, [&](auto zero) {
      for (std::size_t i = 0; i < count; ++i) {
        out[i * columns + j] =
            static_cast<double>(element<decltype(zero)>(strip.data, first + i, strip.stride));
      }
    });
  }
}

/// The table's cells, if they are an aligned row-major array of T.
template <class T>
const T* packed_cells(const Table& table) {
  const auto row_bytes = static_cast<std::ptrdiff_t>(table.columns * sizeof(T));
  const bool packed = has_rows_of<T>(table) && table.values.stride == row_bytes &&
                      reinterpret_cast<std::uintptr_t>(table.values.data) % alignof(T) == 0;
  return packed ? static_cast<const T*>(table.values.data) : nullptr;
}

/// Calls `visit(cells, first row, rows)` for each run. The runs do not depend on the layout.
template <class Visit>
void for_each_run(const Table& table, std::size_t first, std::size_t count, const Visit& visit) {
  const std::size_t columns = table.columns;
  const std::size_t run = run_rows(columns);
  const auto visit_all = [&](const auto* cells, std::size_t start, std::size_t rows) {
    for (std::size_t i = 0; i < rows; i += run) {
      visit(cells + i * columns, start + i, std::min(run, rows - i));
    }
  };
  if (const auto* cells = packed_cells<float>(table)) {
    return visit_all(cells + first * columns, first, count);
  }
  if (const auto* cells = packed_cells<double>(table)) {
    return visit_all(cells + first * columns, first, count);
  }
  const std::size_t tile = std::max<std::size_t>(4 * run, 16);  // rows copied from a column at once
  std::vector<double> copy(std::min(tile, count) * columns);
  for (std::size_t done = 0; done < count; done += tile) {
    const std::size_t rows = std::min(tile, count - done);
    copy_rows(table, first + done, rows, copy.data());
    visit_all(copy.data(), first + done, rows);
  }
}

}  // namespace isogrove::scale
