#include "ops/math/matmul.h"

#include "ops/common.h"
#include "ops/math/reducer.h"
#include "ops/math/unary.h"
#include "ops/strided.h"
#include "vivace/watch.h"

namespace vivace {
namespace {

template <typename T>
struct Matrix {
  const T* data;
  int64_t rows;
  int64_t columns;
  bool transposed;  // Stored column by column.

  T operator()(int64_t row, int64_t column) const {
    return data[transposed ? column * rows + row : row * columns + column];
  }
};

template <typename T>
void Multiply(Frame& frame, const Matrix<T>& a, const Matrix<T>& b, T* out) {
  using Total = typename Reducer<T>::Total;
  auto* totals = frame.Scratch<Total>(b.columns);
  for (int64_t row = 0; row < a.rows; ++row) {
    Watch::Check();
    std::fill_n(totals, b.columns, 0);
    for (int64_t k = 0; k < a.columns; ++k) {
      const Total factor = a(row, k);
      for (int64_t j = 0; j < b.columns; ++j) {
        totals[j] = arithmetic::Add(totals[j], arithmetic::Mul<Total>(factor, b(k, j)));
      }
    }
    for (int64_t j = 0; j < b.columns; ++j) *out++ = static_cast<T>(totals[j]);
  }
}

Dims ProductDims(const Dims& a, const Dims& b, Transposed transposed) {
  const bool is_vector = a.size() == 1 && b.size() == 2 && !transposed.a;
  if ((a.size() < 2 && !is_vector) || b.size() < 2 ||
      Differ(a[a.size() - (transposed.a ? 2 : 1)], b[b.size() - (transposed.b ? 1 : 2)])) {
    Fail<InputError>("matrices of shapes {}{} and {}{} cannot be multiplied", a,
                     transposed.a ? " transposed" : "", b, transposed.b ? " transposed" : "");
  }
  Dims result;
  if (!is_vector) {
    result = Broadcast(a.Sub(0, a.size() - 2), b.Sub(0, b.size() - 2));
    result.push_back(a[a.size() - (transposed.a ? 1 : 2)]);
  }
  result.push_back(b[b.size() - (transposed.b ? 2 : 1)]);
  return result;
}

}  // namespace

std::string MatMulOp::Attributes() const {
  return transposed.a || transposed.b ? fmt::format("ta={}, tb={}", transposed.a, transposed.b)
                                      : "";
}

void MatMulOp::Infer(Inference& shapes) const {
  shapes.Set(0, ProductDims(shapes.dims(0), shapes.dims(1), transposed));
}

void MatMulOp::Evaluate(Frame& frame) const {
  const TensorView& a = frame.input(0);
  const TensorView& b = frame.input(1);
  const TensorView& y = frame.output();
  if (y.size() == 0) return;
  const int64_t rows = y.rank() > 1 ? y.dim(-2) : 1;
  const int64_t depth = a.dim(transposed.a ? -2 : -1);
  const int64_t columns = y.dim(-1);
  const auto batch = [](const TensorView& x) {
    return x.shape().Sub(0, std::max(x.rank() - 2, 0));
  };
  const int rank = batch(y).size();
  VisitNumber(y.dtype(), [&]<typename T>(T) {
    T* out = y.data<T>();
    ForEachRun(batch(y), {BroadcastStrides(batch(a), rank), BroadcastStrides(batch(b), rank)},
               [&](const Run& run) {
                 for (int64_t i = 0; i < run.count; ++i, out += rows * columns) {
                   const T* left = a.data<T>() + (run.start[0] + i * run.step[0]) * rows * depth;
                   const T* right =
                       b.data<T>() + (run.start[1] + i * run.step[1]) * depth * columns;
                   Multiply<T>(frame, {left, rows, depth, transposed.a},
                               {right, depth, columns, transposed.b}, out);
                 }
               });
  });
}

bool MatMulOp::KeepsRowsApart(const Node& node) const {
  if (node.output().rank() > 2) return BroadcastsWithinRows(node);
  return node.output().rank() == 2 && !transposed.a && OnlyFirstCarriesBatch(node);
}

void LinearOp::InferResult(Inference& shapes, const Dims& result) {
  shapes.Expect(kBias, {result.back()}, "the bias");
  shapes.Set(0, shapes.Expect(kResidual, result, "the residual"));
}

void LinearOp::Finish(Frame& frame) const {
  const TensorView& y = frame.output();
  VisitFloat(y.dtype(), [&]<typename T>(T) {
    const T* bias = frame.in<T>(kBias);
    const T* residual = frame.in<T>(kResidual);
    T* out = y.data<T>();
    for (int64_t i = 0; i < y.size(); ++i) {
      if (bias != nullptr) out[i] += bias[i % y.dim(-1)];
      if (residual != nullptr) out[i] += residual[i];
    }
  });
  ActivateInPlace(activation, y);
}

bool LinearOp::KeepsRowsApart(const Node& node) {
  return node.output().rank() > 1 && CarriesBatch(node, kX) && !CarriesBatch(node, kWeights);
}

void DenseOp::Infer(Inference& shapes) {
  InferResult(shapes, ProductDims(shapes.dims(kX), shapes.Ranked(kWeights, 2, "the weights"), {}));
}

void DenseOp::Evaluate(Frame& frame) const {
  MatMulOp().Evaluate(frame);
  Finish(frame);
}

Value MatMul(Value a, Value b, Transposed transposed) {
  RequireSameDType(a, b);
  const Values wide = {Widened(a), Widened(b)};
  return Cast(Emit(MatMulOp{transposed}, wide, wide[0].dtype()), a.dtype());
}

}  // namespace vivace
