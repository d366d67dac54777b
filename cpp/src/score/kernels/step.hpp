// One level of one tree, for a block of rows: no gather and no branch on the data.
//
// `Ops` gives a vector of bytes, `Bytes`, and these operations on it:
//   load, store, splat, and_, xor_, add, sub
//   table(p)            16 bytes, in every 128-bit lane
//   shuffle(table, i)   table[i % 16], or 0 where i is negative
//   sub_saturated(a, b) signed
//   equal, less         a mask, which is a type of the instruction set's choice; signed
//   both, any           of two masks; whether one is true anywhere
//   to_bytes, to_mask   between a mask and bytes that are all ones where it is true
//   select(mask, a, b)  a where the mask is true, and else b
//   add_wide(p, v)      p[0][k] += bytes 2k and 2k+1 as one 16-bit number; p[1][k] += byte 2k+1
//   spread(v), add_credit(p, high, middle, low)
//                       p[k] += three bytes, signed, that were computed from spread vectors
#pragma once

#include "score/kernel.hpp"

namespace isogrove::score {
namespace {

// N lookups by one index. Groups is the tables' number of groups, or 0 if only known at run time.
template <class Ops, std::size_t N, std::size_t Groups>
class Tables {
 public:
  using Bytes = typename Ops::Bytes;

  Tables(const std::uint8_t* bytes, std::size_t groups) : bytes_(bytes), groups_(groups) {
    for (std::size_t n = 0; n < N; ++n) first_[n] = Ops::table(bytes + n * count() * kGroup);
  }

  void look_up(Bytes index, Bytes* found) const {
    for (std::size_t n = 0; n < N; ++n) found[n] = Ops::shuffle(first_[n], index);
    for (std::size_t group = 1; group < count(); ++group) {
      index = Ops::sub_saturated(index, Ops::splat(kGroup));
      for (std::size_t n = 0; n < N; ++n) {
        const Bytes table = Ops::table(bytes_ + (n * count() + group) * kGroup);
        found[n] = Ops::xor_(found[n], Ops::shuffle(table, index));
      }
    }
  }

 private:
  [[nodiscard]] std::size_t count() const { return Groups != 0 ? Groups : groups_; }

