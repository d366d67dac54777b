#include "scale/kernels/make.hpp"

namespace isogrove::scale {

const Kernel kAvx512 = make_kernel();

}  // namespace isogrove::scale
