#include <numeric>

#include "import/keras/functions/common.h"
#include "ops/math/matmul.h"

namespace vivace::keras {
namespace {

// As in NumPy, a vector counts as a row on the left and as a column on the right.
Object MatMulFunction(const Call& call) {
  const Values pair = Promoted({call[0], call[1]});
  const Transposed transposed = {call[2].AsBool() || call[4].AsBool(),
                                 call[3].AsBool() || call[5].AsBool()};
  if (pair[1].rank() == 1) return Squeeze(MatMul(pair[0], ExpandDims(pair[1], 1)), {-1});
  if (pair[0].rank() == 1) return Squeeze(MatMul(ExpandDims(pair[0], 0), pair[1]), {-2});
  return MatMul(pair[0], pair[1], transposed);
}

Value Contract(Value a, Value b, const Shape& axes_a, const Shape& axes_b) {
  if (axes_a.size() != axes_b.size())
    Fail<FormatError>("axes {} and {} do not pair up", axes_a, axes_b);
  const std::string left = std::string("abcdefgh").substr(0, a.rank());
  std::string right = std::string("ijklmnop").substr(0, b.rank());
  std::string result = left + right;
  for (int i = 0; i < axes_a.size(); ++i) {
    char& letter = right[ResolveAxis(axes_b[i], b.rank())];
    std::erase(result, letter);
    letter = left[ResolveAxis(axes_a[i], a.rank())];
    std::erase(result, letter);
  }
  return Einsum(fmt::format("{},{}->{}", left, right, result), {a, b});
}

Object Dot(const Call& call) {
  const Values pair = Promoted({call[0], call[1]});
  return Contract(pair[0], pair[1], {-1}, {pair[1].rank() > 1 ? -2 : -1});
}

Object TensorDot(const Call& call) {
  const Values pair = Promoted({call[0], call[1]});
  if (call[2].is_sequence() && call[2].items().size() == 2) {
    return Contract(pair[0], pair[1], call[2].items()[0].AsAxes(), call[2].items()[1].AsAxes());
  }
  Shape last = Shape::Filled(call[2].AsAxis(), 0);
  Shape first = last;
  std::iota(last.begin(), last.end(), -last.size());
  std::iota(first.begin(), first.end(), 0);
  return Contract(pair[0], pair[1], last, first);
}

Object BatchDotFunction(const Call& call) {
  const Value b = call.value(1);
  const Shape axes = call[2].is_none() ? Shape{-1, b.rank() == 2 ? -1 : -2} : call[2].AsAxes();
  if (axes.empty()) Fail<FormatError>("it is given no axes");
  return BatchDot(call.value(0), b, static_cast<int>(axes[0]), static_cast<int>(axes.back()));
}

// A layer made for tf.einsum has its operands first, and the equation as a keyword.
Object EinsumFunction(const Call& call) {
  Object::Items operands = call[0].items();
  Object equation = call[1];
  if (!operands.empty() && operands[0].is_string()) {
    equation = operands[0];
    operands.erase(operands.begin());
  }
  if (operands.size() == 1 && operands[0].is_sequence()) operands = Object(operands[0]).items();
  return Einsum(equation.AsString(), Promoted(operands));
}

constexpr FunctionKind kFunctions[] = {
    {"matmul operator.matmul raw.MatMul raw.BatchMatMul raw.BatchMatMulV2",
     "a|x|x1 b|y|x2 transpose_a transpose_b adjoint_a|adj_x adjoint_b|adj_y", MatMulFunction},
    {"dot", "x|x1 y|x2", Dot},
    {"tensordot", "a|x1 b|x2 axes=2", TensorDot},
    {"K.batch_dot", "x y axes", BatchDotFunction},
    {"einsum", "*inputs equation|subscripts", EinsumFunction},
};

}  // namespace

FunctionTable ProductFunctions() { return kFunctions; }

}  // namespace vivace::keras
