// Casts, calls and translates errors.
#include <cmath>
#include <cstdio>
#include <cstring>
#include <new>
#include <variant>

#include "isogrove/auto_detector.hpp"
#include "isogrove/forest.hpp"
#include "isogrove/isogrove.h"

using isogrove::AutoDetector;
using isogrove::Forest;
using isogrove::Table;

// The handle of either detector. Their classes have the same members.
struct isogrove_forest {
  explicit isogrove_forest(Forest forest) : detector(std::move(forest)) {
    std::get<Forest>(detector).prepare();
  }
  explicit isogrove_forest(AutoDetector automatic) : detector(std::move(automatic)) {}

  std::variant<Forest, AutoDetector> detector;
};

namespace {

thread_local char last_error[512];

isogrove_status failure(isogrove_status status, const char* message) noexcept {
  static_cast<void>(std::snprintf(last_error, sizeof last_error, "%s", message));
  return status;
}

template <class Call>
isogrove_status guarded(const Call& call) noexcept {
  try {
    call();
    return ISOGROVE_OK;
  } catch (const std::invalid_argument& error) {
    return failure(ISOGROVE_BAD_ARGUMENT, error.what());
  } catch (const isogrove::ModelFileError& error) {
    return failure(ISOGROVE_BAD_MODEL, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    return failure(ISOGROVE_FILE_ERROR, error.what());
  } catch (const std::bad_alloc&) {
    return failure(ISOGROVE_NO_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return failure(ISOGROVE_FAILED, error.what());
  } catch (...) {
    return failure(ISOGROVE_FAILED, "an unknown error");
  }
}

template <class T>
T* given(T* pointer, const char* name) {
  if (pointer == nullptr) throw std::invalid_argument(std::string(name) + " is NULL");
  return pointer;
}

template <class Handle, class Call>
decltype(auto) with_detector(Handle* forest, const Call& call) {
  auto& either = given(forest, "forest")->detector;
  if (auto* trees = std::get_if<Forest>(&either)) return call(*trees);
  return call(*std::get_if<AutoDetector>(&either));
}

isogrove_forest loaded(std::string_view bytes) {
  isogrove::Sections sections = isogrove::unpack(bytes);
  if (sections.count("auto") != 0)
    return isogrove_forest(AutoDetector::from_sections(std::move(sections)));
  return isogrove_forest(Forest::from_sections(std::move(sections)));
}

std::string packed(const isogrove_forest* forest) {
  return isogrove::pack(with_detector(forest, [](auto& detector) { return detector.sections(); }));
}

template <class Make>
isogrove_status create(isogrove_forest** forest, const Make& make) noexcept {
  return guarded([&] {
    *given(forest, "forest") = nullptr;
    *forest = new isogrove_forest(make());
  });
}

isogrove_status fit(const Table& table, const isogrove_options* asked, isogrove_forest** forest) {
  return create(forest, [&] {
    isogrove_options from = ISOGROVE_DEFAULT_OPTIONS;
    if (asked != nullptr) {
      // A program that was built with a shorter struct gets the defaults for the rest.
      if (asked->size < offsetof(isogrove_options, novelty) || asked->size > sizeof from) {
        throw std::invalid_argument("options must start from ISOGROVE_DEFAULT_OPTIONS");
      }
      std::memcpy(&from, asked, asked->size);
    }
    isogrove::Options options;
    options.trees = from.trees;
    options.sample_size = from.sample_size;
    options.max_depth = from.max_depth;
    options.max_features = from.max_features;
    options.seed = from.seed;
    options.weights = from.weights;
    options.bootstrap = from.bootstrap != 0;
    options.oblique = from.oblique != 0;
    options.leaf_adjustment = from.leaf_adjustment != 0;
    options.range_guard = from.range_guard != 0;
    options.novelty = from.novelty != 0;
    const isogrove::Run run{from.threads, {}};
    Forest fitted = Forest::fit(table, options, run);
    if (from.false_alarm_rate != 0) fitted.calibrate(table, options, from.false_alarm_rate, run);
    return fitted;
  });
}

isogrove_status score(const isogrove_forest* forest, const Table& table, int threads,
                      double* scores) {
  return guarded([&] {
    with_detector(forest, [&](auto& detector) {
      detector.score(table, table.rows > 0 ? given(scores, "scores") : scores, {threads, {}});
    });
  });
}

const isogrove::Feature* feature_at(const isogrove_forest* forest, size_t feature) {
  if (forest == nullptr) return nullptr;
  return with_detector(forest, [&](auto& detector) {
    return feature < detector.features.size() ? &detector.features[feature] : nullptr;
  });
}

const isogrove::Feature& described(const isogrove_forest* forest, size_t feature) {
  const isogrove::Feature* found = feature_at(given(forest, "forest"), feature);
  if (found == nullptr)
    throw std::invalid_argument("the model has no named feature " + std::to_string(feature));
  return *found;
}

}  // namespace

const char* isogrove_last_error() { return last_error; }

const char* isogrove_kernel() {
  const char* name = nullptr;
  guarded([&] { name = isogrove::kernel(); });
  return name;
}

isogrove_status isogrove_fit(const double* table, size_t rows, size_t columns,
                             const isogrove_options* options, isogrove_forest** forest) {
  return fit(Table::matrix(table, rows, columns), options, forest);
}

isogrove_status isogrove_fit_float(const float* table, size_t rows, size_t columns,
                                   const isogrove_options* options, isogrove_forest** forest) {
  return fit(Table::matrix(table, rows, columns), options, forest);
}

isogrove_status isogrove_load(const char* path, isogrove_forest** forest) {
  return create(forest, [&] {
    return loaded(isogrove::read_file(std::filesystem::u8path(given(path, "path"))));
  });
}

isogrove_status isogrove_load_memory(const void* bytes, size_t size, isogrove_forest** forest) {
  return create(forest,
                [&] { return loaded({static_cast<const char*>(given(bytes, "bytes")), size}); });
}

void isogrove_free(isogrove_forest* forest) { delete forest; }

isogrove_status isogrove_save(const isogrove_forest* forest, const char* path) {
  return guarded(
      [&] { isogrove::write_file(std::filesystem::u8path(given(path, "path")), packed(forest)); });
}

isogrove_status isogrove_save_memory(const isogrove_forest* forest, void* buffer, size_t capacity,
                                     size_t* size) {
  return guarded([&] {
    const std::string bytes = packed(forest);
    *given(size, "size") = bytes.size();
    if (buffer == nullptr) return;
    if (capacity < bytes.size()) {
      throw std::invalid_argument("the buffer holds " + std::to_string(capacity) +
                                  " bytes, and the model needs " + std::to_string(bytes.size()));
    }
    bytes.copy(static_cast<char*>(buffer), bytes.size());
  });
}

isogrove_status isogrove_score(const isogrove_forest* forest, const double* table, size_t rows,
                               size_t columns, int threads, double* scores) {
  return score(forest, Table::matrix(table, rows, columns), threads, scores);
}

isogrove_status isogrove_score_float(const isogrove_forest* forest, const float* table, size_t rows,
                                     size_t columns, int threads, double* scores) {
  return score(forest, Table::matrix(table, rows, columns), threads, scores);
}

isogrove_status isogrove_score_row(const isogrove_forest* forest, const double* row, size_t columns,
                                   double* score) {
  return isogrove_score(forest, row, 1, columns, 1, score);
}

isogrove_status isogrove_explain(const isogrove_forest* forest, const double* table, size_t rows,
                                 size_t columns, int threads, double* blame) {
  return guarded([&] {
    with_detector(forest, [&](auto& detector) {
      detector.explain(Table::matrix(table, rows, columns),
                       rows > 0 ? given(blame, "blame") : blame, {threads, {}});
    });
  });
}

double isogrove_threshold(const isogrove_forest* forest) {
  if (forest == nullptr) return std::nan("");
  return with_detector(forest, [](auto& detector) { return detector.threshold; });
}

isogrove_status isogrove_set_threshold(isogrove_forest* forest, double threshold) {
  return guarded([&] {
    if (!std::isfinite(threshold)) throw std::invalid_argument("the threshold must be finite");
    with_detector(forest, [&](auto& detector) { detector.threshold = threshold; });
  });
}

size_t isogrove_n_features(const isogrove_forest* forest) {
  if (forest == nullptr) return 0;
  return with_detector(forest, [](auto& detector) { return detector.n_features(); });
}

const char* isogrove_feature_name(const isogrove_forest* forest, size_t feature) {
  const isogrove::Feature* found = feature_at(forest, feature);
  return found != nullptr ? found->name.c_str() : nullptr;
}

const char* isogrove_feature_kind(const isogrove_forest* forest, size_t feature) {
  const isogrove::Feature* found = feature_at(forest, feature);
  return found != nullptr ? found->kind.c_str() : nullptr;
}

const char* isogrove_feature_zone(const isogrove_forest* forest, size_t feature) {
  const isogrove::Feature* found = feature_at(forest, feature);
  return found != nullptr ? found->zone.c_str() : nullptr;
}

isogrove_status isogrove_category(const isogrove_forest* forest, size_t feature, const char* text,
                                  double* value) {
  return guarded(
      [&] { *given(value, "value") = described(forest, feature).category(given(text, "text")); });
}

isogrove_status isogrove_time(const isogrove_forest* forest, size_t feature, double seconds,
                              double* value) {
  return guarded([&] { *given(value, "value") = described(forest, feature).time(seconds); });
}
