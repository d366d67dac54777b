#include "scale/kernel.hpp"

#include "platform/isa.hpp"

namespace isogrove::scale {

const Kernel& active_kernel() {
#ifdef ISOGROVE_X86
  if (platform::active_isa() == platform::Isa::avx512) return kAvx512;
  if (platform::active_isa() == platform::Isa::avx2) return kAvx2;
#endif
  return kPortable;
}

}  // namespace isogrove::scale
