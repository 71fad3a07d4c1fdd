#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/dim.h"
#include "graph/op.h"
#include "vivace/signature.h"
#include "vivace/tensor.h"

namespace vivace {

struct Graph;

// What is known at load about one output of a node.
struct ValueInfo {
  Node* node = nullptr;
  int id = 0;  // Below Graph::value_count, for tables on the side.
  DType dtype = DType::kFloat32;
  std::optional<Dims> dims;      // Absent if the rank is unknown. Each is a number or a symbol.
  std::optional<Dims> contents;  // See Op::Contents.
  bool constant = false;         // Follows from literals and weights alone.
  std::shared_ptr<const Quantization> quantization;
};

// A handle to a value in a graph: cheap to copy, and valid while its node is. A null one stands
// for an optional input that is left out.
class Value {
 public:
  Value() = default;
  explicit Value(ValueInfo* info) : info_(info) {}

  explicit operator bool() const { return info_ != nullptr; }
  friend bool operator==(Value, Value) = default;

  ValueInfo& info() const { return *info_; }
  Node& node() const { return *info_->node; }
  int index() const;  // Among the outputs of its node.
  int id() const { return info_->id; }
  DType dtype() const { return info_->dtype; }

  bool ranked() const { return info_->dims.has_value(); }
  // These throw UnsupportedError if the rank is unknown. A negative axis counts from the end.
  const Dims& dims() const;
  int rank() const { return dims().size(); }
  Dim dim(int axis) const { return dims()[ResolveAxis(axis, rank())]; }
  // The size of an axis, which must be known at load: throws UnsupportedError if it is not.
  int64_t size(int axis) const;
  // The shape, if all of it is known at load.
  std::optional<Shape> shape() const;

  // A constant is the same in every call, though set_weights may replace it. Only a literal, which
  // is never replaced, may be looked into when deciding what graph to build.
  bool is_constant() const { return info_->constant; }
  const Tensor* literal() const;

 private:
  ValueInfo* info_ = nullptr;
};

using Values = std::vector<Value>;

struct Node {
  Graph* graph = nullptr;
  std::shared_ptr<const Op> op;
  Values inputs;
  std::vector<ValueInfo> outputs;  // Never resized: values point into it.
  std::vector<std::unique_ptr<Graph>> subgraphs;
  std::string origin;  // The name of the layer or op that it came from.

  // Null past the last input, as for an optional one that is left out.
  Value input(size_t i) const { return i < inputs.size() ? inputs[i] : Value(); }
  Value output(size_t i = 0) const { return Value(const_cast<ValueInfo*>(&outputs[i])); }

  // The attributes of the op if it is a T, else null.
  template <typename T>
  const T* As() const {
    return op->As<T>();
  }

  // Whether its op has effects, or any op in its subgraphs.
  bool HasEffects() const;
  // Whether it must run even if nothing uses its results.
  bool MustRun() const;
};

// A function from inputs to outputs. Nodes are in the order in which they run. A subgraph refers to
// nothing outside itself: what it needs arrives as inputs, or is copied in if it is constant.
struct Graph {
  Graph() = default;
  Graph(const Graph&) = delete;  // Nodes point back to their graph.
  Graph& operator=(const Graph&) = delete;

  std::vector<std::unique_ptr<Node>> input_nodes;
  std::vector<std::unique_ptr<Node>> nodes;
  Values outputs;
  int value_count = 0;

  Value input(size_t i) const { return input_nodes[i]->output(); }
};

}  // namespace vivace
