// Takes queries through a kernel, a tile at a time.
#pragma once

#include <algorithm>

#include "dense/kernel.hpp"

namespace isogrove::dense {

/// Throws unless `rows` has that many columns.
void check_columns(const Matrix& rows, std::size_t columns);

/// Calls `work(first, tile)` for each tile. It is on the `grid` too, unless that is null.
template <class Work>
void for_tiles(const Kernel& kernel, const Matrix& queries, const RoundedPanels* grid,
               const Work& work) {
  const std::size_t cells = queries.columns * kTile;
  const Scratch<double, 40 << 10> memory(cells + (grid != nullptr ? grid->depth * kTile : 0));
  Tile tile{0, memory.get(), memory.get() + cells, {}, {}};
  for (std::size_t first = 0; first < queries.rows; first += kTile) {
    kernel.gather(queries.slice(first, std::min(kTile, queries.rows - first)), tile);
    if (grid != nullptr) kernel.round(*grid, queries.columns, tile);
    work(first, tile);
  }
}

inline const Range* from(const Range* ranges, std::size_t first) {
  return ranges != nullptr ? ranges + first : nullptr;
}

}  // namespace isogrove::dense
