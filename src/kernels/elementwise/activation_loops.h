#pragma once

#include <cstdint>

#include "base/activation.h"

namespace vivace {

// Applies `activation` to `count` floats. `y` may be `x`.
using ActivationLoop = void (*)(const Activation& activation, const float* x, int64_t count,
                                float* y);

struct ActivationLoops {
  ActivationLoop (*loop_for)(Activation::Kind kind);
};

}  // namespace vivace
