// The constants of SeriesDetector. A model saves them, so a new default leaves its scores alone.
#pragma once

#include "series/fields.hpp"

namespace isogrove::series {

/// Lengths are in points, and sizes in standard deviations.
struct Constants {
  static constexpr std::size_t kMostCycles = 15, kMostClipped = 15;

  /// The short window, and the longest one that a forecast looks back over.
  std::size_t window = 16, reach = 64;
  /// A lone spike lies this many mean steps beyond both neighbours, which is about four deviations
  /// of normal noise. The mean is over the last `spike_window` steps.
  double spike_steps = 3;
  std::size_t spike_window = 32;
  /// The median of seven cycles ignores three odd ones, and adds a fifth to the noise's variance.
  std::size_t cycles = 7;
  /// What is usual is drawn from two weeks of five-minute data, and is updated once a block.
  std::size_t memory = 4096, block = 64;
  /// The running variance clips its largest blocks, so that one incident cannot inflate it.
  std::size_t clipped_blocks = 3;
  /// The shape view compares a window with this many recent ones, and drops a block at a time.
  std::size_t shapes = 448, shape_block = 64;
  /// Past the knee a view counts by its logarithm, so that it cannot outvote several that agree.
  double knee = 4;
  /// Distances have a long tail: in normal noise, half their standard score matches the others.
  double distance_weight = 0.5;
  double departure_weight = 0.5;
  /// A view this far out is clear enough to name the kind of anomaly, or to say that one goes on.
  double clear = 3;
  /// Added to the mean step, so that its logarithm is finite for a stuck sensor.
  double smallest_step = 1e-3;
  /// The share by which an error's variance is raised at first, while the history is padding.
  double burn_in = 1;

  void list(Fields& fields) {
    constexpr double kLongest = 16384, kTiny = 1e-12;
    fields.number("reach", reach, 2, 1024);
    fields.number("window", window, 1, static_cast<double>(reach) - 1);
    fields.number("spike_steps", spike_steps, 0);
    fields.number("spike_window", spike_window, 1, 1024);
    fields.number("cycles", cycles, 1, kMostCycles);
    fields.number("memory", memory, 2, kLongest);
    fields.number("block", block, 2, static_cast<double>(memory));
    fields.number("clipped_blocks", clipped_blocks, 0, kMostClipped);
    fields.number("shapes", shapes, 1, kLongest);
    fields.number("shape_block", shape_block, 1, kLongest);
    fields.number("knee", knee, kTiny, 1 / kTiny);
    fields.number("distance_weight", distance_weight, 0, 1);
    fields.number("departure_weight", departure_weight, 0, 1);
    fields.number("clear", clear, 0);
    fields.number("smallest_step", smallest_step, kTiny, 1);
    fields.number("burn_in", burn_in, 0, 1 / kTiny);
  }
};

}  // namespace isogrove::series
