#include "kernels/simd/cell.h"
#include "kernels/simd/tile.h"

VIVACE_SIMD_BEGIN
namespace {

// The recurrent product and the cell, for the vector of units that starts at `unit`.
template <typename Cell>
class UnitVector {
 public:
  static constexpr int kGates = Cell::kGates;

  VIVACE_INLINE UnitVector(const CellConstants& cell, const RowSteps& run, uint64_t unit)
      : units_(cell.units),
        padded_(cell.padded_units),
        unit_(unit),
        strips_(run.weights + unit / kLanes * run.weight_stride),
        gate_stride_(static_cast<uint64_t>(padded_) / kLanes * run.weight_stride) {}

  // What the recurrent product is added to. `x` is the step's input product.
  VIVACE_INLINE Vec Start(int gate, const float* x, const float* bias) const {
    if (!Cell::kProductsApart) return Load(x + gate * units_ + unit_);
    return bias ? Load(bias + gate * padded_ + unit_) : Vec{};
  }

  // Adds the part of the product that comes from units `first` to `end` of each of `states`.
  template <typename... States>
  VIVACE_INLINE void Accumulate(Tile<sizeof...(States), kGates>& tile, int64_t first, int64_t end,
                                States... states) const {
    const float* const rows[] = {states + first...};
    tile.Accumulate(rows, std::min(end, units_) - first, strips_ + first * kLanes, gate_stride_);
  }

 private:
  int64_t units_;
  int64_t padded_;
  int64_t unit_;
  const float* strips_;
  int64_t gate_stride_;
};

template <typename Cell>
VIVACE_INLINE void BeginNarrowStep(const CellConstants& cell, const Cell& arithmetic,
                                   const RowSteps& run, int64_t step) {
  if (run.upcoming) Prefetch(run.upcoming[step], cell.features);
  const float* x = run.gates + step * cell.gate_stride;
  float* h = run.state;
  const int64_t padded = cell.padded_units;
  for (int64_t unit = 0; unit < padded; unit += kLanes) {
    const UnitVector<Cell> vector(cell, run, unit);
    Tile<1, Cell::kGates> tile;
    VIVACE_UNROLL for (int g = 0; g < Cell::kGates; ++g) tile.sums[0][g] =
        vector.Start(g, x, run.bias);
    vector.Accumulate(tile, 0, cell.units, h);
    arithmetic.Begin(tile.sums[0], x + unit, cell.units, Load(h + padded + unit))
        .Keep(h + unit, padded);
  }
}

template <typename Cell>
VIVACE_INLINE void EndNarrowStep(const CellConstants& cell, const Cell& arithmetic,
                                 const RowSteps& run, int64_t step) {
  float* h = run.state;
  const int64_t padded = cell.padded_units;
  for (int64_t unit = 0; unit < padded; unit += kLanes) {
    Store(arithmetic.End(Halfway::At(h + unit, padded), Load(h + unit)), h + unit);
  }
  if (run.outputs) WriteOutput(h, cell.units, run.outputs[step]);
}

// A narrow step mostly waits on its own results, so the runs take turns at each stage.
template <typename Cell>
void RunNarrow(const CellConstants& constants, const RowSteps* runs, int count) {
  const CellConstants cell = constants;  // A copy, which stores cannot be changing.
  const Cell arithmetic(cell);
  int64_t steps = 0;
  for (int i = 0; i < count; ++i) steps = std::max(steps, runs[i].count);
  for (int64_t step = 0; step < steps; ++step) {
    for (const RowSteps* run = runs; run != runs + count; ++run) {
      if (step < run->count) BeginNarrowStep(cell, arithmetic, *run, step);
    }
    for (const RowSteps* run = runs; run != runs + count; ++run) {
      if (step < run->count) EndNarrowStep(cell, arithmetic, *run, step);
    }
  }
}

// A wide step waits on its weights, which come from beyond the first-level cache. So each weight
// that is loaded serves two steps. Take the units in order: when one vector's turn comes, those
// before it have both an old and a new state, and the weights from them give a part of this step's
// sums and a part of the next's, which is carried. The next step goes in the opposite order, and
// needs just the weights that this one left out. Each reads half of the matrix.
template <typename Cell>
class WideRun {
 public:
  static constexpr int kGates = Cell::kGates;

  WideRun(const CellConstants& cell, const RowSteps& run)
      : cell_(cell),
        run_(run),
        arithmetic_(cell),
        old_(run.state),
        new_(run.state + 2 * cell.padded_units) {}

