// What to say of a sound file that holds another kind of model than the caller asked for.
#pragma once

#include "isogrove/archive.hpp"

namespace isogrove::io {

/// Throws a ModelFileError that names the model, and says how to load it.
[[noreturn]] void refuse_other_model(const Sections& sections);

}  // namespace isogrove::io
