// Each dense kernel against the plain formula, and against the portable kernel bit for bit.
#include <algorithm>
#include <numeric>

#include "check.hpp"
#include "dense/kernel.hpp"
#include "tables.hpp"

namespace isogrove::test {
namespace {

using dense::Metric;
using dense::Range;
using Numbers = std::vector<double>;

dense::Matrix view(const Matrix& m) { return {m.cells.data(), m.rows, m.columns}; }

/// What `compute(kernel, rows, first, out)` writes, `width` numbers a row. It must not depend on
/// the kernel, the batch or the layout.
template <class Compute>
Numbers same_everywhere(const Matrix& rows, std::size_t width, const Compute& compute) {
  Numbers expected(rows.rows * width);
  compute(dense::kPortable, view(rows), 0, expected.data());
  Numbers turned(rows.cells.size());
  for (std::size_t i = 0; i < turned.size(); ++i) {
    turned[i] = rows.row(i % rows.rows)[i / rows.rows];
  }
  for (const platform::Isa isa : platform::usable_isas()) {
    const dense::Kernel& kernel = dense::kernel_for(isa);
    Numbers whole(expected.size());
    compute(kernel, {turned.data(), rows.rows, rows.columns, 1, rows.rows}, 0, whole.data());
    CHECK(whole == expected);
    Numbers parts(expected.size());
    compute(kernel, view(rows).slice(1, rows.rows - 1), 1, parts.data() + width);
    compute(kernel, view(rows).slice(0, 1), 0, parts.data());
    CHECK(parts == expected);
  }
  return expected;
}

struct Case {
  Metric metric;
  Matrix rows, queries;
  std::vector<Range> excluded;

