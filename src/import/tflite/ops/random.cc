#include "ops/random/random.h"

#include "import/tflite/op_table.h"
#include "ops/math/unary.h"

namespace vivace::tflite {
namespace {

// The seeds in their options give way to the user's.

template <Value (*kDraw)(const RandomStream&, Value, DType)>
Value Floats(Operation& op) {
  return kDraw(FreshStream(), op.Input(0), op.OutputType());
}

Value Multinomial(Operation& op) {
  return Cast(Categorical(FreshStream(), op.Input(0), op.Input(1)), op.OutputType());
}

constexpr OpKind kOps[] = {
    {"MULTINOMIAL", Multinomial},
    {"RANDOM_STANDARD_NORMAL", Floats<Normal>},
    {"RANDOM_UNIFORM", Floats<Uniform>},
};

}  // namespace

OpTable RandomOps() { return kOps; }

}  // namespace vivace::tflite
