#include "runtime/predict.h"

#include <algorithm>

#include "ops/nn/recurrent.h"
#include "runtime/inputs.h"
#include "runtime/pieces.h"
#include "vivace/watch.h"

namespace vivace {
namespace {

// So few rows are not worth the arithmetic of choosing a size for their pieces.
constexpr int64_t kFewRows = 32;
constexpr int64_t kMostEmptyRows = 1 << 20;

// The batch size that the signature fixes, or 0.
int64_t FixedRows(const Signature& signature) {
  const std::optional<Shape>& shape = signature.inputs[0].shape;
  return shape && !shape->empty() ? std::max<int64_t>((*shape)[0], 0) : 0;
}

// For independent rows: pieces whose values stay in cache, and which take a moment at most, so that
// the caller can stop between them. The size never depends on the thread count or on timing.
int64_t FreePieceRows(Stream& stream, std::span<const TensorView> inputs) {
  constexpr size_t kPieceBytes = size_t{8} << 20;
  const Signature& signature = stream.engine().signatures()[0];
  RowCutter cutter(signature, inputs);
  const std::span<const TensorView> row = cutter.Cut(0, 1);
  size_t row_bytes = 1 + stream.ArenaBytes(row);
  for (const TensorView& input : row) row_bytes += input.byte_size();

  // Recurrent layers and late steps do much more for each row than their memory shows.
  const std::optional<Plan>& plan = stream.engine().entry(0).plan;
  const bool heavy =
      !plan || std::any_of(plan->steps.begin(), plan->steps.end(), [](const auto& step) {
        return step.kind == Plan::Place::kLate || step.node->template As<RecurrentOp>();
      });
  return std::clamp<int64_t>(static_cast<int64_t>(kPieceBytes / row_bytes), 1, heavy ? 256 : 4096);
}

}  // namespace

void FitRanks(const Signature& signature, std::span<TensorView> inputs) {
  size_t i = 0;
  for (const TensorSpec& spec : signature.inputs) {
    if (i >= inputs.size()) return;
    TensorView& input = inputs[i];
    i += 1 + spec.ragged_rank;
    if (!spec.shape || spec.ragged_rank > 0 || spec.shape->size() == input.rank()) continue;
    Shape shape = input.shape();
    if (shape.size() == spec.shape->size() + 1 && shape.back() == 1) {
      shape.pop_back();
    } else if (shape.size() + 1 == spec.shape->size() && spec.shape->back() == 1) {
      shape.push_back(1);
    }
    // A shape that is still wrong is reported as the caller gave it.
    const Dims declared = DimsOfDeclared(*spec.shape);
    if (shape.empty() || (!declared.empty() && Unify(declared.From(1), ToDims(shape).From(1)))) {
      input = {input.dtype(), shape, input.bytes()};
    }
  }
}

int64_t PieceRows(Stream& stream, std::span<const TensorView> inputs, int64_t batch_size) {
  const Engine& engine = stream.engine();
  const Function& function = engine.module().functions[0];
  if (batch_size < 0) Fail<InputError>("batch_size is {}, but must be positive", batch_size);
  if (!function.graph || inputs.empty() || inputs.size() != function.graph->input_nodes.size())
    return 0;
  const int64_t rows = RowCount(function.signature, inputs);
  if (rows <= 1) return 0;
  // Rows that hold nothing take no memory, so there may be more than any loop could get through.
  const auto is_empty = [](const TensorView& input) { return input.size() == 0; };
  if (rows > kMostEmptyRows && std::ranges::all_of(inputs, is_empty)) return 0;

  int64_t piece = FixedRows(function.signature);
  if (piece > 0) {
    if (rows % piece != 0) return 0;
  } else if (engine.entry(0).rows_independent) {
    if (rows <= kFewRows) return 0;
    if (!RowsFit(function, inputs)) return 0;
    piece = FreePieceRows(stream, inputs);
  } else if (engine.module().default_batch_size > 0) {
    piece = batch_size > 0 ? batch_size : engine.module().default_batch_size;
  }
  return piece < rows && RowsFit(function, inputs) ? piece : 0;
}

std::vector<Tensor> RunInPieces(Stream& stream, std::span<const TensorView> inputs,
                                int64_t piece_rows, const std::function<void()>& between_pieces) {
  const Signature& signature = stream.engine().signatures()[0];
  const int64_t rows = RowCount(signature, inputs);
  const Stream::Pin pin(stream);
  RowCutter cutter(signature, inputs);
  RowJoiner joiner(signature, DivideRoundingUp(rows, piece_rows));
  for (int64_t first = 0; first < rows; first += piece_rows) {
    if (first > 0 && between_pieces) between_pieces();
    Watch::Check();
    joiner.Add(stream.Run(0, cutter.Cut(first, std::min(piece_rows, rows - first))));
  }
  return joiner.Finish();
}

std::vector<Tensor> CopiesOf(std::span<const TensorView> views) {
  std::vector<Tensor> copies;
  copies.reserve(views.size());
  for (const TensorView& view : views) copies.push_back(Tensor::CopyOf(view));
  return copies;
}

std::vector<Tensor> Predict(Stream& stream, std::span<const TensorView> inputs,
                            const PredictOptions& options) {
  std::vector<TensorView> fitted(inputs.begin(), inputs.end());
  FitRanks(stream.engine().signatures()[0], fitted);
  const int64_t piece_rows = PieceRows(stream, fitted, options.batch_size);
  if (piece_rows == 0) return CopiesOf(stream.Run(0, fitted));
  return RunInPieces(stream, fitted, piece_rows, options.between_pieces);
}

}  // namespace vivace
