#include "ops/math/binary.h"

#include "ops/common.h"
#include "ops/math/arithmetic.h"
#include "ops/math/unary.h"
#include "ops/strided.h"

namespace vivace {
namespace {

using enum BinaryFn;

constexpr std::string_view kNames[] = {
    "add",        "sub",         "mul",   "div",       "floor_div", "mod",       "floor_mod",
    "pow",        "min",         "max",   "atan2",     "and",       "or",        "xor",
    "shift_left", "shift_right", "equal", "not_equal", "less",      "less_equal"};
static_assert(std::size(kNames) == static_cast<size_t>(kLessEqual) + 1);

std::string_view NameOf(BinaryFn fn) { return kNames[static_cast<size_t>(fn)]; }
bool IsComparison(BinaryFn fn) { return fn >= kEqual; }
bool IsEquality(BinaryFn fn) { return fn == kEqual || fn == kNotEqual; }
bool IsLogical(BinaryFn fn) { return fn >= kAnd && fn <= kXor; }
bool IsShift(BinaryFn fn) { return fn == kShiftLeft || fn == kShiftRight; }

using Loop = void (*)(const Frame&, const Run&);

template <typename T, auto kCompute>
void MapRun(const Frame& frame, const Run& run) {
  const T* a = frame.in<T>(0) + run.start[0];
  const T* b = frame.in<T>(1) + run.start[1];
  auto* out = frame.out<decltype(kCompute(*a, *b))>() + run.start[2];
  const int64_t a_step = run.step[0];
  const int64_t b_step = run.step[1];
  for (int64_t i = 0, n = run.count; i < n; ++i) out[i] = kCompute(a[i * a_step], b[i * b_step]);
}

template <typename T>
struct Functions {
  static T Atan2(T a, T b) { return std::atan2(a, b); }
  static T And(T a, T b) { return a & b; }
  static T Or(T a, T b) { return a | b; }
  static T Xor(T a, T b) { return a ^ b; }
  static T Count(T b) { return std::clamp<T>(b, 0, 8 * sizeof(T) - 1); }
  static T ShiftLeft(T a, T b) { return static_cast<T>(arithmetic::Wrapping(a) << Count(b)); }
  static T ShiftRight(T a, T b) { return a >> Count(b); }
  static bool Equal(T a, T b) { return a == b; }
  static bool NotEqual(T a, T b) { return a != b; }
  static bool Less(T a, T b) { return a < b; }
  static bool LessEqual(T a, T b) { return a <= b; }
};

template <typename T>
Loop NumberLoop(BinaryFn fn) {
  constexpr Loop kArithmetic[] = {
      MapRun<T, arithmetic::Add<T>>,      MapRun<T, arithmetic::Sub<T>>,
      MapRun<T, arithmetic::Mul<T>>,      MapRun<T, arithmetic::Div<T>>,
      MapRun<T, arithmetic::FloorDiv<T>>, MapRun<T, arithmetic::Mod<T>>,
      MapRun<T, arithmetic::FloorMod<T>>, MapRun<T, arithmetic::Pow<T>>,
      MapRun<T, arithmetic::Min<T>>,      MapRun<T, arithmetic::Max<T>>};
  if (fn <= kMax) return kArithmetic[static_cast<size_t>(fn)];
  if (fn == kLess) return MapRun<T, Functions<T>::Less>;
  if (fn == kLessEqual) return MapRun<T, Functions<T>::LessEqual>;
  if constexpr (std::is_integral_v<T>) {
    return fn == kShiftLeft ? MapRun<T, Functions<T>::ShiftLeft>
                            : MapRun<T, Functions<T>::ShiftRight>;
  } else {
    return MapRun<T, Functions<T>::Atan2>;
  }
}

// The builder has checked that `fn` takes T.
template <typename T>
Loop LoopFor(BinaryFn fn) {
  if constexpr (std::is_integral_v<T>) {
    if (fn == kAnd) return MapRun<T, Functions<T>::And>;
    if (fn == kOr) return MapRun<T, Functions<T>::Or>;
    if (fn == kXor) return MapRun<T, Functions<T>::Xor>;
  }
  if constexpr (std::is_arithmetic_v<T> && !std::is_same_v<T, bool>) {
    if (!IsEquality(fn)) return NumberLoop<T>(fn);
  }
  return fn == kEqual ? MapRun<T, Functions<T>::Equal> : MapRun<T, Functions<T>::NotEqual>;
}

// `x` in a type that has a loop for `fn`, and gives the same result.
Value Operand(BinaryFn fn, Value x) {
  const DType dtype = x.dtype();
  if (dtype == DType::kBool && (IsLogical(fn) || IsEquality(fn))) return x;
  if (dtype == DType::kString && IsEquality(fn)) return x;
  const bool ignores_sign = fn <= kMul || IsLogical(fn) || IsEquality(fn);
  if (dtype == DType::kUInt64 && ignores_sign) return Cast(x, DType::kInt64);
  if (IsFloat(dtype) ? IsLogical(fn) || IsShift(fn) : fn == kAtan2) {
    Fail<InputError>("{} does not take {}", NameOf(fn), dtype);
  }
  return Widened(x);
}

}  // namespace

std::string BinaryOp::Attributes() const {
  if (activation.kind == Activation::kLinear) return std::string(NameOf(fn));
  return fmt::format("{}, {}", NameOf(fn), ToString(activation));
}

void BinaryOp::Infer(Inference& shapes) {
  shapes.Set(0, Broadcast(shapes.dims(0), shapes.dims(1)));
}

void BinaryOp::Evaluate(Frame& frame) const {
  Loop loop = nullptr;
  Visit<float, double, int32_t, int64_t, bool, std::string_view>(
      frame.input(0).dtype(), [&]<typename T>(T) { loop = LoopFor<T>(fn); });
  const Shape& shape = frame.output().shape();
  ForEachRun(shape,
             {BroadcastStrides(frame.input(0).shape(), shape.size()),
              BroadcastStrides(frame.input(1).shape(), shape.size()), DenseStrides(shape)},
             [&](const Run& run) { loop(frame, run); });
  ActivateInPlace(activation, frame.output());
}

Dims BinaryOp::Contents(const Inference& shapes) const {
  const Dims a = shapes.contents(0);
  const Dims b = shapes.contents(1);
  // Arithmetic on numbers this small cannot overflow either type of index.
  const auto modest = [](Dim dim) {
    return dim.known() && std::abs(dim.value()) > 46340 ? Dim() : dim;
  };
  Dims result;
  for (int i = 0; i < (a.size() == 1 ? b.size() : a.size()); ++i) {
    const Dim x = modest(a[a.size() == 1 ? 0 : i]);
    const Dim y = modest(b[b.size() == 1 ? 0 : i]);
    result.push_back(fn == kAdd ? x + y : fn == kSub ? x - y : fn == kMul ? x * y : Dim());
  }
  return result;
}

bool BinaryOp::KeepsRowsApart(const Node& node) { return BroadcastsWithinRows(node); }

void SelectOp::Infer(Inference& shapes) {
  shapes.Set(0, Broadcast(shapes.dims(0), Broadcast(shapes.dims(1), shapes.dims(2))));
}

void SelectOp::Evaluate(Frame& frame) {
  const Shape& shape = frame.output().shape();
  const auto strides = [&](int i) {
    return BroadcastStrides(frame.input(i).shape(), shape.size());
  };
  VisitBySize(frame.output().dtype(), [&]<typename T>(T) {
    ForEachRun(shape, {strides(0), strides(1), strides(2), DenseStrides(shape)},
               [&](const Run& run) {
                 const bool* condition = frame.in<bool>(0) + run.start[0];
                 const T* a = reinterpret_cast<const T*>(frame.input(1).bytes()) + run.start[1];
                 const T* b = reinterpret_cast<const T*>(frame.input(2).bytes()) + run.start[2];
                 T* out = reinterpret_cast<T*>(frame.output().bytes()) + run.start[3];
                 const auto step = run.step;
                 for (int64_t i = 0, n = run.count; i < n; ++i) {
                   out[i] = condition[i * step[0]] ? a[i * step[1]] : b[i * step[2]];
                 }
               });
  });
}

bool SelectOp::KeepsRowsApart(const Node& node) { return BroadcastsWithinRows(node); }

Value Binary(BinaryFn fn, Value a, Value b) {
  RequireSameDType(a, b);
  const DType dtype = a.dtype();
  if (IsShift(fn) && IsInteger(dtype)) {
    b = Minimum(b, Scalar(8.0 * static_cast<double>(SizeOf(dtype)) - 1, dtype));
  }
  const Values operands = {Operand(fn, a), Operand(fn, b)};
  if (IsComparison(fn)) return Emit(BinaryOp{fn}, operands, DType::kBool);
  return Cast(Emit(BinaryOp{fn}, operands, operands[0].dtype()), dtype);
}

Value Not(Value x) { return Binary(kXor, x, Scalar(-1, x.dtype())); }

Value Select(Value condition, Value a, Value b) {
  RequireDType(condition, DType::kBool, "the condition");
  RequireSameDType(a, b);
  return Emit(SelectOp{}, {condition, a, b}, a.dtype());
}

Value operator+(Value a, double b) { return a + Scalar(b, a.dtype()); }
Value operator-(Value a, double b) { return a - Scalar(b, a.dtype()); }
Value operator*(Value a, double b) { return a * Scalar(b, a.dtype()); }
Value operator/(Value a, double b) { return a / Scalar(b, a.dtype()); }
Value operator-(double a, Value b) { return Scalar(a, b.dtype()) - b; }
Value operator/(double a, Value b) { return Scalar(a, b.dtype()) / b; }

}  // namespace vivace
