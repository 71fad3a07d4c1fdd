#include "import/tensorflow/call.h"

#include <algorithm>

#include "base/convert.h"
#include "formats/tensor_proto.h"
#include "ops/array/shape.h"
#include "ops/common.h"
#include "ops/math/unary.h"

namespace vivace::tensorflow {
namespace {

// The fields of AttrValue. Its ListValue numbers them alike, but for functions.
enum { kList = 1, kText, kInt, kFloat, kBool, kType, kShape, kTensor, kFunctions, kFunction };
enum { kFunctionName = 1 };

int AsAxis(int64_t number) {
  if (number < -kMaxRank - 1 || number > kMaxRank) Fail<InputError>("there is no axis {}", number);
  return static_cast<int>(number);
}

}  // namespace

const Item& Call::item(int i) const {
  if (i < 0 || i >= count()) Fail<InputError>("it has only {} inputs", count());
  return inputs_[i];
}

Values Call::Inputs(int first, int64_t count) const {
  Values values;
  for (int i = 0; i < count; ++i) values.push_back((*this)[first + i]);
  return values;
}

Value Call::Ranked(int i, int rank) const {
  return EnsureShape((*this)[i], Shape::Filled(rank, kAnySize));
}

Value Call::Int64(int i) const { return Cast(AsIndex((*this)[i]), DType::kInt64); }

Resource& Call::resource(int i) const {
  if (const auto* resource = std::get_if<Resource*>(&item(i))) return **resource;
  if (const Refusal refusal = RefusalOf(item(i))) throw refusal;
  Fail<UnsupportedError>("its variable or table must be known at load");
}

Tensor Call::Known(int i) const {
  const Value value = (*this)[i];
  return value.literal() ? *value.literal() : KnownTensor(value, fmt::format("input {}", i));
}

int64_t Call::KnownInt(int i) const {
  const std::vector<int64_t> numbers = KnownInts(i);
  if (numbers.size() != 1) Fail<InputError>("input {} has {} values, not one", i, numbers.size());
  return numbers[0];
}

std::vector<int64_t> Call::KnownInts(int i) const { return ToInts(Known(i)); }

Shape Call::KnownSizes(int i) const {
  const std::vector<int64_t> numbers = KnownInts(i);
  return {numbers.begin(), numbers.end()};
}

int Call::KnownAxis(int i) const { return AsAxis(KnownInt(i)); }

std::vector<std::string> Call::KnownTexts(int i) const {
  const Tensor known = Known(i);
  const auto texts = known.values<std::string_view>();
  return {texts.begin(), texts.end()};
}

Proto Call::Required(std::string_view name) const {
  const Proto value = node_.Attribute(name);
  if (value.bytes().empty()) Fail<InputError>("it lacks the attribute {}", name);
  return value;
}

int64_t Call::Int(std::string_view name, std::optional<int64_t> otherwise) const {
  const Proto value = otherwise ? node_.Attribute(name) : Required(name);
  return otherwise && value.bytes().empty() ? *otherwise : value.Int(kInt);
}

int Call::Axis(std::string_view name, int otherwise) const { return AsAxis(Int(name, otherwise)); }

double Call::Float(std::string_view name, double otherwise) const {
  return Has(name) ? Required(name).Float(kFloat) : static_cast<float>(otherwise);
}

bool Call::Flag(std::string_view name, bool otherwise) const {
  return Has(name) ? Required(name).Int(kBool) != 0 : otherwise;
}

std::string Call::Text(std::string_view name, std::string_view otherwise) const {
  return std::string(Has(name) ? Required(name).Text(kText) : otherwise);
}

DType Call::Type(std::string_view name, std::optional<DType> otherwise) const {
  return otherwise && !Has(name) ? *otherwise : DTypeOfProto(Required(name).Int(kType));
}

bool Call::IsVariant(std::string_view name) const {
  constexpr int64_t kVariant = 21;
  return Required(name).Int(kType) == kVariant;
}

std::optional<Shape> Call::DeclaredShape(std::string_view name) const {
  return Has(name) ? ShapeOfProto(Required(name).Message(kShape)) : std::nullopt;
}

Proto Call::TensorProto(std::string_view name) const { return Required(name).Message(kTensor); }

const Body& Call::Function(std::string_view name) const {
  return context_.library().Find(FunctionIn(node_, name));
}

std::vector<int64_t> Call::Ints(std::string_view name) const {
  return node_.Attribute(name).Message(kList).Ints(kInt);
}

Shape Call::Sizes(std::string_view name) const {
  const std::vector<int64_t> numbers = Ints(name);
  return {numbers.begin(), numbers.end()};
}

std::vector<float> Call::Floats(std::string_view name) const {
  return node_.Attribute(name).Message(kList).Floats(kFloat);
}

std::vector<std::string> Call::Texts(std::string_view name) const {
  const std::vector<std::string_view> texts = node_.Attribute(name).Message(kList).Texts(kText);
  return {texts.begin(), texts.end()};
}

std::vector<DType> Call::Types(std::string_view name) const {
  std::vector<DType> dtypes;
  node_.Attribute(name).Message(kList).ForEachInt(
      kType, [&](int64_t code) { dtypes.push_back(DTypeOfProto(code)); });
  return dtypes;
}

std::vector<std::optional<Shape>> Call::DeclaredShapes(std::string_view name) const {
  const std::vector<Proto> protos = node_.Attribute(name).Message(kList).Messages(kShape);
  std::vector<std::optional<Shape>> shapes(protos.size());
  std::transform(protos.begin(), protos.end(), shapes.begin(), ShapeOfProto);
  return shapes;
}

std::vector<const Body*> Call::Functions(std::string_view name) const {
  std::vector<const Body*> bodies;
  for (const Proto function : node_.Attribute(name).Message(kList).Messages(kFunctions)) {
    bodies.push_back(&context_.library().Find(function.Text(kFunctionName)));
  }
  return bodies;
}

int64_t CountIn(const NodeDef& node, std::string_view attribute) {
  const Proto value = node.Attribute(attribute);
  return value.Has(kList) ? std::ssize(value.Message(kList).Ints(kType)) : value.Int(kInt);
}

std::string_view FunctionIn(const NodeDef& node, std::string_view attribute) {
  return node.Attribute(attribute).Message(kFunction).Text(kFunctionName);
}

}  // namespace vivace::tensorflow
