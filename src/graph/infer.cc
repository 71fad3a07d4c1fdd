#include "graph/infer.h"

#include <algorithm>

#include "graph/frame.h"

namespace vivace {
namespace {

// Unwinds a shape rule that asked for something not known yet.
struct Abandoned {};

class SymbolicInference final : public Inference {
 public:
  explicit SymbolicInference(Node& node) : node_(node) {}

  int input_count() const override { return static_cast<int>(node_.inputs.size()); }
  bool has_input(int input) const override { return static_cast<bool>(node_.input(input)); }
  bool ranked(int input) const override { return node_.inputs[input].ranked(); }

  Dims dims(int input) const override {
    if (!ranked(input)) throw Abandoned();
    return node_.inputs[input].dims();
  }
  Dims contents(int input) const override {
    const std::optional<Dims> known = KnownContents(node_.inputs[input]);
    if (!known) throw Abandoned();
    return *known;
  }
  void Set(int output, const Dims& dims) override { Refine(node_.outputs[output], dims); }

 private:
  Node& node_;
};

bool MayHaveContents(const Node& node) {
  if (node.outputs.size() != 1 || !KnownContents(node.output())) return false;
  return node.op->traits().reads_shape_only ||
         std::all_of(node.inputs.begin(), node.inputs.end(),
                     [](Value input) { return input && KnownContents(input); });
}

}  // namespace

void InferNode(Node& node) {
  SymbolicInference shapes(node);
  try {
    node.op->Infer(shapes);
    if (!MayHaveContents(node)) return;
    if (auto contents = node.op->Contents(shapes)) node.outputs[0].contents = contents;
  } catch (const Abandoned&) {
    return;  // The rule runs again, in full, when the call's shapes are known.
  }
}

void Refine(ValueInfo& value, const Dims& dims) {
  // The new dims come first, so that a symbol shared with an input wins over one of its own.
  std::optional<Dims> refined = value.dims ? Unify(dims, *value.dims) : dims;
  if (!refined) Fail<InputError>("shape {} contradicts shape {}", dims, *value.dims);
  Shape known;
  for (Dim& dim : *refined) {
    if (dim.known()) known.push_back(dim.value());
    if (!dim.known() && !dim.is_symbol()) dim = Dim::NewSymbol();
  }
  ElementCount(known);  // Rejects negative and absurd sizes.
  value.dims = refined;
}

std::optional<Dims> KnownContents(Value value) {
  if (value.dtype() != DType::kInt32 && value.dtype() != DType::kInt64) return std::nullopt;
  if (value.info().contents) return value.info().contents;
  const std::optional<Shape> shape = value.shape();
  if (!shape || shape->size() > 1 || ElementCount(*shape) > kMaxRank) return std::nullopt;
  if (const Tensor* literal = value.literal()) return ContentsOf(*literal);
  return Dims::Filled(static_cast<int>(ElementCount(*shape)), Dim());
}

}  // namespace vivace
