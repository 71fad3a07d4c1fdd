#include "graph/evaluate.h"

#include <algorithm>
#include <memory>
#include <numeric>

#include "vivace/watch.h"

namespace vivace {
namespace {

class NodeHost final : public Host, Callable {
 public:
  NodeHost(const Node& node, const GraphRunner& run)
      : node_(node), run_(run), buffers_(node.outputs.size()) {}

  // Outputs come first among the values, so `value` is also the output's number.
  std::byte* Allocate(int value, size_t size) override {
    std::shared_ptr<Buffer>& buffer = buffers_[value];
    if (!buffer || buffer->size() != size) buffer = std::make_shared<Buffer>(size);
    return buffer->data();
  }
  const std::shared_ptr<Buffer>& buffer(size_t output) const { return buffers_[output]; }

  Callable& subgraph(int index) override {
    graph_ = node_.subgraphs[index].get();
    arguments_.resize(graph_->input_nodes.size());
    return *this;
  }

 private:
  std::span<TensorView> arguments() override { return arguments_; }

  std::span<const TensorView> Run() override {
    std::vector<Tensor> inputs;
    inputs.reserve(arguments_.size());
    for (const TensorView& argument : arguments_) inputs.emplace_back(argument, nullptr);
    // The arguments may hold strings of earlier results, so those stay alive too.
    for (Tensor& result : results_) {
      if (result.dtype() == DType::kString) strings_.push_back(std::move(result));
    }
    results_ = run_(*graph_, inputs);
    views_.assign(results_.begin(), results_.end());
    return views_;
  }

  const Node& node_;
  const GraphRunner& run_;
  std::vector<std::shared_ptr<Buffer>> buffers_;
  const Graph* graph_ = nullptr;
  std::vector<TensorView> arguments_;
  std::vector<Tensor> results_;
  std::vector<Tensor> strings_;
  std::vector<TensorView> views_;
};

// A tensor of shape (2^40, 0) takes no memory, but a loop over its first axis would take hours.
bool IsHollow(const TensorView& tensor) {
  int64_t rest = 1;
  for (const int64_t size : tensor.shape()) rest *= std::max<int64_t>(size, 1);
  return tensor.size() == 0 && rest > 1 << 16;
}

// Other empty results are left to the op, which may yet find fault with its inputs.
bool HasNothingToCompute(const OpTraits& traits, const Frame& frame) {
  if (traits.sized_by_data || traits.has_effects) return false;
  bool hollow = false;
  for (int i = 0; i < frame.output_count(); ++i) {
    if (frame.output(i).size() > 0) return false;
    hollow = hollow || IsHollow(frame.output(i));
  }
  for (int i = 0; i < frame.input_count(); ++i) {
    hollow = hollow || (frame.has_input(i) && IsHollow(frame.input(i)));
  }
  return hollow;
}

}  // namespace

void RunReferenceLoop(const Op& op, Frame& frame) {
  if (!HasNothingToCompute(op.traits(), frame)) op.Evaluate(frame);
}

std::vector<Tensor> EvaluateNode(const Node& node, std::span<const Tensor> inputs,
                                 Workspace& workspace, const GraphRunner& run) {
  Watch::Check();
  std::vector<TensorView> values;
  values.reserve(node.outputs.size() + inputs.size());
  for (const ValueInfo& output : node.outputs) values.emplace_back(output.dtype, Shape{0}, nullptr);
  std::vector<int> output_places(values.size());
  std::iota(output_places.begin(), output_places.end(), 0);
  std::vector<int> input_places;
  for (size_t i = 0; i < inputs.size(); ++i) {
    input_places.push_back(node.inputs[i] ? static_cast<int>(values.size()) : -1);
    values.push_back(inputs[i]);
  }

  NodeHost host(node, run);
  Frame frame(values.data(), input_places, output_places, workspace, host);
  const OpTraits& traits = node.op->traits();
  frame.InferShapes(*node.op);
  if (traits.is_view) {
    values[0].set_data(inputs[0].bytes());
    return {Tensor(values[0], inputs[0].owner())};
  }
  if (!traits.sized_by_data) {
    for (const int output : output_places) frame.Allocate(output, values[output].shape());
  }
  RunReferenceLoop(*node.op, frame);

  std::vector<Tensor> outputs;
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    const bool borrows_text = values[i].dtype() == DType::kString;
    outputs.push_back(borrows_text ? Tensor::CopyOf(values[i]) : Tensor(values[i], host.buffer(i)));
  }
  return outputs;
}

}  // namespace vivace