  Bytes first_[N];
  const std::uint8_t* bytes_;
  std::size_t groups_;
};

// Gives each row's input the change in expected path length that this level makes. The step has
// left the states it started from, the sides it took and the inputs it read in `block.trail`.
template <class Ops, std::size_t Groups>
void add_credits(const Plan& plan, const Level& level, const Block& block) {
  using Bytes = typename Ops::Bytes;
  const Tables<Ops, 2 * kValueBytes, Groups> tables(plan.tables + level.credits * kGroup,
                                                    level.groups);
  const std::uint32_t* inputs = plan.level_inputs + level.inputs;
  const std::uint8_t n_inputs = level.n_inputs;
  const std::size_t stride = block.stride;
  const std::uint8_t* trail = block.trail;
  std::int32_t* const credits = block.credits;
  std::int32_t* const first = credits + inputs[0] * stride;
  for (std::size_t row = 0, rows = block.rows; row < rows; row += sizeof(Bytes)) {
    Bytes found[2 * kValueBytes];
    tables.look_up(Ops::spread(Ops::load(trail + row)), found);
    const auto left = Ops::to_mask(Ops::spread(Ops::load(trail + stride + row)));
    for (std::size_t n = 0; n < kValueBytes; ++n)
      found[n] = Ops::select(left, found[n], found[kValueBytes + n]);
    if (n_inputs == 1) {
      Ops::add_credit(first + row, found[0], found[1], found[2]);
      continue;
    }
    const Bytes number = Ops::spread(Ops::load(trail + 2 * stride + row));
    for (std::uint8_t i = 0; i < n_inputs; ++i) {
      const Bytes own = Ops::to_bytes(Ops::equal(number, Ops::splat(i)));
      Ops::add_credit(credits + inputs[i] * stride + row, Ops::and_(own, found[0]),
                      Ops::and_(own, found[1]), Ops::and_(own, found[2]));
    }
  }
}

template <class Ops, std::size_t Planes, std::size_t Groups, bool Several, bool Doubles,
          bool Explain>
void step(const Plan& plan, const Level& level, const Block& block, const std::uint8_t* from) {
  using Bytes = typename Ops::Bytes;
  constexpr std::size_t kWidth = sizeof(Bytes);
  constexpr std::size_t kChildren = Planes + (Several ? 1 : 0);
  constexpr std::size_t kTables = kChildren + (Doubles ? 0 : 2);
  constexpr std::size_t kFlight = 2;
  const Tables<Ops, kTables, Groups> tables(plan.tables + level.tables * kGroup, level.groups);
  const std::size_t stride = block.stride;
  const std::size_t rows = block.rows;
  const std::size_t n_inputs = level.n_inputs;
  const std::uint32_t* first_planes = plan.level_planes + level.inputs;
  const std::uint8_t* const all_planes = block.planes;
  const std::uint8_t* const planes = all_planes + first_planes[0] * stride;
  std::uint8_t* const to = block.state;
  std::uint8_t* const trail = block.trail;

  for (std::size_t row = 0; row < rows; row += kFlight * kWidth) {
    Bytes x[kFlight][Planes];
    Bytes number[kFlight] = {};
    Bytes top[kFlight][2] = {};
    for (std::size_t k = 0; k < kFlight; ++k) {
      for (std::size_t p = 0; p < Planes; ++p)
        x[k][p] = Ops::load(planes + p * stride + row + k * kWidth);
      if constexpr (Several) {
        Bytes found[kTables];
        tables.look_up(Ops::load(from + row + k * kWidth), found);
        number[k] = found[Planes];
        top[k][0] = found[0];
        top[k][1] = found[1];
      }
    }
    // Gives each row planes `low` to `high` of its own node's input.
    const auto blend = [&](std::size_t low, std::size_t high) {
      Bytes wanted = Ops::splat(0);
      for (std::size_t i = 1; i < n_inputs; ++i) {
        const std::uint8_t* other = all_planes + first_planes[i] * stride + row;
        wanted = Ops::add(wanted, Ops::splat(1));
        for (std::size_t k = 0; k < kFlight; ++k) {
          const auto own = Ops::equal(number[k], wanted);
          for (std::size_t p = low; p < high; ++p) {
            x[k][p] = Ops::select(own, Ops::load(other + p * stride + k * kWidth), x[k][p]);
          }
        }
      }
    };
    if constexpr (Several) blend(0, 2);
    if constexpr (Several && Planes > 2) {  // the lower planes matter only where the top two tie
      bool tied = false;
      for (std::size_t k = 0; k < kFlight; ++k) {
        tied |= Ops::any(Ops::both(Ops::equal(x[k][0], top[k][0]), Ops::equal(x[k][1], top[k][1])));
      }
      if (tied) blend(2, Planes);
    }
    for (std::size_t k = 0; k < kFlight; ++k) {
      const Bytes state = Ops::load(from + row + k * kWidth);
      Bytes found[kTables];
      tables.look_up(state, found);
      // From the lowest byte up. A mask is -1, so it turns "cut > x" into "cut >= x" for the next.
      auto left = Ops::less(x[k][Planes - 1], found[Planes - 1]);
      for (std::size_t p = Planes - 1; p-- > 0;) {
        left = Ops::less(Ops::to_bytes(left), Ops::sub_saturated(found[p], x[k][p]));
      }
      if constexpr (Explain) {
        Ops::store(trail + row + k * kWidth, state);
        Ops::store(trail + stride + row + k * kWidth, Ops::to_bytes(left));
        if constexpr (Several) Ops::store(trail + 2 * stride + row + k * kWidth, number[k]);
      }
      if constexpr (Doubles) {
        Ops::store(to + row + k * kWidth, Ops::sub(Ops::add(state, state), Ops::to_bytes(left)));
      } else {
        const Bytes change = Ops::select(left, found[kChildren], found[kChildren + 1]);
        Ops::store(to + row + k * kWidth, Ops::xor_(state, change));
      }
    }
  }
  if constexpr (Explain) add_credits<Ops, Groups>(plan, level, block);
}

using StepFunction = void (*)(const Plan&, const Level&, const Block&, const std::uint8_t*);

// By the number of groups, where 0 is a level that doubles.
template <class Ops, std::size_t Planes, bool Several, bool Explain>
constexpr StepFunction kSteps[] = {
    step<Ops, Planes, 1, Several, true, Explain>, step<Ops, Planes, 1, Several, false, Explain>,
    step<Ops, Planes, 2, Several, false, Explain>, step<Ops, Planes, 0, Several, false, Explain>};

template <class Ops, bool Explain>
StepFunction step_for(const Level& level) {
  static constexpr const StepFunction* kAll[3][2] = {
      {kSteps<Ops, 2, false, Explain>, kSteps<Ops, 2, true, Explain>},
      {kSteps<Ops, 3, false, Explain>, kSteps<Ops, 3, true, Explain>},
      {kSteps<Ops, 4, false, Explain>, kSteps<Ops, 4, true, Explain>}};
  return kAll[level.planes - 2][level.n_inputs > 1 ? 1 : 0]
             [level.doubles ? 0 : least<int>(level.groups, 3)];
}

// Adds each row's leaf value to the partial sums, a byte at a time.
template <class Ops, std::size_t Groups>
void add_leaves(const Plan& plan, const Route& route, const Block& block,
                const std::uint8_t* from) {
  using Bytes = typename Ops::Bytes;
  const Tables<Ops, kValueBytes, Groups> tables(plan.tables + route.exits * kGroup,
                                                route.exit_groups);
  constexpr std::size_t kWidth = sizeof(Bytes);
  std::uint16_t* partial = block.partial;
  for (std::size_t row = 0, rows = block.rows; row < rows; row += kWidth) {
    Bytes found[kValueBytes];
    tables.look_up(Ops::and_(Ops::load(from + row), Ops::splat(0x7F)), found);
    for (const Bytes bytes : found) {
      Ops::add_wide(partial, bytes);
      partial += kWidth;
    }
  }
}

// Moves the partial sums into the sums.
template <class Ops>
void collect(const Block& block) {
  constexpr std::size_t kWidth = sizeof(typename Ops::Bytes);
  std::uint16_t* partial = block.partial;
  for (std::size_t row = 0; row < block.rows; row += kWidth, partial += kValueBytes * kWidth) {
    std::uint32_t* sums = block.sums + row;
    for (std::size_t k = 0; k < kWidth / 2; ++k) {
      std::uint32_t even = 0;
      std::uint32_t odd = 0;
      for (std::size_t n = 0; n < kValueBytes; ++n) {
        const std::uint16_t odd_sum = partial[n * kWidth + kWidth / 2 + k];
        even = (even << 8) + static_cast<std::uint16_t>(partial[n * kWidth + k] - (odd_sum << 8));
        odd = (odd << 8) + odd_sum;
      }
      sums[2 * k] += even;
      sums[2 * k + 1] += odd;
    }
    std::memset(partial, 0, kValueBytes * kWidth * sizeof *partial);
  }
}

template <class Ops>
void run_levels(const Plan& plan, const Route& route, const Block& block) {
  const std::uint8_t* from = block.zeros;
  for (std::size_t i = 0; i < route.levels; ++i, from = block.state) {
    const Level& level = plan.levels[route.first_level + i];
    (block.credits != nullptr ? step_for<Ops, true>(level) : step_for<Ops, false>(level))(
        plan, level, block, from);
  }
  if (route.walk > 0) return;
  const std::size_t groups = route.exit_groups;
  (groups == 1   ? add_leaves<Ops, 1>
   : groups == 2 ? add_leaves<Ops, 2>
                 : add_leaves<Ops, 0>)(plan, route, block, from);
}

}  // namespace
}  // namespace isogrove::score
