#include "import/keras/lambda/operators.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "import/keras/function_table.h"
#include "ops/array/gather.h"
#include "ops/array/slice.h"
#include "ops/math/arithmetic.h"

namespace vivace::keras::lambda {
namespace {

using cpython::Instruction;
using enum Instruction::Operator;

constexpr int64_t kLongestSequence = 4096;

Object CallOperator(std::string_view name, Object::Items operands, const Version& version) {
  return CallFunction(fmt::format("operator.{}", name), {std::move(operands)}, version);
}

Object Like(const Object& sequence, Object::Items items) {
  return sequence.kind() == Object::kList ? Object::List(std::move(items))
                                          : Object::Tuple(std::move(items));
}

template <typename T>
std::optional<T> Calculate(Instruction::Operator op, T a, T b) {
  // clang-format off
  switch (op) {
    case kAdd: return arithmetic::Add(a, b);
    case kSubtract: return arithmetic::Sub(a, b);
    case kMultiply: return arithmetic::Mul(a, b);
    case kDivide: return arithmetic::Div(a, b);
    case kFloorDivide: return arithmetic::FloorDiv(a, b);
    case kModulo: return arithmetic::FloorMod(a, b);
    case kPower: return arithmetic::Pow(a, b);
    default: return std::nullopt;
  }
  // clang-format on
}

// Integers stay integers, as long as Python's would and they fit.
std::optional<Object> OfNumbers(Instruction::Operator op, const Object& a, const Object& b) {
  const std::optional<double> real = Calculate(op, a.AsDouble(), b.AsDouble());
  if (!real) return std::nullopt;
  const bool is_whole = a.kind() != Object::kFloat && b.kind() != Object::kFloat && op != kDivide &&
                        (op != kPower || b.AsInt() >= 0) && std::abs(*real) < 0x1p62;
  return is_whole ? Object(*Calculate(op, a.AsInt(), b.AsInt())) : Object(*real);
}

Object Repeated(const Object& sequence, int64_t count) {
  if (count > kLongestSequence / std::max<int64_t>(std::ssize(sequence.items()), 1)) {
    Fail<UnsupportedError>("it repeats a list {} times", count);
  }
  Object::Items items;
  for (; count > 0; --count)
    items.insert(items.end(), sequence.items().begin(), sequence.items().end());
  return Like(sequence, std::move(items));
}

Object SliceOfSequence(const Object& sequence, const Object::Items& slice) {
  const int64_t size = std::ssize(sequence.items());
  const int64_t step = std::clamp(slice[2].Or(1).AsInt(), -size - 1, size + 1);
  if (step == 0) Fail<FormatError>("a slice has a step of zero");
  const int64_t lowest = step > 0 ? 0 : -1;
  const auto bound = [&](const Object& given, bool at_start) {
    if (given.is_none()) return at_start == (step > 0) ? lowest : lowest + size;
    return std::clamp(given.AsInt() + (given.AsInt() < 0 ? size : 0), lowest, lowest + size);
  };
  Object::Items items;
  const int64_t end = bound(slice[1], false);
  for (int64_t i = bound(slice[0], true); step > 0 ? i < end : i > end; i += step) {
    items.push_back(sequence.items()[i]);
  }
  return Like(sequence, std::move(items));
}

}  // namespace

Object Operate(Instruction::Operator op, const Object& a, const Object& b, const Version& version) {
  constexpr std::string_view kNames[] = {"add", "and_",    "floordiv", "lshift", "matmul",
                                         "mul", "mod",     "or_",      "pow",    "rshift",
                                         "sub", "truediv", "xor"};
  if (a.is_tensor() || b.is_tensor()) return CallOperator(kNames[op], {a, b}, version);
  if (a.is_number() && b.is_number()) {
    if (const std::optional<Object> result = OfNumbers(op, a, b)) return *result;
  }
  if (op == kAdd && a.is_sequence() && b.is_sequence()) {
    Object::Items items = a.items();
    items.insert(items.end(), b.items().begin(), b.items().end());
    return Like(a, std::move(items));
  }
  if (op == kMultiply && a.is_sequence() && b.kind() == Object::kInt) return Repeated(a, b.AsInt());
  if (op == kMultiply && b.is_sequence() && a.kind() == Object::kInt) return Repeated(b, a.AsInt());
  Fail<UnsupportedError>("the operator {} is not computed for these plain values", kNames[op]);
}

Object Compare(Instruction::Comparison how, const Object& a, const Object& b,
               const Version& version) {
  constexpr std::string_view kNames[] = {"lt", "le", "eq", "ne", "gt", "ge"};
  if (a.is_tensor() || b.is_tensor()) return CallOperator(kNames[how], {a, b}, version);
  if (!a.is_number() || !b.is_number()) Fail<UnsupportedError>("it compares what are not numbers");
  const double x = a.AsDouble();
  const double y = b.AsDouble();
  const bool outcomes[] = {x<y, x <= y, x == y, x != y, x> y, x >= y};
  return outcomes[how];
}

Object Negate(const Object& x, const Version& version) {
  return x.is_number() ? Operate(kMultiply, x, -1, version) : CallOperator("neg", {x}, version);
}

Object GetItem(const Object& container, const Object& key, const Version& version) {
  if (container.is_tensor()) return CallOperator("getitem", {container, key}, version);
  const Object::Items& items = container.items();
  if (container.kind() == Object::kDict) {
    const auto found = std::find(container.keys().begin(), container.keys().end(), key.AsString());
    if (found == container.keys().end())
      Fail<FormatError>("there is no key {}", Quote(key.AsString()));
    return items[found - container.keys().begin()];
  }
  if (key.kind() == Object::kSlice) return SliceOfSequence(container, key.items());
  return items[CheckedIndex(key.AsInt(), std::ssize(items), OutOfRange::kCountFromEnd)];
}

Object::Items ItemsOf(const Object& sequence) {
  if (sequence.is_sequence()) return sequence.items();
  if (!sequence.is_tensor() || sequence.ToValue().size(0) > kLongestSequence) {
    Fail<UnsupportedError>("it iterates over something other than a list or a short tensor");
  }
  const Value x = sequence.ToValue();
  return Object::List(Unstack(x, 0, static_cast<int>(x.size(0)))).items();
}

}  // namespace vivace::keras::lambda
