#include "ops/control/effects.h"

#include <algorithm>

#include "base/fork.h"
#include "ops/common.h"

namespace vivace {
namespace {

struct ReadOp {
  static constexpr OpTraits kTraits = {.name = "ReadVariable", .has_effects = true};
  int id;
  Shape shape;

  std::string Attributes() const { return std::to_string(id); }
  void Infer(Inference& shapes) const { shapes.Set(0, ToDims(shape)); }
  void Evaluate(Frame& frame) const { Copy(frame, id, frame.output()); }

  // The bytes of strings too, since a later write in this call may free the variable's.
  static void Copy(Frame& frame, int id, const TensorView& out) {
    Convert(frame.state().Read(id), out);
    if (out.dtype() != DType::kString) return;
    for (std::string_view& text : out.values<std::string_view>()) text = frame.text().Copy(text);
  }
};

struct ReadResizableOp {
  static constexpr OpTraits kTraits = {
      .name = "ReadResizableVariable", .sized_by_data = true, .has_effects = true};
  int id;

  std::string Attributes() const { return std::to_string(id); }
  static void Infer(Inference& /*shapes*/) {}
  void Evaluate(Frame& frame) const {
    ReadOp::Copy(frame, id, frame.Allocate(0, frame.state().Read(id).shape()));
  }
};

struct WriteOp {
  static constexpr OpTraits kTraits = {.name = "WriteVariable", .has_effects = true};
  int id;
  std::optional<Shape> shape;

  std::string Attributes() const { return std::to_string(id); }
  void Infer(Inference& shapes) const {
    if (shape) shapes.Expect(0, ToDims(*shape), "the new state");
  }
  void Evaluate(Frame& frame) const { frame.state().Write(id, frame.input(0)); }
};

bool AllTrue(const TensorView& condition) {
  const auto flags = condition.values<const bool>();
  return std::find(flags.begin(), flags.end(), false) == flags.end();
}

struct AssertOp {
  static constexpr OpTraits kTraits = {.name = "Assert", .has_effects = true};
  std::string message;

  std::string Attributes() const { return Quote(message); }
  static void Infer(Inference& /*shapes*/) {}
  void Evaluate(Frame& frame) const {
    if (!AllTrue(frame.input(0))) throw InputError(message);
  }
};

}  // namespace

std::string UpdateVariableOp::Attributes() const {
  return fmt::format("{} by {} {}", id, update->name(), update->Attributes());
}

void UpdateVariableOp::Evaluate(Frame& frame) const {
  constexpr int kOperands[] = {0, 1, 2};
  constexpr int kResult[] = {3};
  const NoFork no_fork;  // So that a child finds the log whole.
  const TensorView& variable = frame.state().Edit(id);
  TensorView values[] = {variable, frame.input(0), frame.input(1), variable};
  Frame part = frame.Part(values, kOperands, kResult, &frame.state().log());
  part.InferShapes(*update);
  values[kResult[0]] = variable;
  update->Evaluate(part);
}

void BorrowVariableOp::Evaluate(Frame& frame) const { frame.Lend(0, frame.state().Read(id)); }

Value ReadVariable(int id, const Variable& variable) {
  if (variable.resizable) return Emit(ReadResizableOp{id}, {}, variable.initial.dtype());
  return Emit(ReadOp{id, variable.initial.shape()}, {}, variable.initial.dtype());
}

void WriteVariable(int id, const Variable& variable, Value value) {
  RequireDType(value, variable.initial.dtype(), "the new state");
  WriteOp op{id};
  if (!variable.resizable) op.shape = variable.initial.shape();
  EmitMany(op, {value}, {});
}

int VariableRead(const Node& node) {
  if (const auto* read = node.As<ReadResizableOp>()) return read->id;
  return node.As<ReadOp>() ? node.As<ReadOp>()->id : -1;
}

int VariableWritten(const Node& node) {
  if (const auto* update = node.As<UpdateVariableOp>()) return update->id;
  return node.As<WriteOp>() ? node.As<WriteOp>()->id : -1;
}

void Assert(Value condition, std::string message) {
  RequireDType(condition, DType::kBool, "the condition");
  if (condition.literal() != nullptr && AllTrue(*condition.literal())) return;
  EmitMany(AssertOp{std::move(message)}, {condition}, {});
}

}  // namespace vivace
