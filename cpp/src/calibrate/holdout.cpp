// Which rows a detector is tried on. A row whose copy stays in training is not held out at all.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "calibrate/sort.hpp"
#include "grow/random.hpp"
#include "isogrove/calibration.hpp"
#include "model/cells.hpp"

namespace isogrove {
namespace {

constexpr std::size_t kFolds = 5;
// Equal rows are copies if they are this many times as many as independent columns would give.
constexpr double kBeyondChance = 10;

// A row's hash is the sum of its cells'. A zero adds nothing, so sparse and dense tables agree.
std::uint64_t hash_of(std::size_t column, double value) {
  if (value == 0) return 0;
  std::uint64_t bits = 1;
  if (!std::isnan(value)) std::memcpy(&bits, &value, sizeof bits);
  return grow::Random(bits + column * 0xD6E8FEB86659FD93).bits();
}

// Calls `visit(position in rows, column, hash)` for each cell that is not zero.
template <class Visit>
void for_each_cell(const Table& table, const std::vector<std::size_t>& rows, const Visit& visit) {
  constexpr std::size_t kBlock = 128;  // rows that stay in the cache from column to column
  for (std::size_t first = 0; first < rows.size(); first += kBlock) {
    const std::size_t last = std::min(first + kBlock, rows.size());
    for (std::size_t i = first; table.sparse != nullptr && i < last; ++i) {
      for_each_entry(table, rows[i], [&](std::size_t column, double value) {
        if (value != 0) visit(i, column, hash_of(column, value));
      });
    }
    for (std::size_t column = 0; table.sparse == nullptr && column < table.columns; ++column) {
      const Strip strip = strip_of(table, column);
      with_type(strip.type, [&](auto zero) {
        for (std::size_t i = first; i < last; ++i) {
          const auto value =
              static_cast<double>(element<decltype(zero)>(strip.data, rows[i], strip.stride));
          if (value != 0) visit(i, column, hash_of(column, value));
        }
      });
    }
  }
}

// For each row, the position of the first that equals it.
std::vector<std::size_t> first_equals(const Table& table, const std::vector<std::size_t>& rows) {
  const std::size_t n = rows.size();
  std::vector<std::uint64_t> hashes(n);
  for_each_cell(table, rows,
                [&](std::size_t i, std::size_t, std::uint64_t hash) { hashes[i] += hash; });
  std::size_t slots = 2;
  while (slots < 2 * n) slots *= 2;
  std::vector<std::size_t> taken(slots, n);
  std::vector<std::size_t> firsts(n);
  for (std::size_t i = 0; i < n; ++i) {
    std::size_t slot = hashes[i] & (slots - 1);
    while (taken[slot] != n && hashes[taken[slot]] != hashes[i]) slot = (slot + 1) & (slots - 1);
    firsts[i] = taken[slot] = std::min(taken[slot], i);
  }
  return firsts;
}

// Whether a few columns already tell all the rows apart, which spares hashing a wide table.
bool differ_early(Table table, const std::vector<std::size_t>& rows) {
  constexpr std::size_t kFew = 4;
  if (table.sparse != nullptr || table.columns < 4 * kFew) return false;
  table.columns = kFew;
  const std::vector<std::size_t> firsts = first_equals(table, rows);
  return std::adjacent_find(firsts.begin(), firsts.end(), std::greater_equal<>()) == firsts.end();
}

// The logarithm of each candidate's chance, were the columns of `rows` independent.
std::vector<double> log_chances(const Table& table, const std::vector<std::size_t>& rows,
                                const std::vector<std::size_t>& candidates) {
  // Cells are counted by the low bits of their hashes. With this many counters, the few that
  // share one change no verdict.
  std::size_t slots = 1024;
  while (slots < std::min(2 * rows.size() * table.columns, std::size_t{1} << 20)) slots *= 2;
  std::vector<float> counts(slots);
  const auto n = static_cast<double>(rows.size());
  std::vector<double> zeros(table.columns, n);
  for_each_cell(table, rows, [&](std::size_t, std::size_t column, std::uint64_t hash) {
    ++counts[hash & (slots - 1)];
    --zeros[column];
  });
  for (double& count : zeros) count = std::log(std::max(count, 1.0) / n);
  std::vector<double> chances(candidates.size(), std::accumulate(zeros.begin(), zeros.end(), 0.0));
  for_each_cell(table, candidates, [&](std::size_t i, std::size_t column, std::uint64_t hash) {
    chances[i] += std::log(counts[hash & (slots - 1)] / n) - zeros[column];
  });
  return chances;
}

}  // namespace

std::vector<std::size_t> first_copies(const Table& table, const std::vector<std::size_t>& rows) {
  const std::size_t n = rows.size();
  std::vector<std::size_t> firsts(n);
  std::iota(firsts.begin(), firsts.end(), std::size_t{0});
  if (differ_early(table, rows)) return firsts;
  firsts = first_equals(table, rows);
  std::vector<std::size_t> sizes(n);
  for (const std::size_t first : firsts) ++sizes[first];
  std::size_t fewest = n;
  std::vector<std::size_t> repeated;  // but not common
  std::vector<std::size_t> candidates;
  for (std::size_t i = 0; i < n; ++i) {
    if (sizes[i] > 0) fewest = std::min(fewest, sizes[i]);
    if (sizes[i] > 1 && sizes[i] * sizes[i] <= n) {
      repeated.push_back(i);
      candidates.push_back(rows[i]);
    }
  }
  std::vector<bool> copied(n);
  const auto chances =
      repeated.empty() ? std::vector<double>() : log_chances(table, rows, candidates);
  for (std::size_t k = 0; k < repeated.size(); ++k) {
    const std::size_t size = sizes[repeated[k]];
    const double by_chance = static_cast<double>(n) * std::exp(chances[k]);
    // Where even the rarest row comes several times, the whole table was copied.
    copied[repeated[k]] = size == fewest || static_cast<double>(size) > kBeyondChance * by_chance;
  }
  for (std::size_t i = 0; i < n; ++i) firsts[i] = copied[firsts[i]] ? firsts[i] : i;
  return firsts;
}

std::vector<Fold> folds(const Table& table, const std::vector<std::size_t>& rows, std::size_t count,
                        std::uint64_t seed) {
  const std::size_t n = rows.size();
  const std::vector<std::size_t> firsts = first_copies(table, rows);
  std::vector<std::size_t> originals;
  for (std::size_t i = 0; i < n; ++i) {
    if (firsts[i] == i) originals.push_back(i);
  }
  const std::size_t distinct = originals.size();
  if (distinct < 3) return {};
  const std::size_t held = count >= n ? distinct : std::max<std::size_t>(count * distinct / n, 1);
  const std::size_t fold_count = std::min((kFolds * held + distinct - 1) / distinct, held);
  std::vector<std::size_t> fold_of(n, kFolds);
  grow::Random random = grow::stream(seed, 0, grow::kCalibration);
  for (std::size_t k = 0; k < held; ++k) {
    std::swap(originals[k], originals[k + random.below(distinct - k)]);
    fold_of[originals[k]] = k % fold_count;
  }
  std::vector<Fold> result(fold_count);
  for (std::size_t k = 0; k < fold_count; ++k) {
    for (std::size_t i = 0; i < n; ++i) {
      (fold_of[firsts[i]] == k ? result[k].held_out : result[k].training).push_back(rows[i]);
    }
  }
  return result;
}

std::vector<double> reconciled(const std::vector<double>& held_out,
                               const std::vector<double>& own) {
  const std::size_t n = own.size();
  std::vector<std::pair<double, double>> pairs(n);
  for (std::size_t i = 0; i < n; ++i) pairs[i] = {own[i], held_out.at(i)};
  sort_scores(pairs);
  std::vector<double> scores;
  for (std::size_t end = 1; end <= n; ++end) {
    if (end == n || pairs[end].first != pairs[end - 1].first) {
      scores.resize(end, pairs[(scores.size() + end) / 2].second);  // the median of the ties
    }
  }
  sort_scores(scores);
  for (std::size_t i = 0; i < n; ++i) scores[i] = std::max(scores[i], pairs[i].first);
  return scores;
}

std::vector<std::size_t> unseen_rows(const Table& table, std::vector<std::size_t> seen,
                                     std::size_t count, std::uint64_t seed) {
  std::sort(seen.begin(), seen.end());
  const std::size_t learned = seen.size();
  const std::size_t others = table.rows - learned;
  count = std::min(count, others);
  if (count == 0) return {};
  // One row from each of `count` equal stretches of the others, which keeps them in order.
  grow::Random random = grow::stream(seed, 0, grow::kCalibration);
  std::vector<std::size_t> rows = std::move(seen);
  rows.reserve(learned + count);
  for (std::size_t k = 0, passed = 0, end = 0; k < count; ++k) {
    const std::size_t start = std::exchange(end, (k + 1) * others / count);
    const std::size_t rank = start + random.below(end - start);
    while (passed < learned && rows[passed] <= rank + passed) ++passed;
    rows.push_back(rank + passed);
  }
  if (learned == 0) return rows;
  const std::vector<std::size_t> firsts = first_copies(table, rows);
  std::vector<std::size_t> unseen;
  for (std::size_t i = learned; i < rows.size(); ++i) {
    if (firsts[i] >= learned) unseen.push_back(rows[i]);
  }
  return unseen;
}

}  // namespace isogrove
