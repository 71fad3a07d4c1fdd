#include "passes/cell_match.h"

#include "ops/array/layout.h"
#include "ops/array/slice.h"
#include "ops/math/unary.h"
#include "passes/affine.h"
#include "passes/match.h"

namespace vivace {
namespace {

using Pair = std::pair<Value, Value>;

// The operands of a commutative op in both orders, or nothing if it is another op.
std::vector<Pair> Operands(Value value, BinaryFn fn) {
  const Node& node = value.node();
  if (!IsPlain(node, fn)) return {};
  return {{node.input(0), node.input(1)}, {node.input(1), node.input(0)}};
}

// The factor that `known` is multiplied by, or null.
Value OtherFactor(Value product, Value known) {
  for (const Pair& factors : Operands(product, BinaryFn::kMul)) {
    if (factors.first == known) return factors.second;
  }
  return {};
}

// The x of relu6(x + 3) / 6, which is how Keras 3 writes a hard sigmoid. Else null.
Value HardSigmoidInput(Value value) {
  if (!IsPlain(value.node(), BinaryFn::kDiv) || UniformValue(value.node().input(1)) != 6) return {};
  const Node& clamp = value.node().input(0).node();
  if (!clamp.As<ActivateOp>() || clamp.As<ActivateOp>()->activation != Activation::Clamp(0, 6))
    return {};
  const Node& sum = clamp.input(0).node();
  return IsPlain(sum, BinaryFn::kAdd) && UniformValue(sum.input(1)) == 3 ? sum.input(0) : Value();
}

// An activation and its input. A slice of an activated tensor counts too: AsAffine then looks
// through the activation that `passed` names.
struct Activated {
  explicit Activated(Value value) : input(value) {
    if (const auto* op = value.node().As<ActivateOp>()) {
      activation = op->activation;
      input = value.node().input(0);
    } else if (const Value scaled = HardSigmoidInput(value)) {
      activation = Activation::HardSigmoid(1.0 / 6);
      input = scaled;
    } else if (value.node().As<SliceOp>() && value.node().input(0).node().As<ActivateOp>()) {
      passed = value.node().input(0);
      activation = passed.node().As<ActivateOp>()->activation;
    }
  }

  std::optional<Affine> Form(LoopBody& body) const { return AsAffine(input, body, passed); }

  Activation activation;
  Value input;
  Value passed;
};

// Collects the weights of a cell's gates, in order.
class Gates {
 public:
  Gates(Cell cell, Value h, LoopBody& body) : h_(h), body_(body) { match_.cell = cell; }

  // Whether `gate` is `activation` of products with x and h.
  bool Add(Value gate, const Activation& activation) {
    const Activated split(gate);
    return split.activation == activation && Add(split.Form(body_), h_);
  }

  // Whether `form` has one product with x, and one with `state`.
  bool Add(const std::optional<Affine>& form, Value state) {
    if (!form || form->terms.size() != 2 || h_.dim(1) != form->width) return false;
    const bool state_first = form->terms[0].operand == state;
    const Affine::Term& input = form->terms[state_first ? 1 : 0];
    const Affine::Term& recurrent = form->terms[state_first ? 0 : 1];
    if (!match_.x) match_.x = input.operand;
    if (input.operand != match_.x || recurrent.operand != state || !input.weights ||
        !recurrent.weights)
      return false;
    kernels_.push_back(input.weights);
    recurrent_kernels_.push_back(recurrent.weights);
    biases_.push_back(form->bias);
    return true;
  }

  CellMatch Finish() {
    match_.weights = {.kernel = Concat(kernels_, 1),
                      .recurrent_kernel = Concat(recurrent_kernels_, 1),
                      .bias = Concat(biases_, 0)};
    return match_;
  }

