// The steps whose weights are large: they are shared, and may be stored narrow.

#include <algorithm>

#include "eval/constants.h"
#include "kernels/matmul/float_matrix.h"
#include "kernels/matmul/half_matrix.h"
#include "kernels/matmul/packed_matrix.h"
#include "kernels/quantized/dynamic.h"
#include "kernels/quantized/narrow_table.h"
#include "kernels/split.h"
#include "ops/array/gather.h"
#include "ops/array/layout.h"
#include "ops/common.h"
#include "ops/math/matmul.h"
#include "ops/math/unary.h"
#include "ops/quantized/dynamic_dense.h"
#include "runtime/steps/makers.h"

namespace vivace {
namespace {

// Smaller weights stay in cache as they are, and narrowing them would cost accuracy for no gain.
constexpr int64_t kFewestWeights = 32 << 10;
constexpr int64_t kShortestSide = 64;
constexpr int64_t kFewestTableWeights = 256 << 10;

class StoredDenseStep final : public Kernel {
 public:
  StoredDenseStep(const std::shared_ptr<const void>& matrix, const Tensor& bias,
                  const Activation& activation)
      : matrix_(std::static_pointer_cast<const StoredMatrix>(matrix)),
        bias_(PaddedCopy(bias.data<float>(), bias.size())),
        epilogue_(activation, ActiveIsa()) {}

  std::string_view name() const override { return matrix_->name(); }

  void Run(Frame& frame) const override {
    const TensorView& x = frame.input(LinearOp::kX);
    const size_t scratch = matrix_->ScratchBytes(frame.threads());
    matrix_->Multiply({SizeBetween(x.shape(), 0, x.rank() - 1), x.data<float>(), bias_.as<float>(),
                       frame.in<float>(LinearOp::kResidual), frame.out<float>(), epilogue_},
                      scratch > 0 ? frame.Scratch(scratch) : nullptr, frame.threads());
  }

 private:
  std::shared_ptr<const StoredMatrix> matrix_;
  Buffer bias_;
  Epilogue epilogue_;
};

class NarrowGatherStep final : public Kernel {
 public:
  NarrowGatherStep(const GatherOp& op, const std::shared_ptr<const void>& table)
      : op_(op), table_(std::static_pointer_cast<const NarrowTable>(table)) {}

  std::string_view name() const override { return "narrow table"; }

  void Run(Frame& frame) const override {
    const int64_t count = frame.input(1).size();
    const int64_t width = frame.input(0).dim(1);
    auto* const rows = frame.Scratch<int64_t>(count);
    op_.CheckIndices(frame, rows);
    ForEachPiece(count, width, frame.threads(), [&](int64_t first, int64_t size) {
      for (int64_t i = first; i < first + size; ++i)
        table_->ReadRow(rows[i], frame.out<float>() + i * width);
    });
  }

