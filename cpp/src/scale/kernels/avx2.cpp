#include "scale/kernels/make.hpp"

namespace isogrove::scale {

const Kernel kAvx2 = make_kernel();

}  // namespace isogrove::scale
