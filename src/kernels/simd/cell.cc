#include "kernels/simd/cell.h"

VIVACE_SIMD_BEGIN
namespace {

struct AnyActivations {
  explicit AnyActivations(const CellConstants& cell) : cell(cell) {}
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
    WriteOutput(rows.states[row], cell.units, rows.outputs[row]);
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

template <typename Cell>
void Update(const CellConstants& cell, const CellRows& rows) {
  const Cell arithmetic(cell);
  const int64_t units = cell.units;
  const int64_t padded = cell.padded_units;
  for (int64_t row = 0; row < rows.count; ++row) {
    PrefetchFor(cell, rows, row);
    const float* x = rows.gates + row * cell.gate_stride;
    const float* product = Cell::kProductsApart ? rows.recurrent + row * cell.gate_stride : x;
    float* h = rows.states[row];
    for (int64_t i = 0; i < units; i += kLanes) {
      Vec sums[Cell::kGates];
      VIVACE_UNROLL for (int g = 0; g < Cell::kGates; ++g) sums[g] = Load(product + g * units + i);
      arithmetic.Begin(sums, x + i, units, Load(h + padded + i)).Keep(h + i, padded);
    }
  }
  for (int64_t row = 0; row < rows.count; ++row) {
    float* h = rows.states[row];
    for (int64_t i = 0; i < units; i += kLanes) {
      Store(arithmetic.End(Halfway::At(h + i, padded), Load(h + i)), h + i);
    }
  }
  WriteOutputs(cell, rows);
}

template <typename Activations>
void ResetState(const CellConstants& cell, const CellRows& rows) {
  const Activations f(cell);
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
  const Activations f(cell);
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
  if (cell == kLstm) return {nullptr, Update<Lstm<Activations>>};
  if (cell == kGru) return {nullptr, Update<Gru<Activations>>};
  if (cell == kGruResetBefore) return {ResetState<Activations>, UpdateGruResetBefore<Activations>};
  return {nullptr, UpdateSimple};
}

CellLoops::Pair LoopsForCell(const RecurrentKernel::Options& options) {
  if (options.activation.kind == Activation::kTanh && !options.exact_gates) {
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
