// An AutoModel's rules, and its section of a model file. docs/model-format.md gives the layout.
#pragma once

#include <string>
#include <string_view>

#include "isogrove/auto_model.hpp"

namespace isogrove::automatic {

/// Throws std::invalid_argument unless scoring can rely on the model without further checks.
void validate(const AutoModel& model);

std::string write_model(const AutoModel& model, double threshold);
/// The result is yet to be validated.
AutoModel read_model(std::string_view bytes, double& threshold);

}  // namespace isogrove::automatic
