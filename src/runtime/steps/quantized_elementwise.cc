#include "kernels/quantized/elementwise.h"
#include "kernels/split.h"
#include "ops/common.h"
#include "ops/quantized/quantize.h"
#include "runtime/steps/broadcast.h"
#include "runtime/steps/geometry.h"
#include "runtime/steps/makers.h"
#include "runtime/steps/quantized.h"

namespace vivace {
namespace {

// These steps keep nothing but a few numbers, so each is a function of the kernels and the frame.
template <typename Function>
std::unique_ptr<Kernel> Step(std::string_view name, Function function) {
  struct FunctionStep final : Kernel {
    FunctionStep(std::string_view name, Function function) : label(name), function(function) {}
    std::string_view name() const override { return label; }
    void Run(Frame& frame) const override {
      if (frame.output().size() > 0) function(kernels, frame);
    }

    std::string_view label;
    Function function;
    ByteKernels kernels;
  };
  return std::make_unique<FunctionStep>(name, function);
}

std::unique_ptr<Kernel> ConversionStep(const Node& node, const QuantizationOp& op, Value bytes) {
  const ByteRange range = ByteRange::Full(bytes.dtype() == DType::kInt8);
  const int64_t zero = op.quantization.zero_points[0];
  if (!IsByte(bytes.dtype()) || op.per_axis() || zero < range.low || zero > range.high)
    return nullptr;
  const ByteCoding coding = CodingOf(bytes, static_cast<int>(zero));
  const float scale = op.quantization.scales[0];
  if (bytes == node.output()) {
    return Step("vector quantize", [=](const ByteKernels& kernels, Frame& frame) {
      kernels.Quantize(frame.in<float>(0), frame.output().size(), scale, coding,
                       BytesOf(frame.output()), frame.threads());
    });
  }
  return Step("vector dequantize", [=](const ByteKernels& kernels, Frame& frame) {
    kernels.Dequantize(BytesOf(frame.input(0)), frame.output().size(), scale, coding,
                       frame.out<float>(), frame.threads());
  });
}

std::unique_ptr<Kernel> TableStep() {
  return Step("8-bit table", [](const ByteKernels& kernels, Frame& frame) {
    kernels.LookUp(BytesOf(frame.input(0)), frame.output().size(), BytesOf(frame.input(1)),
                   BytesOf(frame.output()), frame.threads());
  });
}

std::unique_ptr<Kernel> BinaryStep(const Node& node, const QuantizedBinaryOp& op) {
  const bool product = op.fn == BinaryFn::kMul;
  const ByteArithmetic arithmetic = {
      .product = product,
      .a = CodingOf(node.input(0), op.a.zero),
      .b = CodingOf(node.input(1), op.b.zero),
      .a_scale = op.a.scale / op.result.scale * (product ? op.b.scale : 1),
      .b_scale = (op.fn == BinaryFn::kSub ? -op.b.scale : op.b.scale) / op.result.scale,
      .offset = static_cast<float>(op.result.zero),
      .range = RangeOf(op.result)};
  return Step("8-bit arithmetic", [=](const ByteKernels& kernels, Frame& frame) {
    const auto matrix = [&](int input, const BroadcastBlock::Operand& operand) {
      return ByteMatrix{BytesOf(frame.input(input)) + operand.start, operand.row_stride,
                        operand.column_stride};
    };
    ForEachBroadcastBlock(frame, [&](const BroadcastBlock& block) {
      kernels.Combine(arithmetic, matrix(0, block.a), matrix(1, block.b), block.rows, block.columns,
                      BytesOf(frame.output()) + block.start, frame.threads());
    });
  });
}

std::unique_ptr<Kernel> PoolStep(const Node& node, const QuantizedPoolOp& op) {
  const ByteCoding coding = CodingOf(node.input(0), op.x.zero);
  return Step("8-bit pool", [&op, coding](const ByteKernels& kernels, Frame& frame) {
    const TensorView& x = frame.input(0);
    const TensorView& y = frame.output();
    const Geometry geometry = GeometryOf(op.window, op.TapsOver(x.shape()), x.shape(), y.shape());
    if (x.size() == 0 || geometry.taps() > ByteKernels::kLongest) return op.Evaluate(frame);
    if (!op.average) {
      return kernels.MaxPool(geometry, x.dim(-1), BytesOf(x), coding, BytesOf(y), frame.threads());
    }
    kernels.AveragePool(geometry, x.dim(-1), BytesOf(x), coding, op.x.scale / op.result.scale,
                        static_cast<float>(op.result.zero), RangeOf(op.result), BytesOf(y),
                        frame.threads());
  });
}

std::unique_ptr<Kernel> ResizeStep(const QuantizedResizeOp& op) {
  return Step("8-bit resize", [&op](const ByteKernels& kernels, Frame& frame) {
    const TensorView& x = frame.input(0);
    const TensorView& y = frame.output();
    const AroundAxis around(x.shape(), ResolveAxis(op.resize.axis, x.rank()));
    const int64_t size = y.dim(op.resize.axis);
    const Resampler resampler(op.resize.sampling, around.length, size);
    const double work = static_cast<double>(y.size()) * kWorkPerInstruction;
    ForEachShare(around.outer * size, 1, work, frame.threads(), [&](Interval part, int) {
      for (int64_t line = part.first; line < part.end; ++line) {
        Tap taps[2] = {};
        resampler.TapsAt(line % size, taps);
        const float* lines = x.data<float>() + line / size * around.length * around.inner;
        kernels.Blend(lines + taps[0].index * around.inner, taps[0].weight / op.result.scale,
                      lines + taps[1].index * around.inner, taps[1].weight / op.result.scale,
                      static_cast<float>(op.result.zero), around.inner, RangeOf(op.result),
                      BytesOf(y) + line * around.inner);
      }
    });
  });
}

std::unique_ptr<Kernel> ArgMaxStep(const Node& node) {
  const ByteCoding coding = CodingOf(node.input(0));
  return Step("8-bit argmax", [=](const ByteKernels& kernels, Frame& frame) {
    kernels.ArgMax(BytesOf(frame.input(0)), frame.output().size(), frame.input(0).dim(-1), coding,
                   frame.out<int64_t>(), frame.threads());
  });
}

}  // namespace

std::unique_ptr<Kernel> MakeByteKernel(const Node& node, Constants& /*constants*/) {
  if (const auto* op = node.As<QuantizeOp>()) return ConversionStep(node, *op, node.output());
  if (const auto* op = node.As<DequantizeOp>()) return ConversionStep(node, *op, node.input(0));
  if (node.As<TableOp>()) return TableStep();
  if (const auto* op = node.As<QuantizedBinaryOp>()) return BinaryStep(node, *op);
  if (const auto* op = node.As<QuantizedPoolOp>()) return PoolStep(node, *op);
  if (const auto* op = node.As<QuantizedResizeOp>()) return ResizeStep(*op);
  if (node.As<QuantizedArgMaxOp>()) return ArgMaxStep(node);
  return nullptr;
}

}  // namespace vivace
