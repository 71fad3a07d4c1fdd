#include "kernels/elementwise/activator.h"

#include <limits>

#include "kernels/dispatch.h"
#include "kernels/split.h"

namespace vivace {

Activator::Activator(const Activation& activation, Isa isa)
    : activation_(activation), loop_(LoopsFor<ActivationLoops>(isa).loop_for(activation.kind)) {}

void Activator::Activate(const float* x, int64_t count, float* y, int threads) const {
  ForEachPiece(count, 1, threads,
               [&](int64_t first, int64_t size) { Activate(x + first, size, y + first); });
}

Epilogue::Epilogue(const Activation& activation, Isa isa)
    : low_(-std::numeric_limits<float>::infinity()), high_(-low_), activator_(activation, isa) {
  if (activation.kind == Activation::kRelu) {
    low_ = 0;
  } else if (activation.kind == Activation::kClamp) {
    low_ = static_cast<float>(activation.alpha);
    high_ = static_cast<float>(activation.beta);
  } else {
    second_pass_ = activation.kind != Activation::kLinear;
  }
}

}  // namespace vivace
