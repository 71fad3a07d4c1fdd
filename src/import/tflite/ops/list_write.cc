#include "import/tflite/ops/list_write.h"

#include "graph/builder.h"
#include "graph/infer.h"
#include "ops/control/control.h"
#include "ops/math/binary.h"

namespace vivace::tflite {
namespace {

// Whether a vector is known to hold `number` from position `first` on.
bool HoldsFrom(int first, Value vector, int64_t number) {
  const std::optional<Dims> contents = KnownContents(vector);
  return contents && contents->size() >= first &&
         contents->From(first) == Dims::Filled(contents->size() - first, number);
}

bool IsSuccessor(Value next, Value index) {
  if (!next || !index) return false;
  const auto* sum = next.node().As<BinaryOp>();
  return sum != nullptr && sum->fn == BinaryFn::kAdd && next.node().input(0) == index &&
         HoldsFrom(0, next.node().input(1), 1);
}

}  // namespace

Value AsListWrite(const Operation& concatenation) {
  if (concatenation.input_count() != 3 || IsQuantized(concatenation.OutputInfo())) return {};
  const std::optional<Operation> head = concatenation.Producer(0, "SLICE");
  const std::optional<Operation> tail = concatenation.Producer(2, "SLICE");
  const Value rows = concatenation.Input(1);
  if (!head || !tail || head->Input(0) != tail->Input(0) || !rows.ranked() || rows.rank() == 0 ||
      rows.dim(0) != 1) {
    return {};
  }
  enum { kBegin = 1, kSize };
  const Value index = Element(head->Input(kSize), 0).value;
  const bool matches = HoldsFrom(0, head->Input(kBegin), 0) &&
                       HoldsFrom(1, head->Input(kSize), -1) &&
                       IsSuccessor(Element(tail->Input(kBegin), 0).value, index) &&
                       HoldsFrom(1, tail->Input(kBegin), 0) && HoldsFrom(0, tail->Input(kSize), -1);
  return matches ? SetRow(head->Input(0), index, Squeeze(rows, {0})) : Value();
}

Value AsOnlyRowWrite(Value list, Value next) {
  const std::optional<Shape> shape = list.shape();
  if (next == list || !next.node().As<ReshapeOp>() || !shape || shape->empty() ||
      next.shape() != shape)
    return next;
  const Value row = next.node().input(0);
  return (*shape)[0] == 1 && row.shape() == shape->From(1) ? SetRow(list, Int(0), row) : next;
}

}  // namespace vivace::tflite
