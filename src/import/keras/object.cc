#include "import/keras/object.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/convert.h"
#include "base/fail.h"

namespace vivace::keras {

struct Object::Contents {
  std::string text;
  Items items;
  std::vector<std::string> keys;
  KerasTensor tensor;
};

namespace {

const Tensor& Known(Value value) {
  if (value.literal() == nullptr) {
    Fail<UnsupportedError>("a tensor is given where the value must be known at load");
  }
  return *value.literal();
}

// Keras writes what JSON lacks as {"class_name": ..., ...}, with a few spellings for each.
std::optional<Object> DecodeTagged(const Json& json, Object::Resolver resolve) {
  const auto decode = [&](const Json& part) { return Object::FromJson(part, resolve); };
  const Json& tag = json["class_name"];
  const Json& config = json["config"];
  if (tag == "__tuple__") {
    const Json& items = json.Find("items") ? json["items"] : config;
    return Object::Tuple(decode(items.is_object() ? items["value"] : items).items());
  }
  if (tag == "TensorShape" || tag == "__tensorshape__")
    return decode(json.Find("items") ? json["items"] : config);
  if (tag == "__numpy__" || tag == "__tensor__" || tag == "__bytes__")
    return decode(config["value"]);
  if (json["type"] == "ndarray") return decode(json["value"]);
  if (tag == "__ellipsis__") return Object::Ellipsis();
  const Json& slice = tag == "__slice__" ? config : json;
  if (slice.Find("start") && slice.Find("stop") && slice.Find("step")) {
    return Object::Slice(decode(slice["start"]), decode(slice["stop"]), decode(slice["step"]));
  }
  return std::nullopt;
}

}  // namespace

Object::Object(Kind kind, Contents contents)
    : kind_(kind), contents_(std::make_shared<Contents>(std::move(contents))) {}
Object::Object(std::string value) : Object(kString, {.text = std::move(value)}) {}
Object::Object(KerasTensor tensor) : Object(kTensor, {.tensor = std::move(tensor)}) {}
Object::Object(Value value) : Object(value ? Object(KerasTensor{value}) : Object()) {}

Object Object::List(Items items) { return {kList, {.items = std::move(items)}}; }
Object Object::List(const Values& values) { return List(Items(values.begin(), values.end())); }
Object Object::Tuple(Items items) { return {kTuple, {.items = std::move(items)}}; }
Object Object::Dict(std::vector<std::string> keys, Items items) {
  return {kDict, {.items = std::move(items), .keys = std::move(keys)}};
}
Object Object::Slice(Object start, Object stop, Object step) {
  return {kSlice, {.items = {std::move(start), std::move(stop), std::move(step)}}};
}
Object Object::Ellipsis() { return {kEllipsis, {}}; }

Object Object::FromJson(const Json& json) {
  return FromJson(json, [](const Json&) { return std::optional<Object>(); });
}

Object Object::FromJson(const Json& json, Resolver resolve) {
  if (std::optional<Object> resolved = resolve(json)) return *resolved;
  if (json.is_null()) return {};
  if (json.is_bool()) return json.AsBool();
  if (json.is_int()) return json.AsInt();
  if (json.is_number()) return json.AsDouble();
  if (json.is_string()) return json.AsString();
  Items items;
  if (json.is_array()) {
    for (const Json& item : json.AsArray()) items.push_back(FromJson(item, resolve));
    return List(std::move(items));
  }
  if (std::optional<Object> decoded = DecodeTagged(json, resolve)) return *decoded;
  std::vector<std::string> keys;
  for (const auto& [key, item] : json.AsObject()) {
    keys.push_back(key);
    items.push_back(FromJson(item, resolve));
  }
  return Dict(std::move(keys), std::move(items));
}

void Object::ThrowExpected(std::string_view what) const {
  constexpr std::string_view kKinds[] = {"None",     "a bool", "an integer", "a float",
                                         "a string", "a list", "a tuple",    "a dict",
                                         "a slice",  "...",    "a tensor"};
  Fail<FormatError>("expected {}, but found {}", what,
                    is_string() ? Quote(AsString()) : std::string(kKinds[kind_]));
}

bool Object::AsBool() const { return !is_none() && AsDouble() != 0; }

int64_t Object::AsInt() const {
  if (kind_ == kBool || kind_ == kInt) return whole_;
  const double real = AsDouble();
  if (std::trunc(real) != real || std::abs(real) >= 0x1p63) ThrowExpected("an integer");
  return static_cast<int64_t>(real);
}

int Object::AsAxis() const {
  const int64_t axis = AsInt();
  if (axis < -kMaxRank || axis > kMaxRank) Fail<FormatError>("there is no axis {}", axis);
  return static_cast<int>(axis);
}

double Object::AsDouble() const {
  if (is_tensor() && Known(ToValue()).size() == 1) return ToDoubles(Known(ToValue()))[0];
  if (is_sequence() && items().size() == 1) return items()[0].AsDouble();
  if (!is_number()) ThrowExpected("a number");
  return kind_ == kFloat ? real_ : static_cast<double>(whole_);
}

std::vector<int64_t> Object::AsInts() const {
  if (is_tensor()) return ToInts(Known(ToValue()));
  std::vector<int64_t> numbers;
  for (const Object& item : Flatten()) numbers.push_back(item.AsInt());
  return numbers;
}

Shape Object::AsAxes() const {
  Shape axes;
  for (const int64_t axis : AsInts()) axes.push_back(Object(axis).AsAxis());
  return axes;
}

const std::string& Object::AsString() const {
  if (!is_string()) ThrowExpected("a string");
  return contents_->text;
}

DType Object::AsDType() const {
  const std::string& name = AsString();
  if (name == "float") return DType::kFloat32;
  if (name == "double") return DType::kFloat64;
  if (name == "half") return DType::kFloat16;
  if (name == "int") return DType::kInt64;
  const std::optional<DType> dtype = DTypeNamed(name);
  if (!dtype) Fail<UnsupportedError>("dtype {} is not computed", Quote(name));
  return *dtype;
}

const Object::Items& Object::items() const {
  if (!is_nest() && kind_ != kSlice) ThrowExpected("a list");
  return contents_->items;
}

const std::vector<std::string>& Object::keys() const {
  if (kind_ != kDict) ThrowExpected("a dict");
  return contents_->keys;
}

KerasTensor& Object::tensor() const {
  if (!is_tensor()) ThrowExpected("a tensor");
  return contents_->tensor;
}

Object::Items Object::Flatten() const {
  Items leaves;
  Map([&](const Object& leaf) { return leaves.emplace_back(leaf); });
  return leaves;
}

Object Object::Map(FunctionRef<Object(const Object&)> function) const {
  if (!is_nest()) return function(*this);
  Contents mapped = *contents_;
  std::vector<size_t> order(mapped.items.size());
  std::iota(order.begin(), order.end(), 0);
  if (kind_ == kDict) {
    std::sort(order.begin(), order.end(),
              [&](size_t a, size_t b) { return keys()[a] < keys()[b]; });
  }
  for (const size_t i : order) mapped.items[i] = items()[i].Map(function);
  return {kind_, std::move(mapped)};
}

Object Arguments::Get(size_t position, std::string_view name) const {
  if (position < positional.size()) return positional[position];
  for (const auto& [keyword, value] : keywords) {
    if (keyword == name) return value;
  }
  return {};
}

}  // namespace vivace::keras
