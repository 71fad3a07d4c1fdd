#include "graph/graph.h"

#include <algorithm>

#include "graph/leaves.h"

namespace vivace {

int Value::index() const { return static_cast<int>(info_ - node().outputs.data()); }

const Dims& Value::dims() const {
  if (!info_->dims) Fail<UnsupportedError>("it needs to know at load how many axes its input has");
  return *info_->dims;
}

int64_t Value::size(int axis) const {
  if (!dim(axis).known()) {
    Fail<UnsupportedError>("it needs to know at load the size of axis {} in {}", axis, dims());
  }
  return dim(axis).value();
}

std::optional<Shape> Value::shape() const { return ranked() ? KnownShape(dims()) : std::nullopt; }

const Tensor* Value::literal() const {
  const auto* op = node().As<LiteralOp>();
  return op != nullptr ? &op->value : nullptr;
}

bool Node::HasEffects() const {
  const auto has_effects = [](const std::unique_ptr<Graph>& subgraph) {
    return std::any_of(subgraph->nodes.begin(), subgraph->nodes.end(),
                       [](const std::unique_ptr<Node>& node) { return node->HasEffects(); });
  };
  return op->traits().has_effects || std::any_of(subgraphs.begin(), subgraphs.end(), has_effects);
}

bool Node::MustRun() const {
  const auto must_run = [](const std::unique_ptr<Graph>& subgraph) {
    return std::any_of(subgraph->nodes.begin(), subgraph->nodes.end(),
                       [](const std::unique_ptr<Node>& node) { return node->MustRun(); });
  };
  return (op->traits().has_effects && !op->traits().is_random) ||
         std::any_of(subgraphs.begin(), subgraphs.end(), must_run);
}

}  // namespace vivace
