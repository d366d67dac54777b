#include "grow/survey.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>

#include "grow/kernel.hpp"
#include "model/cells.hpp"
#include "model/staging.hpp"
#include "platform/threads.hpp"

namespace isogrove::grow {

void Extent::add(double x) {
  if (std::isfinite(x)) {
    low = least(x, low);
    high = greatest(x, high);
  } else {
    (std::isnan(x) ? missing : x < 0 ? minus_infinity : plus_infinity) = true;
  }
}

void Extent::add(const Extent& other) {
  low = least(other.low, low);
  high = greatest(other.high, high);
  missing = missing || other.missing;
  minus_infinity = minus_infinity || other.minus_infinity;
  plus_infinity = plus_infinity || other.plus_infinity;
}

bool Extent::varies() const {
  return low < high ||
         int{low == high} + int{missing} + int{minus_infinity} + int{plus_infinity} > 1;
}

namespace {

constexpr std::size_t kChunk = 256;
constexpr std::size_t kFirstRound = 2048;

// Minima and maxima of N interleaved parts of a column, kept in vector registers.
// `poison` is NaN once a value was not finite, and then the cells are read again one by one.
template <class T, std::size_t N>
struct Lanes {
  T low[N];
  T high[N];
  T poison[N];

  Lanes() {
    std::fill_n(low, N, std::numeric_limits<T>::max());
    std::fill_n(high, N, std::numeric_limits<T>::lowest());
    std::fill_n(poison, N, T{});
  }

  template <class Read>
  void add(const Read& read) {
#pragma omp simd
    for (std::size_t k = 0; k < N; ++k) {
      const T x = read(k);
      low[k] = least(low[k], x);
      high[k] = greatest(high[k], x);
      poison[k] += x * T{};
    }
  }

  bool finish(std::size_t k, Extent& extent) const {
    if (poison[k] != 0) return false;
    extent.add(Extent{static_cast<double>(low[k]), static_cast<double>(high[k])});
    return true;
  }
};

void add_cells(const Strip& strip, const std::size_t* rows, std::size_t count, Extent& extent) {
  for (std::size_t i = 0; i < count; ++i) extent.add(cell(strip, rows[i]));
}

void add_column(const Strip& strip, const std::size_t* rows, std::size_t count, Extent& extent) {
  with_type(strip.type, [&](auto zero) {
    using T = decltype(zero);
    Lanes<T, 4> lanes;
    std::size_t done = 0;
    for (; done + 4 <= count; done += 4) {
      lanes.add(
          [&](std::size_t k) { return element<T>(strip.data, rows[done + k], strip.stride); });
    }
    for (std::size_t k = 0; k < 4 && done > 0; ++k) {
      if (!lanes.finish(k, extent)) done = 0;
    }
    add_cells(strip, rows + done, count - done, extent);
  });
}

using Open = std::vector<std::uint32_t>;  // the columns that are still being read

template <class T>
void add_rows(Widen<T> widen, const Table& table, const Open& open, const std::size_t* rows,
              std::size_t count, Extent* extents) {
  std::vector<T> low(table.columns, std::numeric_limits<T>::max());
  std::vector<T> high(table.columns, std::numeric_limits<T>::lowest());
  std::vector<T> poison(table.columns);
  widen(table, rows, count, {low.data(), high.data(), poison.data()});
  for (const std::uint32_t j : open) {
    if (poison[j] == 0) {
      extents[j].add(Extent{low[j], high[j]});
    } else {
      add_cells(strip_of(table, j), rows, count, extents[j]);
    }
  }
}

void add_dense(const Table& table, const Open& open, const std::size_t* rows, std::size_t count,
               Extent* extents) {
  // One open column in sixteen already brings most of a row's cache lines in.
  const bool whole = open.size() >= 4 && 16 * open.size() > table.columns;
  if (whole && has_rows_of<float>(table)) {
    add_rows(active_kernel().widen_floats, table, open, rows, count, extents);
  } else if (whole && has_rows_of<double>(table)) {
    add_rows(active_kernel().widen_doubles, table, open, rows, count, extents);
  } else {
    for (const std::uint32_t j : open) add_column(strip_of(table, j), rows, count, extents[j]);
  }
}

// One thread's findings.
class Surveyor {
 public:
  Surveyor(const Table& table, const Open& open)
      : table_(table),
        open_(open),
        extents_(table.columns),
        entries_(table.sparse != nullptr ? table.columns : 0) {}

