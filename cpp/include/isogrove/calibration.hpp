// Thresholds, for every detector: which rows to hold out, and the cut that their scores give.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "isogrove/export.h"
#include "isogrove/table.hpp"

namespace isogrove {

/// What a threshold is asked to do.
struct Alarms {
  double rate = 0.01;    ///< the share of new, normal rows to flag
  bool novelty = false;  ///< whether every training row counts as normal
};

enum class ScoreScale : std::uint8_t {
  distance,   ///< from 0 up
  isolation,  ///< a forest's, in (0, 1]
};

/// The threshold for a detector that gives these scores to rows that it has not learned from.
/// Scores that stand apart from the rest, up to a fifth, lie above it and do not move it.
ISOGROVE_API double threshold_for(std::vector<double> scores, const Alarms& alarms,
                                  ScoreScale scale);

/// How many scores fix a false-alarm rate: 200 above the threshold give it to about 7%.
ISOGROVE_API std::size_t calibration_size(double rate);

/// For each of `rows`, the position in `rows` of its first copy, which may be itself. Equal rows
/// are not copies if they are common or equal by chance, for new rows will equal them as well.
ISOGROVE_API std::vector<std::size_t> first_copies(const Table& table,
                                                   const std::vector<std::size_t>& rows);

struct Fold {
  std::vector<std::size_t> training;
  std::vector<std::size_t> held_out;
};

/// Up to five folds, which hold out all of `rows` or about `count` of them, at random. A row's
/// copies are held out with it. There are no folds if there is nothing to learn from.
ISOGROVE_API std::vector<Fold> folds(const Table& table, const std::vector<std::size_t>& rows,
                                     std::size_t count, std::uint64_t seed);

/// Joins the scores that rows got when `held_out` with their `own`, from the model of all rows.
/// Rows that tie there are made to tie here, and no quantile is left below that of the own scores.
ISOGROVE_API std::vector<double> reconciled(const std::vector<double>& held_out,
                                            const std::vector<double>& own);

/// About `count` random rows that are not among `seen`, and are no copies of those.
ISOGROVE_API std::vector<std::size_t> unseen_rows(const Table& table, std::vector<std::size_t> seen,
                                                  std::size_t count, std::uint64_t seed);

}  // namespace isogrove
