// The settings of a fit, and of any call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace isogrove {

struct Options {
  std::size_t trees = 100;
  std::size_t sample_size = 256;  ///< cut down to the number of rows
  std::size_t max_depth = 0;      ///< 0: log2 of the sample size, rounded up
  std::size_t max_features = 0;   ///< the features that one tree may use; 0: all
  std::uint64_t seed = 0;
  std::uint64_t first_tree = 0;  ///< a tree's random stream comes from the seed and its number
  bool bootstrap = false;
  bool oblique = false;
  bool leaf_adjustment = true;
  bool range_guard = true;
  /// One for each row, or null. Whole numbers count as repeats, so 0 removes a row.
  const double* weights = nullptr;
  bool novelty = false;  ///< for the threshold: whether every training row counts as normal
};

struct Run {
  /// At most this many threads; 0 is all that the process is allowed, -2 all but one.
  int threads = 0;
  /// Called on the calling thread about ten times a second. It stops the call by throwing.
  std::function<void()> poll;
};

}  // namespace isogrove
