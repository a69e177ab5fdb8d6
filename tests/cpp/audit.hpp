#pragma once

#include <string>

#include "problem.hpp"

/// Runs `cluster`, `Predictor`, `k_distances`, `hierarchy` and `sweep` on the problem, or on as
/// much of it as each takes. Returns the first difference from the reference in words, or an empty
/// string.
std::string audit(const Problem& problem);

/// The same but for `Predictor`, on the problem as sparse rows, and as bits if it holds flags.
std::string audit_features(const Problem& problem);
