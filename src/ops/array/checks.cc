#include "ops/array/checks.h"

#include "ops/array/shape.h"
#include "ops/common.h"
#include "ops/math/unary.h"

namespace vivace {
namespace {

struct SameShapeOp : ViewOp {
  static constexpr OpTraits kTraits = {.name = "SameShape", .is_view = true};

  static bool KeepsRowsApart(const Node& node) {
    return CarriesBatch(node, 0) && CarriesBatch(node, 1);
  }
  static void Infer(Inference& shapes) {
    if (shapes.ranked(0)) shapes.Set(0, shapes.dims(0));
    if (!Unify(shapes.dims(0), shapes.dims(1))) {
      Fail<InputError>("its operands have shapes {} and {}, but must have the same", shapes.dims(0),
                       shapes.dims(1));
    }
  }
};

struct SameSizeOp : ViewOp {
  static constexpr OpTraits kTraits = {.name = "SameSize", .is_view = true};
  int axis;
  int other_axis;

  std::string Attributes() const { return fmt::format("{}, {}", axis, other_axis); }
  bool KeepsRowsApart(const Node& node) const {
    const auto is_batch = [&](int input, int along) {
      return CarriesBatch(node, input) && ResolveAxis(along, node.input(input).rank()) == 0;
    };
    return CarriesBatch(node, 0) && is_batch(0, axis) == is_batch(1, other_axis);
  }
  void Infer(Inference& shapes) const {
    const Dims dims = shapes.dims(0);
    shapes.Set(0, dims);
    const Dims other = shapes.dims(1);
    if (Differ(dims[ResolveAxis(axis, dims.size())],
               other[ResolveAxis(other_axis, other.size())])) {
      Fail<InputError>("axis {} of shape {} and axis {} of shape {} must have the same size", axis,
                       dims, other_axis, other);
    }
  }
};

struct ProvidedOp : ViewOp {
  static constexpr OpTraits kTraits = {.name = "Provided", .shape_inputs = 0b10, .is_view = true};
  std::string message;

  std::string Attributes() const { return Quote(message); }
  void Infer(Inference& shapes) const {
    if (shapes.ranked(0)) shapes.Set(0, shapes.dims(0));
    shapes.Expect(1, {}, "the condition");
    if (shapes.contents(1)[0] == 0) throw InputError(message);
  }
};

}  // namespace

bool IsCheck(const Node& node) {
  return node.As<SameShapeOp>() || node.As<SameSizeOp>() || node.As<ProvidedOp>();
}

Value WithSameShape(Value x, Value other) {
  if (x == other || (x.ranked() && other.ranked() && x.dims() == other.dims())) return x;
  if (const std::optional<Shape> shape = other.shape()) return EnsureShape(x, *shape);
  return Emit(SameShapeOp{}, {x, other}, x.dtype());
}

Value WithSameSize(Value x, int axis, Value other, int other_axis) {
  if (x.ranked() && other.ranked() && x.dim(axis) == other.dim(other_axis)) return x;
  return Emit(SameSizeOp{{}, axis, other_axis}, {x, other}, x.dtype());
}

Value Provided(Value x, Value condition, std::string message) {
  const Value number = Cast(condition, DType::kInt32);
  if (number.literal() != nullptr && ToInts(*number.literal()) == std::vector<int64_t>{1}) return x;
  return Emit(ProvidedOp{{}, std::move(message)}, {x, number}, x.dtype());
}

}  // namespace vivace
