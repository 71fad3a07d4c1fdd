#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "import/tensorflow/context.h"

namespace vivace::tensorflow {

// One node as its converter sees it. What does not fit throws InputError or UnsupportedError.
class Call {
 public:
  Call(const NodeDef& node, Items inputs, Context& context, const Body* body = nullptr)
      : node_(node), inputs_(std::move(inputs)), context_(context), body_(body) {}

  const NodeDef& node() const { return node_; }
  Context& context() const { return context_; }
  const Body* body() const { return body_; }  // That has the node, if any does.

  // Inputs.
  int count() const { return static_cast<int>(inputs_.size()); }
  const Items& items() const { return inputs_; }
  const Item& item(int i) const;
  Value operator[](int i) const { return context_.ValueOf(item(i)); }
  Values Inputs(int first, int64_t count) const;
  Values Inputs(int first = 0) const { return Inputs(first, count() - first); }
  Value Ranked(int i, int rank) const;  // Known from here on to have that rank.
  Value Int64(int i) const;             // Of any integer type, as int64.
  Resource& resource(int i) const;

  // Inputs that must be known at load.
  Tensor Known(int i) const;
  int64_t KnownInt(int i) const;
  std::vector<int64_t> KnownInts(int i) const;
  Shape KnownSizes(int i) const;
  int KnownAxis(int i) const;
  std::vector<std::string> KnownTexts(int i) const;

  // Attributes. A file leaves out those that have their default value.
  bool Has(std::string_view name) const { return !node_.Attribute(name).bytes().empty(); }
  int64_t Int(std::string_view name, std::optional<int64_t> otherwise = {}) const;
  int Axis(std::string_view name, int otherwise = 0) const;
  double Float(std::string_view name, double otherwise) const;
  bool Flag(std::string_view name, bool otherwise = false) const;
  std::string Text(std::string_view name, std::string_view otherwise = "") const;
  DType Type(std::string_view name, std::optional<DType> otherwise = {}) const;
  bool IsVariant(std::string_view name) const;                      // A type that Type() refuses.
  std::optional<Shape> DeclaredShape(std::string_view name) const;  // Nothing if the rank is open.
  Proto TensorProto(std::string_view name) const;
  const Body& Function(std::string_view name) const;

  // Attributes that are lists, and are empty by default.
  std::vector<int64_t> Ints(std::string_view name) const;
  Shape Sizes(std::string_view name) const;
  std::vector<float> Floats(std::string_view name) const;
  std::vector<std::string> Texts(std::string_view name) const;
  std::vector<DType> Types(std::string_view name) const;
  std::vector<std::optional<Shape>> DeclaredShapes(std::string_view name) const;
  std::vector<const Body*> Functions(std::string_view name) const;

  // A refusal of this node.
  Refusal Refuse(Refusal::Cause cause, std::string_view why) const {
    return {cause, node_.op, node_.name, why};
  }

 private:
  Proto Required(std::string_view name) const;

  const NodeDef& node_;
  Items inputs_;
  Context& context_;
  const Body* body_;
};

// The value of an attribute that is a number, or the length of one that is a list of types.
int64_t CountIn(const NodeDef& node, std::string_view attribute);
// The name of the function in an attribute.
std::string_view FunctionIn(const NodeDef& node, std::string_view attribute);

}  // namespace vivace::tensorflow
