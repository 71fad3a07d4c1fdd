#include "ops/nn/prelu.h"

#include <algorithm>

#include "ops/common.h"

namespace vivace {

void PreluOp::Infer(Inference& shapes) {
  const Dims x = shapes.dims(0);
  shapes.Expect(1, x.From(std::max(x.size() - shapes.dims(1).size(), 0)), "the slopes");
  shapes.Set(0, x);
}

void PreluOp::Evaluate(Frame& frame) {
  const TensorView& y = frame.output();
  VisitFloat(y.dtype(), [&]<typename T>(T) {
    const T* x = frame.in<T>(0);
    const T* slopes = frame.in<T>(1);
    for (int64_t i = 0; i < y.size(); ++i) {
      y.data<T>()[i] =
          std::max(x[i], T{0}) + slopes[i % frame.input(1).size()] * std::min(x[i], T{0});
    }
  });
}

bool PreluOp::KeepsRowsApart(const Node& node) {
  return OnlyFirstCarriesBatch(node) && node.input(1).rank() < node.output().rank();
}

}  // namespace vivace
