#include "auto/kernel.hpp"

#include "platform/isa.hpp"

namespace isogrove::automatic {

const Kernel& active_kernel() {
  [[maybe_unused]] const platform::Isa isa = platform::active_isa();
#ifdef ISOGROVE_X86
  if (isa == platform::Isa::avx512) return kAvx512;
  if (isa == platform::Isa::avx2) return kAvx2;
#endif
  return kPortable;
}

}  // namespace isogrove::automatic