  void add(const std::vector<std::size_t>& rows) {
    rows_ += rows.size();
    if (table_.sparse == nullptr) {
      for (std::size_t i = 0; i < rows.size(); i += kChunk) {
        add_dense(table_, open_, &rows[i], std::min(kChunk, rows.size() - i), extents_.data());
      }
      return;
    }
    for (const std::size_t row : rows) {
      for_each_entry(table_, row, [&](std::size_t column, double x) {
        extents_[column].add(x);
        ++entries_[column];
      });
    }
  }

  void merge_into(std::vector<Extent>& all) const {
    for (const std::uint32_t j : open_) {
      all[j].add(extents_[j]);
      if (!entries_.empty() && entries_[j] < rows_) all[j].add(0.0);
    }
  }

 private:
  const Table& table_;
  const Open& open_;
  std::vector<Extent> extents_;
  std::vector<std::size_t> entries_;
  std::size_t rows_ = 0;
};

// Whether `later` rows have shown nothing that `earlier` ones did not lead one to expect.
bool is_settled(const Extent& earlier, const Extent& later) {
  const double margin = (earlier.high - earlier.low) / 2;
  return earlier.varies() && later.low >= earlier.low - margin &&
         later.high <= earlier.high + margin && later.missing == earlier.missing &&
         later.minus_infinity == earlier.minus_infinity &&
         later.plus_infinity == earlier.plus_infinity;
}

// Adds to `all` the rows that `rows_of(task, sampler, spare)` gives for each task.
template <class Rows>
void add_tasks(const Table& table, const Population& population, std::size_t count,
               std::size_t rows, const Run& run, const Open& open, std::vector<Extent>& all,
               const Rows& rows_of) {
  const std::size_t width =
      table.sparse != nullptr ? table.sparse->entries / table.rows : open.size();
  platform::Tasks tasks(count, static_cast<double>(rows) * (4 + static_cast<double>(width) / 2),
                        run);
  std::mutex merging;
  tasks.run([&] {
    Surveyor surveyor(table, open);
    Sampler sampler(population);
    std::vector<std::size_t> spare;
    for (std::size_t task = 0; tasks.next(task);) surveyor.add(rows_of(task, sampler, spare));
    const std::lock_guard lock(merging);
    surveyor.merge_into(all);
  });
}

}  // namespace

std::vector<Extent> survey(const Table& table, const Population& population, const Options& options,
                           const Run& run) {
  using Rows = std::vector<std::size_t>;
  std::vector<Extent> all(table.columns);
  Open open(table.columns);
  std::iota(open.begin(), open.end(), 0U);
  if (population.size() <= options.trees * options.sample_size) {
    const Rows* listed = population.rows();
    const std::size_t rows = listed != nullptr ? listed->size() : population.size();
    add_tasks(table, population, (rows + kChunk - 1) / kChunk, rows, run, open, all,
              [&](std::size_t task, Sampler& /*sampler*/, Rows& chunk) -> const Rows& {
                chunk.clear();
                for (std::size_t i = task * kChunk; i < std::min(rows, (task + 1) * kChunk); ++i) {
                  chunk.push_back(listed != nullptr ? (*listed)[i] : i);
                }
                return chunk;
              });
    return all;
  }
  // Each round doubles the rows, and the first that brings a column no surprise is its last.
  std::size_t trees = (kFirstRound + options.sample_size - 1) / options.sample_size;
  for (std::size_t done = 0; done < options.trees && !open.empty(); trees = done += trees) {
    trees = std::min(trees, options.trees - done);
    const std::vector<Extent> earlier = all;
    add_tasks(table, population, trees, trees * options.sample_size, run, open, all,
              [&](std::size_t task, Sampler& sampler, Rows& /*spare*/) -> const Rows& {
                return sampler.tree_rows(options, options.first_tree + done + task);
              });
    const auto settled = [&](std::uint32_t j) { return is_settled(earlier[j], all[j]); };
    open.erase(std::remove_if(open.begin(), open.end(), settled), open.end());
  }
  return all;
}

}  // namespace isogrove::grow
