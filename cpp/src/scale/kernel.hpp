// The loops over cells that are compiled once for each instruction set.
//
// They see a row-major block as one run of cells, beside parameters that are repeated for several
// rows. So a narrow table fills the vectors as well as a wide one.
#pragma once

#include <cstddef>

#include "platform/isa.hpp"

namespace isogrove::scale {

/// The parameters of each cell in a run.
struct Lanes {
  const double* placeholder;
  const double* stand_in;
  const double* inverse_knee;  // null if no feature has a ratio scale
  const double* centre;
  const double* inverse_scale;
  const double* jump;
};

/// Running totals for each cell in a run, about an origin.
struct Totals {
  const double* origin;
  double* sum;
  double* squares;
  double* low;
  double* high;
};

/// Scales a run, and says whether it is all finite. A cell that is not gets an arbitrary number.
template <class In, class Out>
using ScaleRun = bool (*)(const Lanes& lanes, const In* x, std::size_t count, Out* z);
template <class In>
using AddRun = void (*)(const Totals& totals, const In* x, std::size_t count);

template <class In>
struct Loops {
  ScaleRun<In, float> to_floats;
  ScaleRun<In, double> to_doubles;
  AddRun<In> add;
};

struct Kernel : Loops<float>, Loops<double> {};

extern const Kernel kPortable;
extern const Kernel kAvx2;
extern const Kernel kAvx512;

/// NEON takes the portable one, which the compiler vectorises.
const Kernel& kernel_for(platform::Isa isa);

}  // namespace isogrove::scale