  [[nodiscard]] double distance(std::size_t query, std::size_t row) const {
    double sum = 0;
    for (std::size_t j = 0; j < rows.columns; ++j) {
      const double offset = rows.row(row)[j] - queries.row(query)[j];
      sum += metric == Metric::euclidean ? offset * offset : std::abs(offset);
    }
    return metric == Metric::euclidean ? std::sqrt(sum) : sum;
  }
  [[nodiscard]] bool skips(std::size_t query, std::size_t row) const {
    return row >= excluded[query].first && row < excluded[query].last;
  }
};

/// Query 0 is a copy of a row, and the next two are far away. In turn the rows are plain, full of
/// ties, or dwarfed by an outlier.
std::vector<Case> cases(std::initializer_list<std::size_t> sizes = {1, 13, 70, 700}) {
  std::vector<Case> all;
  unsigned seed = 0;
  for (const Metric metric : {Metric::city_block, Metric::euclidean}) {
    for (const std::size_t n : sizes) {
      for (const std::size_t width : {1, 3, 8, 21}) {
        ++seed;
        Case c{metric, normal(n, width, seed), normal(23, width, seed + 100), {}};
        for (double& x : c.rows.cells) x = seed % 3 == 1 ? std::round(x) : x;
        if (seed % 3 == 2) c.rows.cells.back() = 3000;
        std::copy_n(c.rows.row(n / 2), width, c.queries.cells.begin());
        c.queries.cells[width] = -1e5;
        c.queries.cells[3 * width - 1] = 2000;
        for (std::uint32_t q = 0; q < c.queries.rows; ++q) c.excluded.push_back({q, q * q});
        all.push_back(c);
      }
    }
  }
  return all;
}

/// Checks `least` against the groups' minima of `distances`, and returns those distances.
template <class Make>
Numbers check_least(const Case& c, const Make& make) {
  const std::size_t n = c.rows.rows;
  Numbers distances = same_everywhere(
      c.queries, n, [&](const auto& kernel, const dense::Matrix& block, std::size_t, double* out) {
        make(kernel).distances(block, out);
      });
  for (const std::size_t count : {1, 3, 16}) {
    const Numbers least = same_everywhere(
        c.queries, count,
        [&](const auto& kernel, const dense::Matrix& block, std::size_t first, double* out) {
          make(kernel).least(block, count, out, count == 3 ? nullptr : &c.excluded[first]);
        });
    for (std::size_t q = 0; q < c.queries.rows; ++q) {
      Numbers minima(dense::kGroups, HUGE_VAL);
      for (std::size_t i = 0; i < n; ++i) {
        double& minimum = minima[i % dense::kGroups];
        if (count == 3 || !c.skips(q, i)) minimum = std::min(minimum, distances[q * n + i]);
      }
      std::sort(minima.begin(), minima.end());
      CHECK(std::equal(minima.data(), minima.data() + count, &least[q * count]));
    }
  }
  return distances;
}

TEST(dense_exact_rows_follow_the_formula) {
  for (const Case& c : cases()) {
    const Numbers distances = check_least(c, [&](const dense::Kernel& kernel) {
      Matrix stale = c.rows;
      stale.cells[0] = 99;
      dense::ExactRows rows(view(stale), c.metric, kernel);
      rows.replace(0, c.rows.row(0));
      return rows;
    });
    for (std::size_t i = 0; i < distances.size(); ++i) {
      CHECK(distances[i] == c.distance(i / c.rows.rows, i % c.rows.rows));
    }
  }
}

TEST(dense_rounded_rows_are_within_a_step_in_each_column) {
  for (const Case& c : cases()) {
    for (const double wanted : {0.0, 0.01}) {
      const auto make = [&](const dense::Kernel& kernel) {
        return dense::RoundedRows(view(c.rows), c.metric, wanted, kernel);
      };
      const Numbers distances = check_least(c, make);
      const double step = make(dense::kPortable).step();
      const auto width = static_cast<double>(c.rows.columns);
      const bool euclidean = c.metric == Metric::euclidean;
      CHECK(distances[c.rows.rows / 2] == 0);
      for (std::size_t i = 0; i < distances.size(); ++i) {
        const double exact = c.distance(i / c.rows.rows, i % c.rows.rows);
        const double error = step * (euclidean ? std::sqrt(width) : width) + 1e-12 * exact;
        const bool may_be_beyond = euclidean && exact > step * dense::kBall / 2;
        CHECK(distances[i] >= exact - error);
        CHECK(distances[i] <= exact * (may_be_beyond ? 1.04 : 1) + error);
      }
    }
  }
}

TEST(dense_mean_least_leaves_out_a_copy) {
  for (const Case& c : cases({70})) {
    if (c.metric != Metric::city_block) continue;
    const Numbers means = same_everywhere(
        c.queries, 1,
        [&](const auto& kernel, const dense::Matrix& block, std::size_t, double* out) {
          dense::RoundedRows(view(c.rows), c.metric, 0, kernel).mean_least(block, 1, out);
        });
    Numbers least(c.queries.rows * 16);
    dense::RoundedRows(view(c.rows), c.metric).least(view(c.queries), 16, least.data());
    for (std::size_t q = 0; q < c.queries.rows; ++q) {
      const double* own = &least[q * 16];
      const double mean = std::accumulate(own, own + 16, 0.0) / (own[0] == 0 ? 15 : 16);
      CHECK(std::abs(means[q] - mean) <= 1e-14 * mean);
    }
  }
}

TEST(dense_floats_give_what_the_same_doubles_do) {
  for (Case& c : cases({70})) {
    const std::vector<float> floats(c.queries.cells.begin(), c.queries.cells.end());
    c.queries.cells.assign(floats.begin(), floats.end());
    for (const platform::Isa isa : platform::usable_isas()) {
      Numbers distances(c.queries.rows * c.rows.rows);
      dense::ExactRows(view(c.rows), c.metric, dense::kernel_for(isa))
          .distances({floats.data(), c.queries.rows, c.queries.columns}, distances.data());
      for (std::size_t i = 0; i < distances.size(); ++i) {
        CHECK(distances[i] == c.distance(i / c.rows.rows, i % c.rows.rows));
      }
    }
  }
}

TEST(dense_search_finds_what_a_full_sort_does) {
  for (const Case& c : cases({1, 13, 70, 700, 2500})) {  // the last has a tree
    for (const std::size_t k : {1, 6, 100}) {
      const Numbers found = same_everywhere(
          c.queries, 2 * k,
          [&](const auto& kernel, const dense::Matrix& block, std::size_t first, double* out) {
            Numbers distances(block.rows * k);
            std::vector<std::int64_t> indices(distances.size());
            dense::NeighborSearch(view(c.rows), c.metric, kernel)
                .nearest(block, k, distances.data(), indices.data(), &c.excluded[first]);
            for (std::size_t i = 0; i < distances.size(); ++i) {
              *out++ = distances[i];
              *out++ = static_cast<double>(indices[i]);
            }
          });
      for (std::size_t q = 0; q < c.queries.rows; ++q) {
        std::vector<std::pair<double, double>> sorted(k, {HUGE_VAL, -1});
        for (std::size_t i = 0; i < c.rows.rows; ++i) {
          if (!c.skips(q, i)) sorted.emplace_back(c.distance(q, i), i);
        }
        std::sort(sorted.begin(), sorted.end());
        for (std::size_t rank = 0; rank < k; ++rank) {
          CHECK(sorted[rank] ==
                std::pair(found[2 * (q * k + rank)], found[2 * (q * k + rank) + 1]));
        }
      }
    }
  }
}

TEST(dense_search_survives_queries_that_are_not_finite) {
  const Matrix rows = normal(2000, 2, 1);
  const Numbers queries = {NAN, 0, HUGE_VAL, 1, 1e300, -1e300};
  for (const platform::Isa isa : platform::usable_isas()) {
    for (const std::size_t k : {1, 20}) {
      Numbers distances(3 * k);
      std::vector<std::int64_t> indices(3 * k);
      dense::NeighborSearch(view(rows), Metric::euclidean, dense::kernel_for(isa))
          .nearest({queries.data(), 3, 2}, k, distances.data(), indices.data());
      CHECK(distances == Numbers(3 * k, HUGE_VAL));
      CHECK(*std::min_element(indices.begin(), indices.end()) == 0);
    }
  }
  CHECK(throws<std::invalid_argument>(
      "finite", [&] { dense::NeighborSearch({queries.data(), 3, 2}, Metric::euclidean); }));
}

template <class T>
void check_affine(std::size_t inputs, std::size_t outputs, double tolerance) {
  Matrix weights = normal(inputs, outputs, 1);
  for (std::size_t i = 0; i < weights.cells.size(); ++i) {
    if (inputs == outputs && i / outputs < i % outputs) weights.cells[i] = 0;
  }
  const Matrix bias = normal(1, outputs, 2);
  const Matrix rows = normal(37, inputs, 3);
  const auto run = [&](auto method, std::size_t width) {
    return same_everywhere(
        rows, width, [&](const auto& kernel, const dense::Matrix& block, std::size_t, double* out) {
          std::vector<T> own(block.rows * width);
          (dense::Affine<T>(view(weights), bias.row(0), kernel).*method)(block, own.data());
          std::copy(own.begin(), own.end(), out);
        });
  };
  const Numbers mapped = run(&dense::Affine<T>::apply, outputs);
  const Numbers norms = run(&dense::Affine<T>::squared_norms, 1);
  for (std::size_t i = 0; i < rows.rows; ++i) {
    double square = 0;
    for (std::size_t k = 0; k < outputs; ++k) {
      double sum = bias.cells[k];
      for (std::size_t j = 0; j < inputs; ++j) sum += rows.row(i)[j] * weights.row(j)[k];
      CHECK(std::abs(mapped[i * outputs + k] - sum) <= tolerance);
      square += sum * sum;
    }
    CHECK(std::abs(norms[i] - square) <= tolerance * (1 + square));
  }
}

TEST(dense_affine_maps_follow_the_formula) {
  for (const std::size_t inputs : {1, 11, 70}) {
    for (const std::size_t outputs : {1, 11, 32, 70}) {
      check_affine<double>(inputs, outputs, 1e-13);
      check_affine<float>(inputs, outputs, 1e-4);
    }
  }
}

TEST(dense_kernel_sums_follow_the_formula_far_from_every_vector) {
  constexpr double kGamma = 0.3;
  for (const Case& c : cases()) {
    if (c.metric != Metric::euclidean) continue;
    const std::size_t n = c.rows.rows;
    Numbers weights(n);
    std::iota(weights.begin(), weights.end(), 1.0);
    const Numbers logs = same_everywhere(
        c.queries, 1,
        [&](const auto& kernel, const dense::Matrix& block, std::size_t, double* out) {
          dense::KernelSum(view(c.rows), weights.data(), kGamma, kernel).log_sums(block, out);
        });
    Numbers again(logs.size());
    Numbers shares(logs.size() * n);
    dense::KernelSum(view(c.rows), weights.data(), kGamma)
        .log_sums(view(c.queries), again.data(), shares.data());
    for (std::size_t i = 0; i < shares.size(); ++i) {
      const double distance = c.distance(i / n, i % n);
      const double share = weights[i % n] * std::exp(-kGamma * distance * distance - logs[i / n]);
      CHECK(std::abs(shares[i] - share) < 1e-5);
    }
  }
}

TEST(dense_blocks_cover_each_row_once_on_concurrent_threads) {
  for (const int threads : {1, 2, 0}) {
    std::vector<int> visits(10'007);
    dense::for_blocks(visits.size(), 1000, {threads, {}}, [&](std::size_t first, std::size_t n) {
      for (std::size_t i = first; i < first + n; ++i) ++visits.at(i);
    });
    CHECK(visits == std::vector<int>(visits.size(), 1));
  }
}

}  // namespace
}  // namespace isogrove::test
