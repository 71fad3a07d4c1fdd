#include "ops/common.h"

#include "ops/math/unary.h"

namespace vivace {

bool CarriesBatch(const Node& node, size_t input) {
  const Value value = node.input(input);
  return value && value.rank() > 0 && value.dim(0) == node.output().dim(0);
}

bool OnlyFirstCarriesBatch(const Node& node) {
  for (size_t i = 1; i < node.inputs.size(); ++i) {
    if (CarriesBatch(node, i)) return false;
  }
  return CarriesBatch(node, 0);
}

bool WorksWithinRows(const Node& node, int64_t axis) {
  return OnlyFirstCarriesBatch(node) && ResolveAxis(axis, node.input(0).rank()) != 0;
}

bool BroadcastsWithinRows(const Node& node) {
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (CarriesBatch(node, i) && node.input(i).rank() != node.output().rank()) return false;
  }
  return true;
}

Value Widened(Value x) {
  if (!x) return x;
  switch (x.dtype()) {
    case DType::kFloat64:
    case DType::kInt64:
      return x;
    case DType::kUInt32:
      return Cast(x, DType::kInt64);
    case DType::kUInt64:
    case DType::kComplex64:
    case DType::kString:
      Fail<UnsupportedError>("it is not computed for {}", x.dtype());
    default:
      return Cast(x, IsFloat(x.dtype()) ? DType::kFloat32 : DType::kInt32);
  }
}

Value WidenedFloat(Value x) {
  if (x && !IsFloat(x.dtype())) Fail<InputError>("it takes floats, not {}", x.dtype());
  return Widened(x);
}

Value AsIndex(Value x) {
  if (!IsInteger(x.dtype())) Fail<InputError>("indices and sizes are integers, not {}", x.dtype());
  return x.dtype() == DType::kInt32 ? x : Cast(x, DType::kInt64);
}

}  // namespace vivace
