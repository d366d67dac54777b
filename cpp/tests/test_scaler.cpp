#include <cmath>
#include <random>
#include <vector>

#include "check.hpp"
#include "isogrove/scaler.hpp"
#include "platform/isa.hpp"
#include "scale/kernel.hpp"

namespace isogrove::test {
namespace {

TEST(every_scaling_kernel_gives_the_portable_bits) {
  constexpr std::size_t kCells = 1003;
  std::mt19937_64 random(0);
  std::lognormal_distribution<double> size(0, 20);
  std::vector<double> x(kCells), knees(kCells), jumps(kCells), centres(kCells), units(kCells);
  for (std::size_t i = 0; i < kCells; ++i) {
    x[i] = i % 7 == 0 ? -size(random) : size(random);
    knees[i] = i % 3 == 0 ? 0 : size(random);
    jumps[i] = i % 5 == 0 ? 10 : 0;
    centres[i] = std::log(size(random));
    units[i] = 1 / (1 + static_cast<double>(i));
  }
  const std::vector<double> placeholders(kCells, x[4]);
  const scale::Lanes lanes{placeholders.data(), centres.data(), knees.data(),
                           centres.data(),      units.data(),   jumps.data()};
  const auto scaled = [&](const scale::Loops<double>& loops) {
    std::vector<double> z(kCells);
    CHECK(loops.to_doubles(lanes, x.data(), kCells, z.data()));
    return z;
  };
  for (const platform::Isa isa : platform::usable_isas()) {
    CHECK(scaled(scale::kernel_for(isa)) == scaled(scale::kPortable));
  }
}

TEST(a_scaler_lays_out_categories_gaps_and_padding) {
  Scales s;
  s.placeholder = {-9999, NAN};
  s.stand_in = {-8, 0};
  s.knee = s.jump = {0, 0};
  s.centre = {10, 0};
  s.scale = {2, 1};
  s.surprise = {-1, -1};
  s.unusual_fill = {50, 60};
  s.one_hots = {{1, {3, 7}, {1, 2, 3, 4, 5, 6}}};
  const Scaler scaler = Scaler::from_bytes(Scaler(s).to_bytes());
  const double rows[] = {14, 7, -9999, 3, NAN, 4};
  std::vector<float> z(12, -1);
  scaler.apply(Table::matrix(rows, 3, 2), 0, 3, z.data(), 4);
  CHECK(z == std::vector<float>{2, 3, 4, 0, -9, 1, 2, 0, 50, 5, 6, 0});
  CHECK(scaler.feature_of(2) == 1);
}

}  // namespace
}  // namespace isogrove::test
