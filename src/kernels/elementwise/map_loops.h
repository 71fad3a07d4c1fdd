#pragma once

#include <cstdint>

namespace vivace {

enum class MapFn : uint8_t {
  kNegate,
  kAbs,
  kSign,
  kFloor,
  kCeil,
  kRound,
  kSqrt,
  kRsqrt,
  kLog,
  kLog1p,
  kExpm1,
  kSin,
  kCos,
  kTan,
  kAsin,
  kAcos,
  kAtan,
  kSinh,
  kCosh,
  kAsinh,
  kAcosh,
  kAtanh,
  kErf,
  kErfc,
  kLgamma
};

// One place along a resized axis: first + (second - first) * share, where those two are places.
struct Blend {
  int64_t first;
  int64_t second;
  float share;
};

struct MapLoops {
  using Map = void (*)(const float* x, int64_t count, float* y);
  Map (*map_for)(MapFn function);

  // Makes a row of `inner` floats for each blend, from such rows of `x`.
  void (*blend)(const float* x, const Blend* blends, int64_t count, int64_t inner, float* y);
};

}  // namespace vivace
