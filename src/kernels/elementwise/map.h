#pragma once

#include <cstdint>
#include <span>

#include "kernels/elementwise/map_loops.h"
#include "kernels/isa.h"

namespace vivace {

// A function of each element, to within 4e-7 of its value.
class MapKernel {
 public:
  explicit MapKernel(MapFn function, Isa isa = ActiveIsa());

  // `y` may be `x`.
  void Run(const float* x, int64_t count, float* y, int threads = 1) const;

 private:
  MapLoops::Map loop_;
};

// Linear interpolation along one axis.
class BlendKernel {
 public:
  explicit BlendKernel(Isa isa = ActiveIsa());

  // From [outer, length, inner] to [outer, blends, inner].
  void Run(const float* x, int64_t outer, int64_t length, int64_t inner,
           std::span<const Blend> blends, float* y, int threads = 1) const;

 private:
  decltype(MapLoops::blend) loop_;
};

}  // namespace vivace