 private:
  Value h_;
  LoopBody& body_;
  CellMatch match_;
  Values kernels_;
  Values recurrent_kernels_;
  Values biases_;
};

// new_c = forget * c + input * candidate
std::optional<CellMatch> MatchCellState(Cell cell, Value h, Value new_c, Value output,
                                        LoopBody& body) {
  for (const auto& [kept, added] : Operands(new_c, BinaryFn::kAdd)) {
    for (const auto& [forget, c] : Operands(kept, BinaryFn::kMul)) {
      if (body.PlaceOf(c) < 0 || c == h || !c.ranked() || c.rank() != 2 || c.dim(1) != h.dim(1))
        continue;
      for (const auto& [input, candidate] : Operands(added, BinaryFn::kMul)) {
        Gates gates(cell, h, body);
        if (gates.Add(input, cell.gate_activation) && gates.Add(forget, cell.gate_activation) &&
            gates.Add(candidate, cell.activation) && gates.Add(output, cell.gate_activation)) {
          CellMatch match = gates.Finish();
          match.c = c;
          match.new_c = new_c;
          return match;
        }
      }
    }
  }
  return std::nullopt;
}

// new_h = output * activation(new_c)
std::optional<CellMatch> MatchLstm(Value h, Value new_h, LoopBody& body) {
  for (const auto& [output, squashed] : Operands(new_h, BinaryFn::kMul)) {
    const Activated state(squashed);
    if (state.passed) continue;
    const Cell cell = {Cell::kLstm, state.activation, Activated(output).activation};
    if (auto match = MatchCellState(cell, h, state.input, output, body)) return match;
  }
  return std::nullopt;
}

// candidate = activation(x W + (reset * h) U + b), or activation(x W + b + reset * (h U + b')).
std::optional<CellMatch> MatchCandidate(Value h, Value update, Value candidate, LoopBody& body) {
  const Activated split(candidate);
  const std::optional<Affine> whole = split.Form(body);
  for (size_t i = 0; whole && i < whole->terms.size(); ++i) {
    const Affine::Term& term = whole->terms[i];
    const Cell cell = {term.weights ? Cell::kGru : Cell::kGruResetAfter, split.activation,
                       Activated(update).activation};
    for (const auto& [reset, scaled] : Operands(term.operand, BinaryFn::kMul)) {
      Gates gates(cell, h, body);
      if (!gates.Add(update, cell.gate_activation) || !gates.Add(reset, cell.gate_activation))
        continue;
      if (term.weights) {
        if (scaled == h && gates.Add(whole, term.operand)) return gates.Finish();
        continue;
      }
      const std::optional<Affine> inner = AsAffine(scaled, body);
      if (!inner || inner->terms.size() != 1 || inner->width != whole->width) continue;
      Affine joined = *whole;
      joined.terms[i] = inner->terms[0];
      if (!gates.Add(joined, h)) continue;
      CellMatch match = gates.Finish();
      match.weights.recurrent_bias =
          Concat({ZerosLike(inner->bias), ZerosLike(inner->bias), inner->bias}, 0);
      return match;
    }
  }
  return std::nullopt;
}

// new_h = update * h + (1 - update) * candidate
std::optional<CellMatch> MatchGru(Value h, Value new_h, LoopBody& body) {
  for (const auto& [kept, added] : Operands(new_h, BinaryFn::kAdd)) {
    const Value update = OtherFactor(kept, h);
    for (const auto& [rest, candidate] : Operands(added, BinaryFn::kMul)) {
      const Node& difference = rest.node();
      if (IsPlain(difference, BinaryFn::kSub) && UniformValue(difference.input(0)) == 1 &&
          difference.input(1) == update) {
        return MatchCandidate(h, update, candidate, body);
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<CellMatch> MatchCell(Value h, Value new_h, LoopBody& body) {
  if (!IsFloat(h.dtype()) || !h.ranked() || h.rank() != 2) return std::nullopt;
  if (auto lstm = MatchLstm(h, new_h, body)) return lstm;
  if (auto gru = MatchGru(h, new_h, body)) return gru;
  const Cell cell = {Cell::kSimple, Activated(new_h).activation};
  Gates gates(cell, h, body);
  return gates.Add(new_h, cell.activation) ? std::optional(gates.Finish()) : std::nullopt;
}

}  // namespace vivace
