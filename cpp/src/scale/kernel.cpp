#include "scale/kernel.hpp"

namespace isogrove::scale {

const Kernel& kernel_for([[maybe_unused]] platform::Isa isa) {
#ifdef ISOGROVE_X86
  if (isa == platform::Isa::avx512) return kAvx512;
  if (isa == platform::Isa::avx2) return kAvx2;
#endif
  return kPortable;
}

}  // namespace isogrove::scale
