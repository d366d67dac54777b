// Tells how long a fault in a series lasts. A detector that adapts stops flagging a level shift
// or an outage soon after it begins. So each column has a baseline of its own (a level, a seasonal
// profile and a mean deviation, all exponentially weighted), which is frozen by a flagged jump and
// stays so until the values come back to it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace isogrove {

// Where a point stands. Of several columns, the greatest counts.
enum class Standing : std::int8_t { kUsual, kReturning, kAway };

// One column's state, which is all zeros at first. It is saved as a row of doubles.
struct Baseline {
  double count, level, recent_level, deviation;
  double held;    // the points since the baseline was frozen, or 0
  double credit;  // the points that must come back to end the fault
  double was_away;
};

struct BaselinePoints {
  const double* values;       // rows by columns; NaN is skipped
  const std::int64_t* ticks;  // a row with a negative tick is skipped
  const bool* flags;
  std::size_t rows, columns;
};

// `profile` is `cycle` by columns, and NaN at first. After `longest` points, a fault is taken for
// the new level.
void follow_baselines(const BaselinePoints& points, Baseline* baselines, double* profile,
                      std::size_t cycle, double longest, Standing* standings);

}  // namespace isogrove
