/* Scores rows with a forest or an AutoDetector that Python saved:  score MODEL < rows.csv
 * Each line holds one cell for each feature, with no quoting; dates are seconds since 1970. */
#include <isogrove/isogrove.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(isogrove_status status) {
  if (status == ISOGROVE_OK) return;
  fprintf(stderr, "%s\n", isogrove_last_error());
  exit(1);
}

static double to_number(const isogrove_forest* forest, size_t feature, const char* cell) {
  const char* kind = isogrove_feature_kind(forest, feature);
  double value = *cell != '\0' ? strtod(cell, NULL) : NAN;
  if (kind == NULL || strcmp(kind, "number") == 0) return value;
  check(strcmp(kind, "category") == 0 ? isogrove_category(forest, feature, cell, &value)
                                      : isogrove_time(forest, feature, value, &value));
  return value;
}

int main(int argc, char** argv) {
  isogrove_forest* forest = NULL;
  check(isogrove_load(argc == 2 ? argv[1] : NULL, &forest));
  const size_t width = isogrove_n_features(forest);
  double* row = calloc(width, sizeof *row);
  static char line[1 << 16];
  while (row != NULL && fgets(line, sizeof line, stdin) != NULL) {
    char* cell = line;
    for (size_t j = 0; j < width; ++j) {
      char* end = cell + strcspn(cell, ",\n");
      char* next = *end == ',' ? end + 1 : end;
      *end = '\0';
      row[j] = to_number(forest, j, cell);
      cell = next;
    }
    double score = 0;
    check(isogrove_score_row(forest, row, width, &score));
    printf("%.17g %d\n", score, score > isogrove_threshold(forest));
  }
  free(row);
  isogrove_free(forest);
  return 0;
}
