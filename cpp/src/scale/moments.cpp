#include <limits>

#include "isogrove/scaler.hpp"
#include "scale/kernel.hpp"
#include "scale/runs.hpp"

namespace isogrove {

Moments column_moments(const Table& table) {
  if (table.rows == 0 || table.columns == 0) throw std::invalid_argument("the table is empty");
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const std::size_t columns = table.columns;
  // Squares about a distant origin lose precision, so the origin is a real row.
  std::vector<double> origin(columns);
  scale::copy_rows(table, 0, 1, origin.data());
  origin = scale::repeated(origin);
  const std::size_t cells = origin.size();
  Moments m{std::vector(cells, 0.0), std::vector(cells, 0.0), std::vector(cells, kInfinity),
            std::vector(cells, -kInfinity)};
  const scale::Totals totals{origin.data(), m.mean.data(), m.squares.data(), m.low.data(),
                             m.high.data()};
  const scale::Kernel& kernel = scale::kernel_for(platform::active_isa());
  scale::for_each_run(table, 0, table.rows, [&](const auto* x, std::size_t, std::size_t rows) {
    const scale::Loops<std::decay_t<decltype(*x)>>& loops = kernel;
    loops.add(totals, x, rows * columns);
  });
  for (std::size_t j = 0; j < columns; ++j) {
    for (std::size_t i = j + columns; i < cells; i += columns) {
      m.mean[j] += m.mean[i];
      m.squares[j] += m.squares[i];
      m.low[j] = std::min(m.low[j], m.low[i]);
      m.high[j] = std::max(m.high[j], m.high[i]);
    }
    const double offset = m.mean[j] / static_cast<double>(table.rows);
    m.squares[j] -= offset * m.mean[j];
    m.mean[j] = origin[j] + offset;
  }
  for (auto* values : {&m.mean, &m.squares, &m.low, &m.high}) values->resize(columns);
  return m;
}

}  // namespace isogrove
