#pragma once

#include <cstdint>

#include "base/activation.h"
#include "kernels/elementwise/activation_loops.h"
#include "kernels/isa.h"

namespace vivace {

// An activation over an array of floats, to within a few 1e-7 of Activation::operator().
class Activator {
 public:
  explicit Activator(const Activation& activation, Isa isa = ActiveIsa());

  // `y` may be `x`.
  void Activate(const float* x, int64_t count, float* y) const { loop_(activation_, x, count, y); }
  void Activate(const float* x, int64_t count, float* y, int threads) const;

 private:
  Activation activation_;
  ActivationLoop loop_;
};

// An activation that follows another kernel. A clamp (linear and relu are clamps) costs two
// instructions, so the kernel does it in registers. Any other is a second pass, over a piece of the
// output that is still in cache, which keeps it out of every kernel's code.
class Epilogue {
 public:
  Epilogue(const Activation& activation, Isa isa);

  // The clamp that the kernel applies.
  float low() const { return low_; }
  float high() const { return high_; }

  // The second pass, in place.
  void Finish(float* y, int64_t count) const {
    if (second_pass_) activator_.Activate(y, count, y);
  }
  void Finish(float* y, int64_t rows, int64_t columns, int64_t row_stride) const {
    if (!second_pass_) return;
    if (row_stride == columns) return Finish(y, rows * columns);
    for (int64_t row = 0; row < rows; ++row) Finish(y + row * row_stride, columns);
  }

 private:
  float low_;
  float high_;
  bool second_pass_ = false;
  Activator activator_;
};

}  // namespace vivace
