#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/protobuf.h"

namespace vivace::tensorflow {

// TensorFlow's graphs, as views of a file's bytes. A fault in them is a FormatError.

// An output of a node, or with `control` just the fact that the node has run.
struct Edge {
  int node = 0;
  std::string_view group;  // In a function: which of the op's named outputs `index` counts within.
  int index = 0;
  bool control = false;

  friend bool operator==(const Edge&, const Edge&) = default;
};

struct NodeDef {
  static NodeDef Of(Proto proto);

  std::string_view name;
  std::string_view op;  // Empty for a function's argument.
  Proto proto;

  // The AttrValue of this name, which has no bytes if there is none.
  Proto Attribute(std::string_view key) const { return proto.Entry(5, key); }
};

// The nodes of a GraphDef, or of a function.
class Body {
 public:
  static Body OfGraph(Proto graph);
  static Body OfFunction(Proto function);

  int size() const { return static_cast<int>(nodes_.size()); }
  const NodeDef& node(int place) const { return nodes_[place]; }
  // Reads "name", "name:1", "name:group:1" or "^name".
  Edge Find(std::string_view tensor) const;
  const std::vector<Edge>& inputs(int place) const;

  int64_t producer() const { return producer_; }  // The version of the format, for a GraphDef.

  // A function's arguments are its first nodes. Its results end with the nodes that must run.
  int argument_count() const { return argument_count_; }
  const std::vector<Edge>& results() const { return results_; }

 private:
  void AddAll(const std::vector<Proto>& nodes);

  std::vector<NodeDef> nodes_;
  std::unordered_map<std::string_view, int> places_;
  std::unordered_map<std::string_view, int> arguments_;
  // Filled on demand: most nodes are for training.
  mutable std::vector<std::optional<std::vector<Edge>>> inputs_;
  int64_t producer_ = 0;
  int argument_count_ = 0;
  std::vector<Edge> results_;
};

// A graph's functions, each decoded when it is first called.
class Library {
 public:
  explicit Library(Proto graph = {});

  bool Has(std::string_view name) const { return functions_.contains(name); }
  const Body& Find(std::string_view name) const;

 private:
  struct Function {
    Proto proto;
    mutable std::unique_ptr<Body> body;
  };
  std::unordered_map<std::string_view, Function> functions_;
};

}  // namespace vivace::tensorflow
