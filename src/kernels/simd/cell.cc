#include "kernels/cell_loops.h"
#include "kernels/simd/math.h"

VIVACE_SIMD_BEGIN
namespace {

// The pairs of activations that the loops are compiled for.
struct SigmoidAndTanh {
  explicit SigmoidAndTanh(const CellConstants&) {}
  VIVACE_INLINE Vec Gate(Vec x) const { return RationalSigmoid(x); }
  VIVACE_INLINE Vec Activate(Vec x) const { return RationalTanh(x); }
};

struct HardSigmoidAndTanh {
  explicit HardSigmoidAndTanh(const CellConstants& cell)
      : slope(Splat(cell.gate_slope)), offset(Splat(cell.gate_offset)) {}
  VIVACE_INLINE Vec Gate(Vec x) const { return HardSigmoid(x, slope, offset); }
  VIVACE_INLINE Vec Activate(Vec x) const { return RationalTanh(x); }
  Vec slope;
  Vec offset;
};

struct AnyActivations {
  VIVACE_INLINE Vec Gate(Vec x) const { return Call(cell.recurrent_activation, x); }
  VIVACE_INLINE Vec Activate(Vec x) const { return Call(cell.activation, x); }
  static VIVACE_INLINE Vec Call(const Activator& activator, Vec x) {
    float values[kLanes];
    Store(x, values);
    activator.Activate(values, kLanes, values);
    return Load(values);
  }
  const CellConstants& cell;
};

// Prefetching a row at a time, amid arithmetic, never fills the queue of outstanding misses.
VIVACE_INLINE void PrefetchFor(const CellConstants& cell, const CellRows& rows, int64_t row) {
  if (rows.upcoming) Prefetch(rows.upcoming[row], cell.features);
}

VIVACE_INLINE void WriteOutputs(const CellConstants& cell, const CellRows& rows) {
  if (rows.outputs == nullptr) return;
  for (int64_t row = 0; row < rows.count; ++row) {
    const float* h = rows.states[row];
    float* output = rows.outputs[row];
    ForEachVector(cell.units, [&](int64_t i, auto lanes)
                                  VIVACE_LAMBDA { lanes.Store(Load(h + i), output + i); });
  }
}

void UpdateSimple(const CellConstants& cell, const CellRows& rows) {
  for (int64_t row = 0; row < rows.count; ++row) {
    PrefetchFor(cell, rows, row);
    cell.activation.Activate(rows.gates + row * cell.gate_stride, cell.padded_units,
                             rows.states[row]);
  }
  WriteOutputs(cell, rows);
}

// Two passes, as the second activation waits on the first: shorter chains overlap better. Between
// them, h holds the output gate.
template <typename Activations>
void UpdateLstm(const CellConstants& cell, const CellRows& rows) {
  const Activations f{cell};
  const int64_t units = cell.units;
  const int64_t padded = cell.padded_units;
  const float clip = cell.clip;
  for (int64_t row = 0; row < rows.count; ++row) {
    PrefetchFor(cell, rows, row);
    const float* gates = rows.gates + row * cell.gate_stride;
    float* h = rows.states[row];
    for (int64_t i = 0; i < units; i += kLanes) {
      const Vec input = f.Gate(Load(gates + i));
      const Vec candidate = f.Activate(Load(gates + 2 * units + i));
      const Vec forget = f.Gate(Load(gates + units + i));
      Vec c = MulAdd(forget, Load(h + padded + i), input * candidate);
      if (clip < kInfinity) c = Clamp(c, -clip, clip);
      Store(c, h + padded + i);
      Store(f.Gate(Load(gates + 3 * units + i)), h + i);
    }
  }
  for (int64_t row = 0; row < rows.count; ++row) {
    float* h = rows.states[row];
    for (int64_t i = 0; i < units; i += kLanes) {
      Store(Load(h + i) * f.Activate(Load(h + padded + i)), h + i);
    }
  }
  WriteOutputs(cell, rows);
}

VIVACE_INLINE Vec Blend(Vec update, Vec h, Vec candidate) {
  return MulAdd(update, h, (1 - update) * candidate);
}

// Between the passes, the update gate and the candidate are kept after h.
template <typename Activations>
void UpdateGru(const CellConstants& cell, const CellRows& rows) {
  const Activations f{cell};
  const int64_t units = cell.units;
  const int64_t padded = cell.padded_units;
  for (int64_t row = 0; row < rows.count; ++row) {
    PrefetchFor(cell, rows, row);
    const float* x = rows.gates + row * cell.gate_stride;
    const float* r = rows.recurrent + row * cell.gate_stride;
    float* candidate = rows.states[row] + 2 * padded;
    float* update = rows.states[row] + padded;
    for (int64_t i = 0; i < units; i += kLanes) {
      const Vec reset = f.Gate(Load(x + units + i) + Load(r + units + i));
      Store(f.Gate(Load(x + i) + Load(r + i)), update + i);
      Store(MulAdd(reset, Load(r + 2 * units + i), Load(x + 2 * units + i)), candidate + i);
    }
  }
  for (int64_t row = 0; row < rows.count; ++row) {
    float* h = rows.states[row];
    for (int64_t i = 0; i < units; i += kLanes) {
      Store(Blend(Load(h + padded + i), Load(h + i), f.Activate(Load(h + 2 * padded + i))), h + i);
    }
  }
  WriteOutputs(cell, rows);
}

template <typename Activations>
void ResetState(const CellConstants& cell, const CellRows& rows) {
  const Activations f{cell};
  const int64_t units = cell.units;
  for (int64_t row = 0; row < rows.count; ++row) {
    const float* gates = rows.gates + row * cell.gate_stride;
    const float* h = rows.states[row];
    float* reset = rows.recurrent + row * cell.gate_stride;
    for (int64_t i = 0; i < units; i += kLanes) {
      Store(f.Gate(Load(gates + units + i)) * Load(h + i), reset + i);
    }
  }
}

template <typename Activations>
void UpdateGruResetBefore(const CellConstants& cell, const CellRows& rows) {
  const Activations f{cell};
  const int64_t units = cell.units;
  for (int64_t row = 0; row < rows.count; ++row) {
    PrefetchFor(cell, rows, row);
    const float* gates = rows.gates + row * cell.gate_stride;
    float* h = rows.states[row];
    for (int64_t i = 0; i < units; i += kLanes) {
      const Vec candidate = f.Activate(Load(gates + 2 * units + i));
      Store(Blend(f.Gate(Load(gates + i)), Load(h + i), candidate), h + i);
    }
  }
  WriteOutputs(cell, rows);
}

template <typename Activations>
CellLoops::Pair LoopsWith(RecurrentKernel::Cell cell) {
  using enum RecurrentKernel::Cell;
  if (cell == kLstm) return {nullptr, UpdateLstm<Activations>};
  if (cell == kGru) return {nullptr, UpdateGru<Activations>};
  if (cell == kGruResetBefore) return {ResetState<Activations>, UpdateGruResetBefore<Activations>};
  return {nullptr, UpdateSimple};
}

CellLoops::Pair LoopsForCell(const RecurrentKernel::Options& options) {
  if (options.activation.kind == Activation::kTanh) {
    const Activation::Kind gate = options.recurrent_activation.kind;
    if (gate == Activation::kSigmoid) return LoopsWith<SigmoidAndTanh>(options.cell);
    if (gate == Activation::kHardSigmoid) return LoopsWith<HardSigmoidAndTanh>(options.cell);
  }
  return LoopsWith<AnyActivations>(options.cell);
}

constexpr CellLoops kLoops = {LoopsForCell};

}  // namespace
VIVACE_SIMD_END

VIVACE_EXPORT_LOOPS(CellLoops)
