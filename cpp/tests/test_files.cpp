#include <cstring>

#include "check.hpp"
#include "exercise.hpp"
#include "exercise_auto.hpp"
#include "io/header.hpp"

namespace isogrove::test {
namespace {

bool refused(const char* words, const std::string& bytes) {
  return throws<ModelFileError>(words, [&] { Forest::from_sections(unpack(bytes)); });
}

TEST(the_checksum_is_crc32) { CHECK(io::checksum("123456789") == 0xCBF43926); }

TEST(a_saved_forest_comes_back_whole) {
  const auto path = std::filesystem::temp_directory_path() /
                    ("isogrove-test-" + std::to_string(std::random_device()()));
  for (const Sections& sections : seed_models()) {
    Forest::from_sections(sections).save(path);
    CHECK(Forest::load(path).sections() == sections);
  }
  std::filesystem::remove(path);
  CHECK(throws<std::filesystem::filesystem_error>("isogrove-test", [&] { Forest::load(path); }));
}

TEST(every_truncation_and_flipped_byte_is_refused) {
  const std::string whole = pack(seed_models()[0]);
  for (std::size_t i = 1; i < whole.size(); ++i) {
    CHECK(refused("truncated", whole.substr(0, i)));
    std::string flipped = whole;
    flipped[i] ^= 0x10;
    CHECK(refused("model", flipped));
  }
  CHECK(refused("empty", ""));
  CHECK(refused("other bytes follow", whole + "x"));
  CHECK(refused("upgrade isogrove", std::string(whole).replace(8, 1, 1, '\2')));
}

constexpr std::uint32_t kWords[] = {0,          1,          2,          0x7F800000, 0xFF800000,
                                    0x7FC00000, 0x7F7FFFFF, 0x80000000, 0x00800000, 0xFFFFFFFF};

TEST(damage_behind_a_good_checksum_is_refused_or_scores_soundly) {
  std::mt19937 random(0);
  int loaded = 0;
  int tried = 0;
  for (Sections& model : seed_models()) {
    for (int trial = 0; trial < 250; ++trial, ++tried) {
      std::string forest = model["forest"];
      // After the first 18 bytes, fields are four bytes apart.
      const std::size_t at =
          2 + 4 * (random() % (std::min<std::size_t>(forest.size(), 999) / 4 - 1));
      std::memcpy(&forest[at], &kWords[random() % std::size(kWords)], 4);
      loaded += exercise(forest, model["features"]) ? 1 : 0;
    }
  }
  CHECK(loaded > tried / 10 && loaded < tried * 9 / 10);
}

TEST(a_damaged_auto_detector_is_refused_or_scores_soundly) {
  std::mt19937 random(0);
  int loaded = 0;
  int tried = 0;
  for (const Sections& model : seed_auto_models()) {
    CHECK(exercise_auto(model));
    for (int trial = 0; trial < 400; ++trial, ++tried) {
      Sections damaged = model;
      std::string& bytes = damaged[trial % 2 == 0 ? "auto" : "scaler"];
      std::memcpy(&bytes[random() % (bytes.size() - 3)], &kWords[random() % std::size(kWords)], 4);
      loaded += exercise_auto(damaged) ? 1 : 0;
    }
  }
  CHECK(loaded > tried / 10 && loaded < tried * 9 / 10);
}

TEST(each_class_names_the_one_that_loads_the_others_file) {
  CHECK(refused("isogrove::AutoDetector::load", pack(seed_auto_models()[0])));
  CHECK(throws<ModelFileError>("isogrove::Forest::load",
                               [] { AutoDetector::from_sections(seed_models()[0]); }));
}

}  // namespace
}  // namespace isogrove::test
