#include <algorithm>
#include <functional>

#include "base/convert.h"
#include "graph/builder.h"
#include "import/keras/object.h"
#include "ops/array/layout.h"
#include "ops/math/unary.h"

namespace vivace::keras {
namespace {

DType NaturalDType(const Object::Items& leaves) {
  Object::Kind widest = leaves.empty() ? Object::kFloat : Object::kBool;
  bool needs_int64 = false;
  for (const Object& leaf : leaves) {
    if (leaf.is_tensor()) return leaf.tensor().value.dtype();
    widest = std::max(widest, leaf.kind());
    needs_int64 |=
        leaf.kind() == Object::kInt && leaf.AsInt() != static_cast<int32_t>(leaf.AsInt());
  }
  if (widest == Object::kInt) return needs_int64 ? DType::kInt64 : DType::kInt32;
  return widest == Object::kBool    ? DType::kBool
         : widest == Object::kFloat ? DType::kFloat32
                                    : DType::kString;
}

Shape ShapeOfNest(const Object& nest) {
  if (!nest.is_sequence()) return {};
  Shape shape = nest.items().empty() ? Shape() : ShapeOfNest(nest.items()[0]);
  for (size_t i = 1; i < nest.items().size(); ++i) {
    if (ShapeOfNest(nest.items()[i]) != shape)
      Fail<FormatError>("the rows of a constant differ in length");
  }
  shape.Insert(0, std::ssize(nest.items()));
  return shape;
}

template <typename T, typename Getter>
std::vector<T> Collect(const Object::Items& leaves, Getter get) {
  std::vector<T> elements;
  for (const Object& leaf : leaves) elements.push_back((leaf.*get)());
  return elements;
}

Tensor ConstantOf(const Object::Items& leaves, const Shape& shape, DType natural) {
  if (natural == DType::kString)
    return Tensor::OfStrings(shape, Collect<std::string>(leaves, &Object::AsString));
  if (IsFloat(natural))
    return Tensor::Of<double>(shape, Collect<double>(leaves, &Object::AsDouble));
  return Tensor::Of<int64_t>(shape, Collect<int64_t>(leaves, &Object::AsInt));
}

}  // namespace

Value Object::ToValue(std::optional<DType> dtype) const {
  if (is_ragged()) Fail<UnsupportedError>("it is not computed for a ragged tensor");
  if (is_tensor()) return tensor().value;
  if (!is_number() && !is_string() && !is_sequence()) ThrowExpected("a tensor");
  const Items leaves = Flatten();
  const DType natural = NaturalDType(leaves);
  const DType wanted = dtype.value_or(natural);
  if (std::none_of(leaves.begin(), leaves.end(), std::mem_fn(&Object::is_tensor))) {
    return Literal(Converted(ConstantOf(leaves, ShapeOfNest(*this), natural), wanted));
  }
  Values rows;
  for (const Object& item : items()) rows.push_back(Cast(item.ToValue(wanted), wanted));
  return Stack(rows, 0);
}

Values Object::ToValues() const {
  Values values;
  for (const Object& item : items()) values.push_back(item.ToValue());
  return values;
}

Size Object::ToSize() const { return is_tensor() ? Size(ToValue()) : Size(AsInt()); }

Value Object::ToShape() const {
  std::vector<Size> sizes;
  for (const Object& item : Flatten()) sizes.push_back(item.ToSize());
  return MakeShape(sizes);
}

}  // namespace vivace::keras
