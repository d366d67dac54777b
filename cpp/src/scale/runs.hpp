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

/// Copies N columns into a row-major matrix, if they are of one type. Stores that are side by side
/// take a fraction of the time of scattered ones.
template <std::size_t N>
bool copy_columns(const Table& table, std::size_t column, std::size_t first, std::size_t count,
                  double* out) {
  Strip strips[N];
  for (std::size_t k = 0; k < N; ++k) {
    strips[k] = strip_of(table, column + k);
    if (strips[k].type != strips[0].type) return false;
  }
  const std::size_t columns = table.columns;
  with_type(strips[0].type, [&](auto zero) {
    for (std::size_t i = 0; i < count; ++i) {
      double cells[N];
      for (std::size_t k = 0; k < N; ++k) {
        cells[k] = static_cast<double>(
            element<decltype(zero)>(strips[k].data, first + i, strips[k].stride));
      }
      std::copy_n(cells, N, out + i * columns + column);
    }
  });
  return true;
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
  for (std::size_t j = 0; j < columns;) {
    // The last four may overlap those before them.
    const std::size_t start = std::min(j, columns - std::min<std::size_t>(columns, 4));
    if (columns >= 4 && copy_columns<4>(table, start, first, count, out)) {
      j += 4;
    } else {
      copy_columns<1>(table, j++, first, count, out);
    }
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
