#pragma once

#include <span>
#include <vector>

#include "runtime/engine.h"
#include "vivace/inspect.h"

namespace vivace {

// Inspector::Steps and Inspector::Profile.
std::vector<Step> ListSteps(const Engine& engine, int signature);
std::vector<Step> Profile(const Engine& engine, int signature, std::span<const TensorView> inputs,
                          double seconds);

}  // namespace vivace
