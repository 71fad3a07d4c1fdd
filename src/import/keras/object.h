#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/function_ref.h"
#include "formats/json.h"
#include "graph/graph.h"
#include "ops/array/shape.h"

namespace vivace::keras {

// A tensor as layers pass it around.
struct KerasTensor {
  Value value;    // For a ragged tensor, its flat values.
  Value mask;     // Null if it has none.
  Values splits;  // For a ragged tensor, the int64 row splits of each ragged axis, outermost first.
  // The 16-bit type that Keras would hold it in. Such layers are computed in float32 here, and only
  // the model's outputs are rounded.
  std::optional<DType> narrow;
  bool sparse = false;  // It is an input that Keras holds sparse, and is dense here.
};

// A Python value: an option of a layer, an argument of a call, or a result. Copies are cheap, and
// copies of a tensor share its mask, as in Python. An accessor that meets the wrong kind of value
// throws a FormatError that says what was expected.
class Object {
 public:
  enum Kind : uint8_t {
    kNone,
    kBool,
    kInt,
    kFloat,
    kString,
    kList,
    kTuple,
    kDict,
    kSlice,
    kEllipsis,
    kTensor
  };
  using Items = std::vector<Object>;

  // NOLINTBEGIN(google-explicit-constructor)
  Object() = default;
  Object(bool value) : kind_(kBool), whole_(value) {}
  Object(int value) : kind_(kInt), whole_(value) {}
  Object(int64_t value) : kind_(kInt), whole_(value) {}
  Object(double value) : kind_(kFloat), real_(value) {}
  Object(std::string value);
  Object(const char* value) : Object(std::string(value)) {}
  Object(Value value);  // None if it is null.
  Object(KerasTensor tensor);
  // NOLINTEND(google-explicit-constructor)
  static Object List(Items items);
  static Object List(const Values& values);
  static Object Tuple(Items items);
  static Object Dict(std::vector<std::string> keys, Items items);
  static Object Slice(Object start, Object stop, Object step);
  static Object Ellipsis();

  // Undoes Keras's encodings of tuples, slices, arrays and so on. `resolve` sees each value first,
  // and returns the tensor that it refers to, if it is a reference.
  using Resolver = FunctionRef<std::optional<Object>(const Json&)>;
  static Object FromJson(const Json& json);
  static Object FromJson(const Json& json, Resolver resolve);

  Kind kind() const { return kind_; }
  bool is_none() const { return kind_ == kNone; }
  bool is_number() const { return kind_ >= kBool && kind_ <= kFloat; }
  bool is_string() const { return kind_ == kString; }
  bool is_sequence() const { return kind_ == kList || kind_ == kTuple; }
  bool is_tensor() const { return kind_ == kTensor; }
  bool is_ragged() const { return is_tensor() && !tensor().splits.empty(); }
  bool operator==(std::string_view text) const { return is_string() && AsString() == text; }
  Object Or(const Object& fallback) const { return is_none() ? fallback : *this; }

  // A tensor will do for these if it is known at load. If it is not, they throw UnsupportedError.
  bool AsBool() const;  // None is false.
  int64_t AsInt() const;
  int AsAxis() const;
  double AsDouble() const;
  std::vector<int64_t> AsInts() const;  // A single number is a list of one.
  Shape AsAxes() const;                 // The same.

  const std::string& AsString() const;
  DType AsDType() const;
  const Items& items() const;  // Of a list, tuple or dict; a slice has three.
  const std::vector<std::string>& keys() const;
  KerasTensor& tensor() const;

  // A dense tensor. Numbers and nested lists become one, of `dtype` if given, and else of float32,
  // int32 or bool as in TensorFlow. A tensor keeps its dtype.
  Value ToValue(std::optional<DType> dtype = std::nullopt) const;
  Values ToValues() const;  // Of each item.
  Size ToSize() const;      // An integer, known or not.
  Value ToShape() const;    // An int64 vector.

  // What is not a list, tuple or dict, in Keras's order: that of a dict is by key.
  Items Flatten() const;
  // The same nest with `function` of each such leaf, called in that order.
  Object Map(FunctionRef<Object(const Object&)> function) const;

 private:
  struct Contents;
  Object(Kind kind, Contents contents);
  bool is_nest() const { return is_sequence() || kind_ == kDict; }
  [[noreturn]] void ThrowExpected(std::string_view what) const;

  Kind kind_ = kNone;
  int64_t whole_ = 0;
  double real_ = 0;
  std::shared_ptr<Contents> contents_;
};

// The arguments of a call to a layer or a function.
struct Arguments {
  Object::Items positional;
  std::vector<std::pair<std::string, Object>> keywords;

  // None for an argument that was not given.
  Object Get(size_t position, std::string_view name = "") const;
  Object Get(std::string_view name) const { return Get(SIZE_MAX, name); }
};

}  // namespace vivace::keras
