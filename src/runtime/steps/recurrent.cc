#include "ops/nn/recurrent.h"

#include <algorithm>

#include "kernels/recurrent/recurrent.h"
#include "ops/array/gather.h"
#include "ops/common.h"
#include "runtime/steps/makers.h"

namespace vivace {
namespace {

RecurrentKernel::Cell KernelCell(Cell::Kind kind) {
  using enum RecurrentKernel::Cell;
  constexpr RecurrentKernel::Cell kCells[] = {kLstm, kGruResetBefore, kGru, kSimple};
  return kCells[kind];
}

RecurrentKernel Pack(const RecurrentOp& op, Constants& constants) {
  std::vector<Tensor> held;
  std::vector<RecurrentKernel::Weights> directions;
  for (int d = 0; d < op.directions(); ++d) {
    const auto take = [&](int role) {
      return held.emplace_back(constants.Take(op.InputOf(d, role))).data<float>();
    };
    directions.push_back({take(op.kKernel), take(op.kRecurrentKernel), take(op.kBias),
                          take(op.kRecurrentBias), op.reverse[d]});
  }
  return {{.cell = KernelCell(op.cell.kind),
           .features = held[op.kKernel].dim(0),
           .units = held[op.kRecurrentKernel].dim(0),
           .activation = op.cell.activation,
           .recurrent_activation = op.cell.gate_activation,
           .cell_clip = static_cast<float>(op.cell.clip),
           .zero_masked_output = op.masked_output == MaskedOutput::kZero,
           .exact_gates = op.cell.exact_gates},
          directions};
}

// Writes the row of the table that each id picks.
void FindRows(const TensorView& ids, int64_t count, OutOfRange rule, int32_t* rows) {
  Visit<int32_t, int64_t>(ids.dtype(), [&]<typename T>(T) {
    for (const T id : ids.values<const T>()) {
      *rows++ = static_cast<int32_t>(CheckedIndex(id, count, rule));
    }
  });
}

class RecurrentStep final : public Kernel {
 public:
  RecurrentStep(const RecurrentOp& op, Constants& constants)
      : op_(op), kernel_(Pack(op, constants)) {}

  std::string_view name() const override { return "fused recurrent"; }

  void Run(Frame& frame) const override {
    const TensorView& x = frame.input(op_.kX);
    const bool by_ids = frame.has_input(op_.kTable);
    RecurrentKernel::Call call{.batch = x.dim(0),
                               .steps = x.dim(1),
                               .input = frame.in<float>(by_ids ? op_.kTable : op_.kX),
                               .mask = frame.in<bool>(op_.kMask)};
    for (int d = 0; d < op_.directions(); ++d) {
      const auto out = [&](int role) { return frame.out<float>(op_.OutputOf(d, role)); };
      call.directions[d] = {.initial_h = frame.in<float>(op_.InputOf(d, op_.kInitialH)),
                            .initial_c = frame.in<float>(op_.InputOf(d, op_.kInitialC)),
                            .sequence = op_.sequences ? out(op_.kSequence) : nullptr,
                            .final_h = out(op_.kH),
                            .final_c = op_.cell.kind == Cell::kLstm ? out(op_.kC) : nullptr};
    }
    const size_t size =
        RoundUp(kernel_.ScratchBytes(call.batch, call.steps, frame.threads()), kAlignment);
    std::byte* scratch = frame.Scratch(size + (by_ids ? x.size() * sizeof(int32_t) : 0));
    if (by_ids) {
      auto* rows = reinterpret_cast<int32_t*>(scratch + size);
      FindRows(x, frame.input(op_.kTable).dim(0), op_.out_of_range, rows);
      call.ids = rows;
    }
    kernel_.Run(call, scratch, frame.threads());
  }

 private:
  const RecurrentOp& op_;
  RecurrentKernel kernel_;
};

}  // namespace

std::unique_ptr<Kernel> MakeRecurrentKernel(const Node& node, Constants& constants) {
  const auto* op = node.As<RecurrentOp>();
  if (op == nullptr || !MakesFloats(node)) return nullptr;
  for (int d = 0; d < op->directions(); ++d) {
    for (int role = op->kKernel; role < op->kInitialH; ++role) {
      const Value weights = node.input(op->InputOf(d, role));
      if (!IsFixed(weights) || (weights && Product(weights.dims()) == 0)) return nullptr;
    }
  }
  return std::make_unique<RecurrentStep>(*op, constants);
}

}  // namespace vivace
