#include <cmath>
#include <random>

#include "calibrate/sort.hpp"
#include "check.hpp"

namespace isogrove::test {
namespace {

TEST(scores_are_sorted_as_by_the_standard_library) {
  std::mt19937 random(0);
  std::uniform_real_distribution<double> uniform;
  for (const double spread : {0.0, 1e-12, 1e-5, 1.0, 700.0}) {
    for (const std::size_t count : {3, 600, 5000}) {
      std::vector<double> scores{HUGE_VAL, -0.0, 1e-320, 0, -2, -3};
      while (scores.size() < count) scores.push_back(std::exp(spread * (2 * uniform(random) - 1)));
      std::vector<double> expected = scores;
      std::sort(expected.begin(), expected.end());
      sort_scores(scores);
      CHECK(scores == expected);
    }
  }
}

}  // namespace
}  // namespace isogrove::test
