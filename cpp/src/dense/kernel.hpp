// The dense work that is compiled once for each instruction set, and the layouts that it reads.
#pragma once

#include "isogrove/dense.hpp"
#include "platform/isa.hpp"

namespace isogrove::dense {

/// Queries are staged this many at a time, as [column][query], so that a vector spans queries.
constexpr std::size_t kTile = 16;
/// Reference rows are stored as [panel][word of a row][row of the panel]. Each row's sum begins
/// from its `starts`, which puts the rows that pad the last panel out of reach.
constexpr std::size_t kPanel = 32;
/// No rounded sum for a real row is this great.
constexpr std::int32_t kUnreached = 1'500'000'000;
/// The radius of the Euclidean grid in steps. The reference rows lie within half of it, so that
/// twice a coordinate fits 16 bits, and a squared distance 31.
constexpr double kBall = 30'000;
/// A row of an affine map's weights is stored in strips of this many bytes.
constexpr std::size_t kStripBytes = 128;

constexpr std::size_t round_up(std::size_t n, std::size_t to) { return (n + to - 1) / to * to; }

struct ExactPanels {
  Metric metric;
  std::size_t padded, depth;
  const double* cells;
  const double* starts;
};

/// A word is 8 bytes (city-block), or two 16-bit numbers (Euclidean). A Euclidean reference row r
/// is stored as -2r and starts from |r|^2, so its sum for a query q lacks only |q|^2.
struct RoundedPanels {
  Metric metric;
  std::size_t padded, depth;
  const void* cells;
  const std::int32_t* starts;
  double step;
  double ball;  // Euclidean: the radius in steps that queries are held to
  const double* origin;
  const double* high;          // city-block: the box's far corner
  const std::uint32_t* bytes;  // city-block: how many each column takes
};

/// Up to kTile queries, ready to be measured.
struct Tile {
  std::size_t rows;
  double* cells;         // [column][kTile]
  void* words;           // [depth][kTile], on the grid
  double beyond[kTile];  // how far each query was moved to reach the grid
  double norms[kTile];   // Euclidean: |q|^2 in steps
};

template <class T>
struct Strips {
  std::size_t inputs, outputs;
  const T* weights;  // [strip][input][output of the strip]
  const T* bias;
  const Range* nonzero;  // the inputs that count, for each strip
};

struct Kernel {
  void (*gather)(const Matrix& queries, Tile& tile);
  void (*round)(const RoundedPanels& panels, std::size_t columns, Tile& tile);

  void (*exact_least)(const ExactPanels& panels, const Tile& tile, const Range* excluded,
                      std::size_t count, double* out);
  void (*rounded_least)(const RoundedPanels& panels, const Tile& tile, const Range* excluded,
                        std::size_t count, double* out);
  void (*mean_least)(const RoundedPanels& panels, const Tile& tile, std::size_t skips, double* out);
  /// Write the sums of `count` queries from `first`, as [query][padded].
  void (*exact_sums)(const ExactPanels& panels, const Tile& tile, std::size_t first,
                     std::size_t count, const Range* excluded, double* sums);
  void (*rounded_sums)(const RoundedPanels& panels, const Tile& tile, std::size_t first,
                       std::size_t count, const Range* excluded, std::int32_t* sums);

  /// Writes the least sum of each of `groups` interleaved groups. Both counts are whole panels.
  void (*fold)(const std::int32_t* sums, std::size_t n, std::size_t groups, double* minima);
  /// Lists the sums that are at most `cut`, and returns how many there are.
  std::size_t (*collect)(const std::int32_t* sums, std::size_t n, std::int32_t cut,
                         std::uint32_t* indices);
  /// Writes the indices of a few values in their stable order. `values` has room up to a whole
  /// panel.
  void (*argsort)(double* values, std::size_t n, std::uint32_t* order);

  void (*affine_floats)(const Strips<float>& map, const Matrix& rows, bool norms, float* out);
  void (*affine_doubles)(const Strips<double>& map, const Matrix& rows, bool norms, double* out);
  /// Writes exp(exponent - top) for the greatest exponent `top`, and returns their sum. `terms`
  /// has room up to a whole panel.
  double (*relative_exp)(const double* exponents, std::size_t n, float* terms, double& top);
};

extern const Kernel kPortable;
extern const Kernel kAvx2;
extern const Kernel kAvx512;
extern const Kernel kNeon;

const Kernel& kernel_for(platform::Isa isa);

/// Aligned memory for the length of a call, left unset. Up to `Bytes` are on the stack, so that
/// scoring one row of a usual width allocates nothing.
template <class T, std::size_t Bytes = 4096>
class Scratch {
 public:
  explicit Scratch(std::size_t n)
      : cells_(n * sizeof(T) <= Bytes ? local_ : LineAllocator<T>().allocate(n)) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (cells_ != local_) LineAllocator<T>().deallocate(cells_, 0);
  }

  [[nodiscard]] T* get() const { return cells_; }
  T& operator[](std::size_t i) const { return cells_[i]; }

 private:
  alignas(64) T local_[Bytes / sizeof(T)];
  T* cells_;
};

}  // namespace isogrove::dense