  void Run() {
    const int64_t padded = cell_.padded_units;
    for (int64_t unit = 0; unit < padded; unit += kLanes) StartCarry(unit);
    for (int64_t step = 0; step < run_.count; ++step) {
      if (run_.upcoming) Prefetch(run_.upcoming[step], cell_.features);
      const float* x = run_.gates + step * cell_.gate_stride;
      const bool forwards = step % 2 == 0;
      for (int64_t done = 0; done < padded; done += kLanes) {
        Advance(forwards ? done : padded - kLanes - done, forwards, x);
      }
      std::swap(old_, new_);
      if (run_.outputs) WriteOutput(old_, cell_.units, run_.outputs[step]);
    }
    if (old_ != run_.state) std::memcpy(run_.state, old_, padded * sizeof(float));
  }

 private:
  float* Carry(int64_t unit, int gate) const { return run_.spare + unit * kGates + gate * kLanes; }

  // The first step goes forwards, so it is owed the part from the later units.
  VIVACE_INLINE void StartCarry(int64_t unit) const {
    Tile<1, kGates> tile = {};
    UnitVector<Cell>(cell_, run_, unit).Accumulate(tile, unit + kLanes, cell_.units, old_);
    VIVACE_UNROLL for (int g = 0; g < kGates; ++g) Store(tile.sums[0][g], Carry(unit, g));
  }

  VIVACE_INLINE void Advance(int64_t unit, bool forwards, const float* x) const {
    const UnitVector<Cell> vector(cell_, run_, unit);
    Tile<1, kGates> own;
    VIVACE_UNROLL for (int g = 0; g < kGates; ++g) {
      own.sums[0][g] = vector.Start(g, x, run_.bias) + Load(Carry(unit, g));
    }
    vector.Accumulate(own, unit, unit + kLanes, old_);
    Tile<2, kGates> both = {};
    VIVACE_UNROLL for (int g = 0; g < kGates; ++g) both.sums[0][g] = own.sums[0][g];
    if (forwards) {
      vector.Accumulate(both, 0, unit, old_, new_);
    } else {
      // The neighbour comes last, as its new state is still being computed.
      vector.Accumulate(both, unit + 2 * kLanes, cell_.units, old_, new_);
      vector.Accumulate(both, unit + kLanes, unit + 2 * kLanes, old_, new_);
    }
    VIVACE_UNROLL for (int g = 0; g < kGates; ++g) Store(both.sums[1][g], Carry(unit, g));

    float* c = run_.state + cell_.padded_units + unit;
    const Halfway half = arithmetic_.Begin(both.sums[0], x + unit, cell_.units, Load(c));
    Store(half.first, c);
    Store(arithmetic_.End(half, Load(old_ + unit)), new_ + unit);
  }

  const CellConstants cell_;
  const RowSteps run_;
  const Cell arithmetic_;
  float* old_;
  float* new_;
};

template <typename Cell>
void RunWide(const CellConstants& cell, const RowSteps* runs, int count) {
  for (int i = 0; i < count; ++i) {
    if (runs[i].count > 0) WideRun<Cell>(cell, runs[i]).Run();
  }
}

template <typename Cell>
RowLoop LoopOfWidth(int64_t units) {
  return Cell::kGates * units * units <= kNarrowRecurrentWeights ? RunNarrow<Cell> : RunWide<Cell>;
}

template <typename Activations>
RowLoop LoopWith(const RecurrentKernel::Options& options) {
  using enum RecurrentKernel::Cell;
  if (options.cell == kLstm) return LoopOfWidth<Lstm<Activations>>(options.units);
  if (options.cell == kGru) return LoopOfWidth<Gru<Activations>>(options.units);
  return nullptr;
}

RowLoop LoopForCell(const RecurrentKernel::Options& options) {
  if (options.activation.kind != Activation::kTanh || options.exact_gates) return nullptr;
  const Activation::Kind gate = options.recurrent_activation.kind;
  if (gate == Activation::kSigmoid) return LoopWith<SigmoidAndTanh>(options);
  if (gate == Activation::kHardSigmoid) return LoopWith<HardSigmoidAndTanh>(options);
  return nullptr;
}

constexpr RowLoops kLoops = {LoopForCell};

}  // namespace
VIVACE_SIMD_END

VIVACE_EXPORT_LOOPS(RowLoops)
