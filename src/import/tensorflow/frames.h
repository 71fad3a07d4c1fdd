#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "import/tensorflow/graph_def.h"

namespace vivace::tensorflow {

// TensorFlow 1 has no loop or branch op. It routes tensors with Switch and Merge, and takes them
// through a loop with Enter, NextIteration and Exit. This finds the loops and branches that those
// spell out, in the part of a graph that some tensors need. What it cannot make out is an
// UnsupportedError.
class Frames {
 public:
  struct Loop {
    struct Carried {
      int merge;
      int switch_node;
      Edge first;  // From its Enter.
      Edge next;   // From its NextIteration.
    };
    int condition = 0;  // The LoopCond.
    std::vector<Carried> carried;
    std::vector<Edge> enters;                // Of those, and of the tensors that do not change.
    std::vector<std::pair<int, int>> exits;  // Each Exit, and its place in `carried`.
  };

  // A Merge that ends a branch.
  struct Choice {
    Edge predicate;
    Edge results[2];   // If it is false, and if it is true.
    int positions[2];  // Of those, among the inputs of the Merge.
  };

  // `is_fed` tells the nodes whose inputs are not needed.
  Frames(const Body& body, std::span<const Edge> fetches, std::function<bool(int)> is_fed);

  const Loop& LoopOf(int exit);
  Choice ChoiceOf(int merge);
  // What the two branches of a choice take from outside.
  std::vector<Edge> InputsOf(const Choice& choice);

 private:
  // That a tensor exists only when a predicate has this value.
  struct Guard {
    Edge predicate;
    bool value;
    friend bool operator==(const Guard&, const Guard&) = default;
  };
  using Guards = std::vector<Guard>;

  bool Is(int node, std::string_view op) const;
  std::string_view FrameOf(int enter) const;
  Edge Input(int node, size_t i) const;
  Guards GuardsOf(const Edge& edge);
  Guards GuardsFromInputs(int node);
  std::vector<Edge> ForwardInputs(int node) const;
  Loop::Carried CarriedBy(int switch_node) const;

  const Body& body_;
  std::function<bool(int)> is_fed_;
  // Of the nodes that are needed: each Enter by its frame, each Switch by its predicate, and each
  // Exit by its Switch.
  std::unordered_map<std::string_view, std::vector<Edge>> enters_;
  std::unordered_map<int, std::vector<int>> switches_;
  std::unordered_map<int, std::vector<int>> exits_;
  std::vector<std::optional<Guards>> guards_;
  std::unordered_map<int, Loop> loops_;  // By their LoopCond.
};

// An op's name, without the "Ref" of the twin that passes a variable on.
std::string_view PlainName(std::string_view op);

}  // namespace vivace::tensorflow
