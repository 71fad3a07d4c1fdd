#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "graph/graph.h"

namespace vivace {

// While a Builder lives, the builder functions that its thread calls (those below, and those in
// ops/) add nodes to its graph. Each node's shapes are inferred as it is added, and small
// computations on literals are done at once, so an importer can read their results.
//
// A builder function throws InputError for operands that can never fit, and UnsupportedError for
// what vivace does not compute.
class Builder {
 public:
  enum Scope { kAlone, kNested };

  // A nested builder builds a subgraph, and may use the values of the builders around it.
  explicit Builder(Graph& graph, Scope scope = kAlone);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder();

  static Builder& Current();

  // Sizes that are not known get new symbols. Inputs that share a symbol must agree in each call.
  Value AddInput(DType dtype, const std::optional<Dims>& dims);
  Values AddNode(std::shared_ptr<const Op> op, Values inputs, const std::vector<DType>& dtypes,
                 std::vector<std::unique_ptr<Graph>> subgraphs = {});
  void SetOutputs(const Values& outputs);

  // The outer values that a nested graph used. It has a further input for each, in this order.
  const Values& captures() const { return captures_; }

  // A number for a random op that no other in the outermost graph has.
  uint32_t CountRandomOp() { return scope_ == kNested ? outer_->CountRandomOp() : random_ops_++; }

 private:
  friend class Origin;

  // `value` as a value of this graph.
  Value Localize(Value value);
  std::unique_ptr<Node> NewNode(std::shared_ptr<const Op> op, const std::vector<DType>& dtypes);

  Graph& graph_;
  Builder* outer_;
  Scope scope_;
  std::string origin_;
  uint32_t random_ops_ = 0;
  Values captures_;
  std::unordered_map<const ValueInfo*, Value> localized_;
};

// While this lives, new nodes are recorded as coming from the layer or op of this name.
class Origin {
 public:
  explicit Origin(std::string name)
      : builder_(Builder::Current()), previous_(std::exchange(builder_.origin_, std::move(name))) {}
  Origin(const Origin&) = delete;
  Origin& operator=(const Origin&) = delete;
  ~Origin() { builder_.origin_ = std::move(previous_); }

 private:
  Builder& builder_;
  std::string previous_;
};

// Adds a node with an output for each of `dtypes`.
template <typename T>
Values EmitMany(T op, Values inputs, const std::vector<DType>& dtypes) {
  std::shared_ptr<const Op> erased = std::make_shared<OpOf<T>>(std::move(op));
  return Builder::Current().AddNode(std::move(erased), std::move(inputs), dtypes);
}
template <typename T>
Value Emit(T op, Values inputs, DType dtype) {
  return EmitMany(std::move(op), std::move(inputs), {dtype})[0];
}

Value Input(DType dtype, const std::optional<Dims>& dims);
Value Literal(Tensor value);
// A replaceable constant: the part of the model's Source at this place, which now holds `value`.
Value Weight(int part, const TensorView& value);

Value Scalar(double value, DType dtype);
Value Int(int64_t value);                        // An int64 scalar.
Value Ints(const std::vector<int64_t>& values);  // An int64 vector.

// For builder functions. They throw InputError.
void RequireSameDType(Value a, Value b);
void RequireDType(Value value, DType dtype, std::string_view role);

}  // namespace vivace
