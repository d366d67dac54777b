#include "auto/kernels/make.hpp"

namespace isogrove::automatic {

const Kernel kAvx512 = make_kernel();

}  // namespace isogrove::automatic
