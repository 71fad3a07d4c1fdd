#include "graph/leaves.h"

#include "base/convert.h"

namespace vivace {

void LeafOp::Evaluate(Frame& /*frame*/) { Fail<Error>("a leaf of the graph was given no value"); }

std::string LiteralOp::Attributes() const {
  // Anything long is told apart by its address, which stays taken while this op lives.
  if (value.size() > kMaxRank || value.dtype() == DType::kString ||
      value.dtype() == DType::kComplex64) {
    return fmt::format("{} at {}", value.shape(), static_cast<const void*>(value.bytes()));
  }
  std::string text = ToString(value.shape());
  if (IsFloat(value.dtype())) {
    for (const double number : ToDoubles(value)) text += fmt::format(" {}", number);
  } else {
    for (const int64_t number : ToInts(value)) text += " " + std::to_string(number);
  }
  return text;
}

}  // namespace vivace
