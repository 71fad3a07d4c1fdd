#include "passes/affine.h"

#include <algorithm>

#include "graph/builder.h"
#include "graph/infer.h"
#include "ops/array/layout.h"
#include "ops/array/slice.h"
#include "ops/math/matmul.h"
#include "passes/match.h"

namespace vivace {
namespace {

bool IsMatrix(Value value) {
  return IsFloat(value.dtype()) && value.ranked() && value.rank() == 2 && value.dim(1).known();
}

class Expander {
 public:
  Expander(LoopBody& body, Value passed) : body_(body), passed_(passed) {}

  Affine Expand(Value value) {
    if (value == passed_) value = value.node().input(0);
    const Node& node = value.node();
    std::optional<Affine> form;
    if (budget_-- > 0) {
      if (node.As<MatMulOp>()) form = Product(node);
      if (node.As<SliceOp>()) form = Columns(node);
      if (IsPlain(node, BinaryFn::kAdd)) form = Sum(node);
      if (IsPlain(node, BinaryFn::kMul)) form = Scaled(node);
    }
    return form ? *form : Affine{value.size(1), {{value}}, Zeros(value)};
  }

 private:
  static Value Zeros(Value like) { return Fill(Ints({like.size(1)}), 0, like.dtype()); }

  static bool IsAllWeighted(const Affine& form) {
    return std::all_of(form.terms.begin(), form.terms.end(),
                       [](const auto& t) { return bool{t.weights}; });
  }

  // Applies a linear map of the last axis.
  template <typename F>
  static std::optional<Affine> Mapped(Affine form, F map) {
    if (!IsAllWeighted(form)) return std::nullopt;
    for (Affine::Term& term : form.terms) term.weights = map(term.weights);
    form.bias = map(form.bias);
    form.width = form.bias.size(0);
    return form;
  }

  // The outer vector, if `operand` is a constant for each column of `result`.
  Value PerColumn(Value operand, Value result) {
    const Value outer = IsPerChannel(operand, result) ? body_.Invariant(operand) : Value();
    return outer ? AsChannels(outer, result) : outer;
  }

  static bool Spans(Value operand, Value result) {
    return IsMatrix(operand) && operand.dim(1) == result.dim(1);
  }

  // Without the mask of ones that a dropout leaves behind.
  Value Undropped(Value x) {
    if (!IsPlain(x.node(), BinaryFn::kMul) || !Spans(x.node().input(0), x)) return x;
    return UniformValue(body_.Invariant(x.node().input(1))) == 1 ? x.node().input(0) : x;
  }

  std::optional<Affine> Product(const Node& node) {
    const Transposed transposed = node.As<MatMulOp>()->transposed;
    const Value x = node.input(0);
    if (transposed.a || !IsMatrix(x) || !node.input(1).is_constant() || !node.input(1).shape())
      return std::nullopt;
    Value weights = body_.Invariant(node.input(1));
    if (!weights) return std::nullopt;
    if (transposed.b) weights = Transpose(weights, {1, 0});
    const auto* joined = x.node().As<ConcatOp>();
    const Values parts = joined && ResolveAxis(joined->axis, 2) == 1 ? x.node().inputs : Values{x};
    Affine form = {node.output().size(1), {}, Zeros(node.output())};
    int64_t row = 0;
    for (const Value part : parts) {
      if (!IsMatrix(part)) return std::nullopt;
      const int64_t first = std::exchange(row, row + part.size(1));
      form.terms.push_back(
          {Undropped(part), parts.size() > 1 ? Slice(weights, 0, first, row) : weights});
    }
    return form;
  }

  std::optional<Affine> Columns(const Node& node) {
    const SliceOp& slice = *node.As<SliceOp>();
    const Value x = node.input(0);
    if (!IsMatrix(x) || slice.steps != Shape{1} || ResolveAxis(slice.axes[0], 2) != 1 ||
        !node.input(1).literal() || !node.input(2).literal()) {
      return std::nullopt;
    }
    const int64_t begin = KnownContents(node.input(1)).value()[0].value();
    const int64_t end = KnownContents(node.input(2)).value()[0].value();
    return Mapped(Expand(x), [&](Value weights) { return Slice(weights, -1, begin, end); });
  }

  std::optional<Affine> Sum(const Node& node) {
    const Value result = node.output();
    Affine sum = {result.size(1), {}, Zeros(result)};
    for (Value operand : node.inputs) {
      if (const Value bias = PerColumn(operand, result)) {
        sum.bias = sum.bias + bias;
        continue;
      }
      // TensorFlow Lite adds a single row as a vector.
      if (operand.ranked() && operand.rank() == 1) operand = BehindViews(operand);
      if (!Spans(operand, result)) return std::nullopt;
      const Affine part = Expand(operand);
      sum.terms.insert(sum.terms.end(), part.terms.begin(), part.terms.end());
      sum.bias = sum.bias + part.bias;
    }
    return sum;
  }

  std::optional<Affine> Scaled(const Node& node) {
    for (const int side : {0, 1}) {
      const Value factor = PerColumn(node.input(side), node.output());
      if (!factor || !Spans(node.input(1 - side), node.output())) continue;
      return Mapped(Expand(node.input(1 - side)), [&](Value weights) { return weights * factor; });
    }
    return std::nullopt;
  }

  LoopBody& body_;
  Value passed_;
  int budget_ = 64;  // Of nodes. A gate has about ten.
};

}  // namespace

std::optional<Affine> AsAffine(Value value, LoopBody& body, Value passed) {
  if (!IsMatrix(value)) return std::nullopt;
  return Expander(body, passed).Expand(value);
}

}  // namespace vivace
