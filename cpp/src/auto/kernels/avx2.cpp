#include "auto/kernels/make.hpp"

namespace isogrove::automatic {

const Kernel kAvx2 = make_kernel();

}  // namespace isogrove::automatic
