#include <stdexcept>
#include <string>

#include "dense/tiles.hpp"
#include "platform/threads.hpp"

namespace isogrove::dense {

Matrix Matrix::slice(std::size_t first, std::size_t count) const {
  Matrix part = *this;
  part.data = static_cast<const char*>(data) +
              first * row_step * (is_float ? sizeof(float) : sizeof(double));
  part.rows = count;
  return part;
}

void check_columns(const Matrix& rows, std::size_t columns) {
  if (rows.columns == columns) return;
  throw std::invalid_argument("the rows have " + std::to_string(rows.columns) + " columns, not " +
                              std::to_string(columns));
}

void for_blocks(std::size_t rows, double nanoseconds_a_row, const Run& run,
                const std::function<void(std::size_t, std::size_t)>& work) {
  // Long enough to hide a call's setting up, and short enough to share out evenly.
  constexpr double kNanosecondsABlock = 50e3;
  const double wanted = std::clamp(kNanosecondsABlock / nanoseconds_a_row, 1.0, 1024.0);
  const std::size_t size = round_up(static_cast<std::size_t>(wanted), kTile);
  platform::Tasks tasks((rows + size - 1) / size, static_cast<double>(rows) * nanoseconds_a_row,
                        run);
  tasks.run([&] {
    for (std::size_t task = 0; tasks.next(task);) {
      work(task * size, std::min(size, rows - task * size));
    }
  });
}

const Kernel& kernel_for([[maybe_unused]] platform::Isa isa) {
#ifdef ISOGROVE_X86
  if (isa == platform::Isa::avx512) return kAvx512;
  if (isa == platform::Isa::avx2) return kAvx2;
#endif
#ifdef ISOGROVE_ARM
  if (isa == platform::Isa::neon) return kNeon;
#endif
  return kPortable;
}

const Kernel& active_kernel() { return kernel_for(platform::active_isa()); }

}  // namespace isogrove::dense
