#pragma once

#include <map>
#include <memory>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "import/tensorflow/frames.h"
#include "import/tensorflow/op_table.h"

namespace vivace::tensorflow {

// One run of a graph or a function, which adds to the current Builder what that run would compute.
// As in TensorFlow, only the nodes that the fetched tensors need are visited, each once.
class Scope {
 public:
  Scope(const Body& body, Context& context) : body_(body), context_(context), level_(context) {}

  // Cuts a tensor off from the node that produces it.
  void Feed(const Edge& edge, Item item);
  // An item for each edge but the control edges. Call it once.
  Items Fetch(std::span<const Edge> fetches);

 private:
  // For a branch, or a turn of a loop, in TensorFlow 1's control flow.
  explicit Scope(Scope* outer)
      : body_(outer->body_), context_(outer->context_), level_(context_), outer_(outer) {}

  Scope& root() { return outer_ != nullptr ? outer_->root() : *this; }
  Frames& frames();
  const Outputs* Find(int node) const;
  const Item* FindFed(const Edge& edge);
  bool IsReady(const Edge& edge);
  Item ItemAt(const Edge& edge);

  Items Evaluate(std::span<const Edge> edges);
  std::vector<Edge> Needs(int node);
  void Run(int node);
  Outputs RunConstant(const Call& call);
  void RequireEffect(int node);
  Outputs RunLoop(const Call& exit, int node);
  Items RunMerge(int node);

  const Body& body_;
  Context& context_;
  Context::Level level_;
  Scope* outer_ = nullptr;
  std::unordered_map<int, Outputs> outputs_;
  std::unordered_map<std::string_view, Outputs> small_constants_;  // By their encoded tensors.
  std::unordered_set<int> writes_in_branches_;

  // In the root alone.
  std::map<std::pair<int, int>, Item> fed_;  // By node and output.
  std::span<const Edge> fetches_;
  std::unique_ptr<Frames> frames_;
};

// The results of a function, with its nodes added to the current Builder.
Items Inline(const Body& function, const Items& arguments, Context& context);

}  // namespace vivace::tensorflow
