#include <atomic>
#include <cstdlib>
#include <cstring>
#include <new>

#include "check.hpp"
#include "exercise_auto.hpp"
#include "isogrove/isogrove.h"
#include "tables.hpp"

namespace isogrove::test {
namespace {

std::atomic<std::size_t> allocations{0};

using Handle = std::unique_ptr<isogrove_forest, decltype(&isogrove_free)>;

Handle fitted(const Matrix& matrix) {
  isogrove_forest* forest = nullptr;
  CHECK(isogrove_fit(matrix.row(0), matrix.rows, matrix.columns, nullptr, &forest) == ISOGROVE_OK);
  return {forest, isogrove_free};
}

bool fails(isogrove_status found, isogrove_status status, const char* words) {
  return found == status && std::strstr(isogrove_last_error(), words) != nullptr;
}

TEST(c_scores_one_row_like_cpp_and_without_allocating) {
  const Matrix matrix = awkward(500, 30, 0);
  const auto expected = scores_of(Forest::fit(matrix.table()), matrix.table());
  const Handle forest = fitted(matrix);
  const std::size_t before = allocations;
  CHECK(before > 0);
  for (std::size_t i = 0; i < matrix.rows; ++i) {
    double score = 0;
    CHECK(isogrove_score_row(forest.get(), matrix.row(i), 30, &score) == ISOGROVE_OK);
    CHECK(score == expected[i]);
  }
  CHECK(allocations == before);
}

TEST(c_saves_to_memory_and_loads_from_it) {
  const Handle forest = fitted(normal(500, 3, 0));
  CHECK(isogrove_set_threshold(forest.get(), 0.625) == ISOGROVE_OK);
  std::size_t size = 0;
  CHECK(isogrove_save_memory(forest.get(), nullptr, 0, &size) == ISOGROVE_OK);
  std::string bytes(size, '\0');
  CHECK(fails(isogrove_save_memory(forest.get(), bytes.data(), 9, &size), ISOGROVE_BAD_ARGUMENT,
              "holds 9 bytes"));
  CHECK(isogrove_save_memory(forest.get(), bytes.data(), size, &size) == ISOGROVE_OK);
  isogrove_forest* copy = nullptr;
  CHECK(isogrove_load_memory(bytes.data(), size, &copy) == ISOGROVE_OK);
  const Handle owner(copy, isogrove_free);
  CHECK(isogrove_threshold(copy) == 0.625 && isogrove_n_features(copy) == 3);
  CHECK(
      fails(isogrove_load_memory(bytes.data(), size - 1, &copy), ISOGROVE_BAD_MODEL, "truncated"));
  CHECK(copy == nullptr);
}

TEST(c_scores_an_auto_detectors_row_without_allocating_and_saves_it) {
  for (const Sections& model : seed_auto_models()) {
    std::string bytes = pack(model);
    isogrove_forest* handle = nullptr;
    CHECK(isogrove_load_memory(bytes.data(), bytes.size(), &handle) == ISOGROVE_OK);
    const Handle owner(handle, isogrove_free);
    const Matrix matrix = finite_awkward(100, isogrove_n_features(handle));
    std::vector<double> expected(matrix.rows);
    AutoDetector::from_sections(model).score(matrix.table(), expected.data());
    const std::size_t before = allocations;
    double score = 0;
    for (std::size_t i = 0; i < matrix.rows; ++i) {
      CHECK(isogrove_score_row(handle, matrix.row(i), 3, &score) == ISOGROVE_OK);
      CHECK(score == expected[i]);
    }
    CHECK(allocations == before);

    const double infinite[] = {0, HUGE_VAL, 0};
    CHECK(fails(isogrove_score_row(handle, infinite, 3, &score), ISOGROVE_BAD_ARGUMENT,
                "feature 1 of row 0 is infinite"));
    CHECK(isogrove_set_threshold(handle, 7) == ISOGROVE_OK && isogrove_threshold(handle) == 7);
    std::size_t size = 0;
    CHECK(isogrove_save_memory(handle, bytes.data(), bytes.size(), &size) == ISOGROVE_OK);
    CHECK(AutoDetector::from_sections(unpack(bytes)).threshold == 7);
  }
}

TEST(c_turns_each_mistake_into_a_status_and_a_message) {
  const Matrix matrix = normal(50, 3, 0);
  const Handle forest = fitted(matrix);
  const double* row = matrix.row(0);
  double out[3];
  isogrove_forest* none = nullptr;
  isogrove_options options{};
  constexpr isogrove_status kBad = ISOGROVE_BAD_ARGUMENT;
  CHECK(fails(isogrove_fit(row, 0, 3, nullptr, &none), kBad, "no rows"));
  CHECK(fails(isogrove_fit(nullptr, 5, 3, nullptr, &none), kBad, "null"));
  CHECK(fails(isogrove_fit(row, 5, 3, &options, &none), kBad, "ISOGROVE_DEFAULT_OPTIONS"));
  CHECK(fails(isogrove_score_row(nullptr, row, 3, out), kBad, "forest is NULL"));
  CHECK(fails(isogrove_score_row(forest.get(), nullptr, 3, out), kBad, "null"));
  CHECK(fails(isogrove_score_row(forest.get(), row, 2, out), kBad, "2 columns"));
  CHECK(fails(isogrove_explain(forest.get(), row, 1, 3, 0, nullptr), kBad, "blame is NULL"));
  CHECK(fails(isogrove_set_threshold(forest.get(), NAN), kBad, "finite"));
  CHECK(fails(isogrove_category(forest.get(), 0, "red", out), kBad, "no named feature"));
  CHECK(fails(isogrove_load("no/such.isogrove", &none), ISOGROVE_FILE_ERROR, "no/such.isogrove"));
  CHECK(
      fails(isogrove_save(forest.get(), "no/such.isogrove"), ISOGROVE_FILE_ERROR, "cannot write"));
}

}  // namespace
}  // namespace isogrove::test

// Counts allocations. ThreadSanitizer's runtime defines these itself.
#ifndef ISOGROVE_KEEP_NEW
[[gnu::noinline]] void* operator new(std::size_t size) {
  ++isogrove::test::allocations;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept {
  std::free(memory);
}
#endif
