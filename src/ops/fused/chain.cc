#include "ops/fused/chain.h"

#include <array>
#include <numeric>

#include <fmt/ranges.h>

#include "ops/common.h"
#include "ops/math/binary.h"
#include "ops/math/unary.h"

namespace vivace {
namespace {

bool CanHoldBinary(BinaryFn fn, DType operands) {
  using enum BinaryFn;
  if (operands == DType::kBool) {
    return fn == kAnd || fn == kOr || fn == kXor || fn == kEqual || fn == kNotEqual;
  }
  return operands == DType::kFloat32 && fn != kFloorDiv && fn != kMod && fn != kFloorMod;
}

}  // namespace

bool ChainOp::CanHold(const Node& node) {
  if (node.outputs.size() != 1) return false;
  if (const auto* op = node.As<BinaryOp>()) return CanHoldBinary(op->fn, node.input(0).dtype());
  if (node.output().dtype() == DType::kBool) return node.As<SelectOp>() != nullptr;
  if (node.output().dtype() != DType::kFloat32) return false;
  if (node.As<CastOp>()) {
    const DType from = node.input(0).dtype();
    return from == DType::kBool || IsInteger(from) || IsFloat(from);
  }
  return node.As<UnaryOp>() || node.As<ActivateOp>() || node.As<SelectOp>();
}

ChainOp::Link ChainOp::LinkFor(const Node& node) {
  std::vector<int> operands(node.inputs.size());
  std::iota(operands.begin(), operands.end(), 0);
  return {node.op, operands, node.output().dtype()};
}

std::string ChainOp::Attributes() const {
  std::vector<std::string> parts;
  for (const Link& link : links) {
    const std::string attributes = link.op->Attributes();
    parts.push_back(fmt::format("{}({})", attributes.empty() ? link.op->name() : attributes,
                                fmt::join(link.operands, " ")));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

void ChainOp::Infer(Inference& shapes) {
  Dims dims;
  for (int i = 0; i < shapes.input_count(); ++i) dims = Broadcast(dims, shapes.dims(i));
  shapes.Set(0, dims);
}

void ChainOp::Evaluate(Frame& frame) const {
  const TensorView& y = frame.output();
  std::array<TensorView, kMostInputs + kMostLinks> values;
  int next = 0;
  for (; next < frame.input_count(); ++next) values[next] = frame.input(next);
  float* memory = frame.Scratch<float>(links.size() * y.size());
  for (const Link& link : links) {
    values[next] = &link == &links.back() ? y : TensorView(link.dtype, y.shape(), memory);
    Frame part = frame.Part(values.data(), link.operands, std::span(&next, 1));
    link.op->Evaluate(part);
    memory += y.size();
    ++next;
  }
}

bool ChainOp::KeepsRowsApart(const Node& node) { return BroadcastsWithinRows(node); }

}  // namespace vivace
