/* The stable C interface.
 *
 * An isogrove_forest holds an isolation forest, or an AutoDetector that Python saved. Every call
 * that takes one works on both, and "forest" below stands for either.
 *
 * A table is row-major, with one number for each of the forest's features; NaN is a missing value.
 * No exception crosses this interface. Any number of threads may use a const forest at once. */
#ifndef ISOGROVE_H
#define ISOGROVE_H

/* NOLINTBEGIN(modernize-*, performance-enum-size): this is C */
#include <stddef.h>
#include <stdint.h>

#include "isogrove/export.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct isogrove_forest isogrove_forest;

typedef enum isogrove_status {
  ISOGROVE_OK = 0,
  ISOGROVE_BAD_ARGUMENT = 1,
  ISOGROVE_BAD_MODEL = 2, /* only for Python, or truncated, damaged or from a newer release */
  ISOGROVE_FILE_ERROR = 3,
  ISOGROVE_NO_MEMORY = 4,
  ISOGROVE_FAILED = 5
} isogrove_status;

/* Start from ISOGROVE_DEFAULT_OPTIONS. Later releases only add fields at the end. */
typedef struct isogrove_options {
  size_t size; /* sizeof(isogrove_options) */
  size_t trees;
  size_t sample_size;
  size_t max_depth;    /* 0: log2 of the sample size, rounded up */
  size_t max_features; /* 0: all */
  uint64_t seed;
  double false_alarm_rate; /* the share of normal rows to flag; 0 leaves the threshold at 0.5 */
  const double* weights;   /* one for each row, or NULL */
  int threads;             /* 0: all that the process is allowed */
  int bootstrap;
  int oblique;
  int leaf_adjustment;
  int range_guard;
  size_t novelty; /* not 0: every training row counts as normal when the threshold is set */
} isogrove_options;

#define ISOGROVE_DEFAULT_OPTIONS \
  {sizeof(isogrove_options), 100, 256, 0, 0, 0, 0.01, NULL, 0, 0, 0, 1, 1, 0}

/* What went wrong in this thread's latest call that failed. */
ISOGROVE_API const char* isogrove_last_error(void);

/* "avx512", "avx2", "neon" or "portable"; NULL if ISOGROVE_KERNEL names one that is not here. */
ISOGROVE_API const char* isogrove_kernel(void);

/* These set `*forest`, to NULL on failure. `options` may be NULL. */
ISOGROVE_API isogrove_status isogrove_fit(const double* table, size_t rows, size_t columns,
                                          const isogrove_options* options,
                                          isogrove_forest** forest);
ISOGROVE_API isogrove_status isogrove_fit_float(const float* table, size_t rows, size_t columns,
                                                const isogrove_options* options,
                                                isogrove_forest** forest);
ISOGROVE_API isogrove_status isogrove_load(const char* path, isogrove_forest** forest);
ISOGROVE_API isogrove_status isogrove_load_memory(const void* bytes, size_t size,
                                                  isogrove_forest** forest);
ISOGROVE_API void isogrove_free(isogrove_forest* forest);

/* Replaces the file atomically. Paths are UTF-8. */
ISOGROVE_API isogrove_status isogrove_save(const isogrove_forest* forest, const char* path);

/* Sets `*size` to the bytes needed and, unless `buffer` is NULL, writes them there. */
ISOGROVE_API isogrove_status isogrove_save_memory(const isogrove_forest* forest, void* buffer,
                                                  size_t capacity, size_t* size);

/* Writes a score for each row; higher is stranger. An isolation forest's are in (0, 1]. An
 * AutoDetector's run from 0 up, and it refuses an infinite cell. `threads` is as in the options. */
ISOGROVE_API isogrove_status isogrove_score(const isogrove_forest* forest, const double* table,
                                            size_t rows, size_t columns, int threads,
                                            double* scores);
ISOGROVE_API isogrove_status isogrove_score_float(const isogrove_forest* forest, const float* table,
                                                  size_t rows, size_t columns, int threads,
                                                  double* scores);

/* Takes no lock, and allocates only if the trees compare over 4,096 columns and projections, or
 * an AutoDetector's row has over 512 columns, counting those of its categories. */
ISOGROVE_API isogrove_status isogrove_score_row(const isogrove_forest* forest, const double* row,
                                                size_t columns, double* score);

/* Writes rows x columns contributions; the larger, the more to blame. */
ISOGROVE_API isogrove_status isogrove_explain(const isogrove_forest* forest, const double* table,
                                              size_t rows, size_t columns, int threads,
                                              double* blame);

/* A score strictly above the threshold is an anomaly. NaN for a NULL forest. */
ISOGROVE_API double isogrove_threshold(const isogrove_forest* forest);
ISOGROVE_API isogrove_status isogrove_set_threshold(isogrove_forest* forest, double threshold);

/* 0 for a NULL forest. */
ISOGROVE_API size_t isogrove_n_features(const isogrove_forest* forest);

/* UTF-8 that lives as long as the forest. NULL past the last feature, and for a forest that was
 * fitted on bare numbers. docs/embedding.md lists the kinds. */
ISOGROVE_API const char* isogrove_feature_name(const isogrove_forest* forest, size_t feature);
ISOGROVE_API const char* isogrove_feature_kind(const isogrove_forest* forest, size_t feature);
ISOGROVE_API const char* isogrove_feature_zone(const isogrove_forest* forest, size_t feature);

/* The number that stands for a time in a feature of kind "date", "hour" or "weekday". `seconds`
 * counts from 1970 on the clocks of the feature's zone, and is NaN for a missing cell. If the zone
 * is "counter", the column is a number that only counts up, and `seconds` is the cell itself. */
ISOGROVE_API isogrove_status isogrove_time(const isogrove_forest* forest, size_t feature,
                                           double seconds, double* value);

/* The number that stands for `text`, seen in training or not, in a feature of kind "category".
 * A missing cell is "". */
ISOGROVE_API isogrove_status isogrove_category(const isogrove_forest* forest, size_t feature,
                                               const char* text, double* value);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, performance-enum-size) */
#endif