 private:
  const GatherOp& op_;
  std::shared_ptr<const NarrowTable> table_;
};

// What was asked for, or else the 16-bit floats that the weights were cast from.
Precision PrecisionFor(Value weights, Precision asked) {
  while (weights.node().op->traits().is_view || weights.node().As<TransposeOp>())
    weights = weights.node().input(0);
  const DType own = weights.node().As<CastOp>() ? weights.node().input(0).dtype() : weights.dtype();
  if (asked >= Precision::kInt8 || SizeOf(own) != 2 || !IsFloat(own)) return asked;
  return own == DType::kFloat16 ? Precision::kFloat16 : Precision::kBFloat16;
}

std::shared_ptr<const StoredMatrix> Store(MatrixView view, int64_t depth, int64_t columns,
                                          Precision precision, int threads, bool spent) {
  if (precision >= Precision::kInt8)
    return std::make_shared<DynamicGemm>(view, depth, columns, precision, threads);
  if (precision != Precision::kFloat32)
    return std::make_shared<HalfMatrix>(view, depth, columns, precision, threads);
  return std::make_shared<FloatMatrix>(
      view, depth, columns, threads, [&](std::span<const float> band) {
        if (spent && band.size() < static_cast<size_t>(depth * columns))
          DiscardPages(band.data(), band.size_bytes());
      });
}

}  // namespace

std::unique_ptr<Kernel> MakeStoredDenseKernel(const Node& node, Constants& constants) {
  const auto* op = node.As<DenseOp>();
  const Value weights = node.input(DenseOp::kWeights);
  if (op == nullptr || !MakesFloats(node) || !IsFixed(weights) || !IsFixed(node.input(op->kBias)))
    return nullptr;
  const int64_t depth = weights.size(0);
  const int64_t columns = weights.size(1);
  if (depth * columns < kFewestWeights || std::min(depth, columns) < kShortestSide) return nullptr;
  Packings& packings = constants.packings();
  Precision precision = PrecisionFor(weights, packings.precision());
  if (precision >= Precision::kInt8 && depth > DynamicGemm::kMostDepth)
    precision = Precision::kBFloat16;
  // So wide a layer scores a vocabulary, and its errors go straight into the choice of a token.
  if (precision == Precision::kInt4 && columns > 16 << 10) precision = Precision::kInt8;

  // Weights that a file has with their outputs first are packed as they lie.
  const bool turned = MovesFirstAxisLast(weights.node());
  const int64_t row_stride = turned ? 1 : columns;
  const int64_t column_stride = turned ? depth : 1;
  constants.Skip(op->kWeights);
  const auto matrix = packings.Get(
      turned ? weights.node().input(0) : weights,
      fmt::format("matrix {} {}", row_stride, column_stride),
      [&](const Tensor& tensor, bool spent) {
        const auto stored = Store({tensor.data<float>(), row_stride, column_stride}, depth, columns,
                                  precision, packings.threads(), spent);
        return Packing{stored, [=](float* to) { stored->Unpack(to, row_stride, column_stride); }};
      });
  return std::make_unique<StoredDenseStep>(matrix, constants.Take(op->kBias), op->activation);
}

std::unique_ptr<Kernel> MakeDynamicDenseKernel(const Node& node, Constants& constants) {
  const auto* op = node.As<DynamicDenseOp>();
  if (op == nullptr) return nullptr;
  const Tensor scales = constants.Take(op->kScales);
  const std::string form =
      "scaled " + std::string(reinterpret_cast<const char*>(scales.bytes()), scales.byte_size());
  constants.Skip(op->kWeights);
  Packings& packings = constants.packings();
  const auto matrix =
      packings.Get(node.input(op->kWeights), form, [&](const Tensor& bytes, bool /*spent*/) {
        const std::shared_ptr<const StoredMatrix> stored =
            std::make_shared<DynamicGemm>(bytes.data<int8_t>(), bytes.dim(1), bytes.dim(0),
                                          scales.data<float>(), packings.threads());
        return Packing{stored};
      });
  return std::make_unique<StoredDenseStep>(matrix, constants.Take(op->kBias), op->activation);
}

std::unique_ptr<Kernel> MakeNarrowGatherKernel(const Node& node, Constants& constants) {
  const auto* op = node.As<GatherOp>();
  const Value table = node.input(0);
  if (op == nullptr || op->axis != 0 || op->batch_axes != 0 || !MakesFloats(node) ||
      !IsFixed(table) || table.rank() != 2)
    return nullptr;
  const int64_t rows = table.size(0);
  const int64_t width = table.size(1);
  Packings& packings = constants.packings();
  const Precision precision = PrecisionFor(table, packings.precision());
  if (precision == Precision::kFloat32 || rows * width < kFewestTableWeights ||
      width < kShortestSide / 2)
    return nullptr;
  constants.Skip(0);
  const auto narrow = packings.Get(table, "table", [&](const Tensor& tensor, bool /*spent*/) {
    const auto made = std::make_shared<const NarrowTable>(tensor.data<float>(), rows, width,
                                                          precision, packings.threads());
    return Packing{made, [=](float* to) {
                     for (int64_t row = 0; row < rows; ++row) made->ReadRow(row, to + row * width);
                   }};
  });
  return std::make_unique<NarrowGatherStep>(*op, narrow);
}

}  // namespace vivace
