#include "passes/rows.h"

#include <algorithm>

#include "graph/infer.h"
#include "ops/array/layout.h"
#include "ops/array/shape.h"

namespace vivace {
namespace {

// How a value depends on the batch.
enum class Kind : uint8_t {
  kFree,   // Not at all.
  kRows,   // Row by row, along axis 0.
  kSizes,  // It is a list of sizes, of which some are the batch's.
  kMixed,  // In some other way.
};

class RowAnalysis {
 public:
  RowAnalysis(const Graph& graph, Dim batch) : batch_(batch), kinds_(graph.value_count) {
    for (const auto& input : graph.input_nodes) {
      const Value value = input->output();
      kinds_[value.id()] = HasBatchFirst(value) ? Kind::kRows : Kind::kMixed;
      if (value.ranked()) Remember(value.dims());
    }
    for (const auto& node : graph.nodes) {
      const Kind kind = KindOf(*node);
      for (const ValueInfo& output : node->outputs) {
        kinds_[output.id] = kind;
        if (kind <= Kind::kRows && output.dims) Remember(*output.dims);
      }
    }
  }

  Kind operator[](Value value) const { return value ? kinds_[value.id()] : Kind::kFree; }

 private:
  bool HasBatchFirst(Value value) const {
    return value.ranked() && value.rank() > 0 && value.dim(0) == batch_ &&
           std::count(value.dims().begin(), value.dims().end(), batch_) == 1;
  }

  // Sizes other than the batch's, of values that do not mix rows, do not depend on the batch.
  void Remember(const Dims& dims) {
    for (const Dim dim : dims) {
      if (dim.is_symbol() && dim != batch_ && !IsFree(dim)) free_symbols_.push_back(dim);
    }
  }
  bool IsFree(Dim dim) const {
    return dim.known() || std::count(free_symbols_.begin(), free_symbols_.end(), dim) > 0;
  }

  Kind KindOfSizes(const Node& node) const {
    const auto contents = node.outputs.size() == 1 ? node.outputs[0].contents : std::nullopt;
    if (!contents) return Kind::kMixed;
    if (std::all_of(contents->begin(), contents->end(), [&](Dim dim) { return IsFree(dim); })) {
      return Kind::kFree;
    }
    // An element that is neither, such as twice a width, is no function of the batch if every
    // operand is free, and that case never comes here. Joining lists only passes such elements on.
    const bool only_moves = node.As<ConcatOp>() || node.op->traits().is_view;
    const auto plain = [&](Dim dim) { return IsFree(dim) || dim == batch_; };
    return only_moves || std::all_of(contents->begin(), contents->end(), plain) ? Kind::kSizes
                                                                                : Kind::kMixed;
  }

  Kind KindOf(const Node& node) const {
    const OpTraits& traits = node.op->traits();
    Kind data = Kind::kFree;
    Kind sizes = Kind::kFree;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const Kind kind = (*this)[node.inputs[i]];
      const bool gives_sizes = i < 32 && (traits.shape_inputs >> i & 1) != 0;
      if (gives_sizes && kind == Kind::kRows) return Kind::kMixed;
      (gives_sizes ? sizes : data) = std::max(gives_sizes ? sizes : data, kind);
    }
    if (data == Kind::kMixed || sizes == Kind::kMixed) return Kind::kMixed;
    if (data == Kind::kFree && sizes == Kind::kFree) return Kind::kFree;
    if (traits.reads_shape_only || data == Kind::kSizes) return KindOfSizes(node);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (!HasBatchFirst(node.output(i))) return Kind::kMixed;
    }
    const auto ranked = [](Value input) { return !input || input.ranked(); };
    const bool apart = !node.outputs.empty() &&
                       std::all_of(node.inputs.begin(), node.inputs.end(), ranked) &&
                       SizesStayOnAxisZero(node) && node.op->KeepsRowsApart(node);
    return apart ? Kind::kRows : Kind::kMixed;
  }

  // A list of sizes may give the batch's size to axis 0, and to no other: not as padding, say.
  bool SizesStayOnAxisZero(const Node& node) const {
    const bool takes_shape = node.As<ReshapeOp>() || node.As<BroadcastToOp>() || node.As<TileOp>();
    return std::all_of(node.inputs.begin(), node.inputs.end(), [&](Value input) {
      if ((*this)[input] != Kind::kSizes) return true;
      const Dims contents = KnownContents(input).value_or(Dims());
      return takes_shape && !contents.empty() && contents[0] == batch_ &&
             std::count(contents.begin(), contents.end(), batch_) == 1;
    });
  }

  Dim batch_;
  std::vector<Kind> kinds_;
  std::vector<Dim> free_symbols_;
};

bool HasEffects(const Graph& graph) {
  return std::any_of(graph.nodes.begin(), graph.nodes.end(),
                     [](const auto& node) { return node->HasEffects(); });
}

}  // namespace

bool RowsAreIndependent(const Graph& graph) {
  if (graph.input_nodes.empty() || HasEffects(graph)) return false;
  const Value first = graph.input(0);
  if (!first.ranked() || first.rank() == 0 || !first.dim(0).is_symbol()) return false;
  const RowAnalysis kinds(graph, first.dim(0));
  const auto by_rows = [&](Value value) { return kinds[value] == Kind::kRows; };
  return std::all_of(graph.outputs.begin(), graph.outputs.end(), by_rows) &&
         std::all_of(graph.input_nodes.begin(), graph.input_nodes.end(),
                     [&](const auto& input) { return by_rows(input->output()); });
}

}  // namespace vivace
