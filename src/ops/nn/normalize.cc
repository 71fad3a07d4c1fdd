#include "ops/nn/normalize.h"

#include <algorithm>
#include <cmath>

#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/common.h"
#include "ops/math/binary.h"
#include "ops/math/reduce.h"
#include "ops/math/unary.h"

namespace vivace {
namespace {

// Calls `compute(x, y)` with spans over each line of input 0, and of the output, along the last
// axis.
template <typename F>
void ForEachLine(Frame& frame, F compute) {
  const TensorView& x = frame.input(0);
  VisitFloat(x.dtype(), [&]<typename T>(T) {
    const int64_t length = x.dim(-1);
    for (int64_t at = 0; at < x.size(); at += length) {
      compute(x.values<const T>().subspan(at, length),
              frame.output().values<T>().subspan(at, length));
    }
  });
}

Value SoftmaxAlong(Value x, int axis, bool log) {
  if (axis != -1 && ResolveAxis(axis, x.rank()) != x.rank() - 1) {
    return MoveAxis(SoftmaxAlong(MoveAxis(x, axis, -1), -1, log), -1, axis);
  }
  const Value wide = WidenedFloat(x);
  return Cast(Emit(SoftmaxOp{log}, {wide}, wide.dtype()), x.dtype());
}

}  // namespace

void SoftmaxOp::Infer(Inference& shapes) {
  ResolveAxis(-1, shapes.dims(0).size());
  shapes.Set(0, shapes.dims(0));
}

void SoftmaxOp::Evaluate(Frame& frame) const {
  ForEachLine(frame, [&]<typename T>(std::span<const T> x, std::span<T> y) {
    const double largest = *std::max_element(x.begin(), x.end());
    double sum = 0;
    for (const T value : x) sum += std::exp(value - largest);
    for (size_t i = 0; i < x.size(); ++i) {
      y[i] = static_cast<T>(log ? x[i] - largest - std::log(sum) : std::exp(x[i] - largest) / sum);
    }
  });
}

bool SoftmaxOp::KeepsRowsApart(const Node& node) { return WorksWithinRows(node, -1); }

void LayerNormOp::Infer(Inference& shapes) {
  const Dims dims = shapes.dims(0);
  const Dim length = dims[ResolveAxis(-1, dims.size())];
  shapes.Expect(1, {length}, "the scale");
  shapes.Expect(2, {length}, "the offset");
  shapes.Set(0, dims);
}

void LayerNormOp::Evaluate(Frame& frame) const {
  ForEachLine(frame, [&]<typename T>(std::span<const T> x, std::span<T> y) {
    const auto count = static_cast<double>(x.size());
    double sum = 0;
    for (const T value : x) sum += value;
    const double mean = centred ? sum / count : 0;
    double squares = 0;
    for (const T value : x) squares += (value - mean) * (value - mean);
    const double deviation = std::sqrt(squares / count + epsilon);
    const T* scale = frame.in<T>(1);
    const T* offset = frame.in<T>(2);
    for (size_t i = 0; i < x.size(); ++i) {
      y[i] = static_cast<T>((x[i] - mean) / deviation * (scale ? scale[i] : 1) +
                            (offset ? offset[i] : 0));
    }
  });
}

bool LayerNormOp::KeepsRowsApart(const Node& node) { return WorksWithinRows(node, -1); }

std::string GroupNormOp::Attributes() const {
  return fmt::format("{}, groups of {}, {}", epsilon, group, ToString(activation));
}

void GroupNormOp::Infer(Inference& shapes) const {
  const Dim channels = shapes.Ranked(0, 3, "the images").back();
  if (channels.known() && channels.value() % group != 0) {
    Fail<InputError>("{} channels do not make groups of {}", channels, group);
  }
  LayerNormOp::Infer(shapes);
}

void GroupNormOp::Evaluate(Frame& frame) const {
  const TensorView& x = frame.input(0);
  const int64_t channels = x.dim(2);
  const auto count = static_cast<double>(x.dim(1) * group);
  const float* scale = frame.in<float>(1);
  const float* offset = frame.in<float>(2);
  for (int64_t image = 0; x.size() > 0 && image < x.dim(0); ++image) {
    for (int64_t first = 0; first < channels; first += group) {
      const auto for_each = [&](auto visit) {
        for (int64_t pixel = image * x.dim(1); pixel < (image + 1) * x.dim(1); ++pixel) {
          for (int64_t c = first; c < first + group; ++c) {
            visit(double{x.data<float>()[pixel * channels + c]}, c, pixel * channels + c);
          }
        }
      };
      double mean = 0;
      double variance = 0;
      for_each([&](double value, int64_t, int64_t) { mean += value / count; });
      for_each(
          [&](double value, int64_t, int64_t) { variance += std::pow(value - mean, 2) / count; });
      for_each([&](double value, int64_t c, int64_t at) {
        const double standard = (value - mean) / std::sqrt(variance + epsilon);
        frame.out<float>()[at] = static_cast<float>(
            activation(standard * (scale ? scale[c] : 1) + (offset ? offset[c] : 0)));
      });
    }
  }
}

void ScaleShiftOp::Evaluate(Frame& frame) const {
  ForEachLine(frame, [&]<typename T>(std::span<const T> x, std::span<T> y) {
    for (size_t i = 0; i < x.size(); ++i) {
      y[i] = static_cast<T>(activation(x[i] * frame.in<T>(1)[i] + frame.in<T>(2)[i]));
    }
  });
}

Value Softmax(Value x, int axis) { return SoftmaxAlong(x, axis, false); }
Value LogSoftmax(Value x, int axis) { return SoftmaxAlong(x, axis, true); }

Value Standardize(Value x, const Shape& axes, double epsilon) {
  const Value wide = WidenedFloat(x);
  if (axes.size() == 1 && (axes[0] == -1 || (x.ranked() && axes[0] == x.rank() - 1))) {
    return Cast(Emit(LayerNormOp{epsilon}, {wide}, wide.dtype()), x.dtype());
  }
  const Value centred = wide - Mean(wide, axes, true);
  return Cast(centred * Rsqrt(Mean(Square(centred), axes, true) + epsilon), x.dtype());
}

}  // namespace vivace
