#pragma once

// The arithmetic of recurrent cells, for one vector of units.

#include "kernels/recurrent/cell_loops.h"
#include "kernels/simd/math.h"

VIVACE_SIMD_BEGIN

// The pairs of activations that are worth loops of their own.
struct SigmoidAndTanh {
  VIVACE_INLINE explicit SigmoidAndTanh(const CellConstants&) {}
  VIVACE_INLINE Vec Gate(Vec x) const { return RationalSigmoid(x); }
  VIVACE_INLINE Vec Activate(Vec x) const { return RationalTanh(x); }
};

struct HardSigmoidAndTanh {
  VIVACE_INLINE explicit HardSigmoidAndTanh(const CellConstants& cell)
      : slope(Splat(cell.gate_slope)), offset(Splat(cell.gate_offset)) {}
  VIVACE_INLINE Vec Gate(Vec x) const { return HardSigmoid(x, slope, offset); }
  VIVACE_INLINE Vec Activate(Vec x) const { return RationalTanh(x); }
  Vec slope;
  Vec offset;
};

VIVACE_INLINE Vec Blend(Vec update, Vec h, Vec candidate) {
  return MulAdd(update, h, (1 - update) * candidate);
}

// A cell's step has two stages, as its last activation waits on the others. Loops that finish the
// first stage for many vectors before they start the second have shorter chains to overlap. This is
// what passes between the stages; it is kept after h in a row's state.
struct Halfway {
  Vec first;
  Vec second;

  static VIVACE_INLINE Halfway At(const float* h, int64_t padded_units) {
    return {Load(h + padded_units), Load(h + 2 * padded_units)};
  }
  VIVACE_INLINE void Keep(float* h, int64_t padded_units) const {
    Store(first, h + padded_units);
    Store(second, h + 2 * padded_units);
  }
};

template <typename Activations>
struct Lstm {
  static constexpr int kGates = 4;
  // Whether Begin needs the input's product apart from the state's. If not, it reads `sums` alone.
  static constexpr bool kProductsApart = false;

  VIVACE_INLINE explicit Lstm(const CellConstants& cell) : f(cell), clip(cell.clip) {}

  // Gives the new c and the output gate.
  VIVACE_INLINE Halfway Begin(const Vec (&sums)[kGates], const float*, int64_t, Vec c) const {
    const Vec input = f.Gate(sums[0]) * f.Activate(sums[2]);
    c = MulAdd(f.Gate(sums[1]), c, input);
    if (__builtin_expect(clip < kInfinity, false)) c = Clamp(c, -clip, clip);
    return {c, f.Gate(sums[3])};
  }
  VIVACE_INLINE Vec End(Halfway half, Vec) const { return half.second * f.Activate(half.first); }

  Activations f;
  float clip;
};

template <typename Activations>
struct Gru {
  static constexpr int kGates = 3;
  static constexpr bool kProductsApart = true;

  VIVACE_INLINE explicit Gru(const CellConstants& cell) : f(cell) {}

  // Gives the update gate and the candidate's sum. The gates of `x` are `units` apart.
  VIVACE_INLINE Halfway Begin(const Vec (&sums)[kGates], const float* x, int64_t units, Vec) const {
    const Vec reset = f.Gate(sums[1] + Load(x + units));
    return {f.Gate(sums[0] + Load(x)), MulAdd(reset, sums[2], Load(x + 2 * units))};
  }
  VIVACE_INLINE Vec End(Halfway half, Vec h) const {
    return Blend(half.first, h, f.Activate(half.second));
  }

  Activations f;
};

VIVACE_INLINE void WriteOutput(const float* h, int64_t units, float* output) {
  ForEachVector(units,
                [&](int64_t i, auto lanes) VIVACE_LAMBDA { lanes.Store(Load(h + i), output + i); });
}

VIVACE_SIMD_END
