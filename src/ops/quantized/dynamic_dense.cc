#include "ops/quantized/dynamic_dense.h"

#include "ops/common.h"
#include "ops/quantized/integer.h"

namespace vivace {

void DynamicDenseOp::Infer(Inference& shapes) {
  const Dims dims = QuantizedDenseOp::ProductDims(shapes);
  shapes.Expect(kScales, {dims.back()}, "the list of scales");
  InferResult(shapes, dims);
}

void DynamicDenseOp::Evaluate(Frame& frame) const {
  const int64_t outputs = frame.input(kWeights).dim(0);
  const int64_t depth = frame.input(kWeights).dim(1);
  for (int64_t i = 0; i < frame.output().size(); ++i) {
    const float* x = frame.in<float>(kX) + i / outputs * depth;
    const int8_t* weights = frame.in<int8_t>(kWeights) + i % outputs * depth;
    double sum = 0;
    for (int64_t k = 0; k < depth; ++k) sum += double{x[k]} * weights[k];
    frame.out<float>()[i] = static_cast<float>(sum * frame.in<float>(kScales)[i % outputs]);
  }
  Finish(frame);
}

}  // namespace vivace
