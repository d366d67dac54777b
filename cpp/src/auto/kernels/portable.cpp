#include "auto/kernels/make.hpp"

namespace isogrove::automatic {

const Kernel kPortable = make_kernel();

}  // namespace isogrove::automatic
