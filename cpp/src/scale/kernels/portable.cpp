#include "scale/kernels/make.hpp"

namespace isogrove::scale {

const Kernel kPortable = make_kernel();

}  // namespace isogrove::scale
