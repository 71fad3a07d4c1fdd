#include "passes/sizes.h"

#include <algorithm>
#include <vector>

#include "graph/symbols.h"
#include "ops/array/gather.h"
#include "ops/array/shape.h"
#include "ops/math/binary.h"
#include "passes/rewrite.h"

namespace vivace {
namespace {

// Neighbouring dims whose product is `size`, and none of which is.
Dims RunWithProduct(const Dims& dims, Dim size) {
  if (std::ranges::count(dims, size) > 0) return {};
  for (int first = 0; first < dims.size(); ++first) {
    for (int last = first + 2; last <= dims.size(); ++last) {
      if (Product(dims.Sub(first, last)) == size) return dims.Sub(first, last);
    }
  }
  return {};
}

// The place of the one size that a reshape can be left to work out, if the others are numbers.
int OpenAxis(const Dims& dims) {
  const auto open = [](Dim dim) { return !dim.known() || dim == 0; };
  if (std::ranges::count_if(dims, open) != 1) return -1;
  return static_cast<int>(std::ranges::find_if(dims, open) - dims.begin());
}

}  // namespace

Sizes::Sizes(const Graph& graph, const Rewriter& rewriter) : rewriter_(rewriter) {
  for (const auto& node : graph.input_nodes) {
    const Value input = node->output();
    for (int axis = 0; input.ranked() && axis < input.rank(); ++axis) {
      if (input.dim(axis).is_symbol()) sources_.insert({input.dim(axis).value(), {input, axis}});
    }
  }
}

void Sizes::NoteFactors(const Node& node) {
  if (!node.As<ReshapeOp>() || !node.input(0).ranked() || !node.output().ranked()) return;
  for (const Dim size : node.output().dims()) {
    if (!size.is_symbol() || sources_.contains(size.value())) continue;
    const Dims run = RunWithProduct(node.input(0).dims(), size);
    if (!run.empty()) factors_.insert({size.value(), run});
  }
}

void Sizes::NoteShape(const Node& node) {
  if (!node.As<ShapeOfOp>() || !node.input(0).ranked()) return;
  const Dims& dims = node.input(0).dims();
  for (int axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis].is_symbol() && SourceOf(dims[axis]) == nullptr) {
      sources_[dims[axis].value()] = {node.output(), axis};
    }
  }
}

const Sizes::Source* Sizes::SourceOf(Dim size) const {
  const auto found = sources_.find(size.value());
  if (found == sources_.end()) return nullptr;
  const Value value = found->second.value;
  return value.node().As<ShapeOfOp>() && rewriter_.Uses(value) == 0 ? nullptr : &found->second;
}

Dims Sizes::FactorsOf(Dim size, const Dims& own) const {
  const Dims run = RunWithProduct(own, size);
  const auto found = factors_.find(size.value());
  return run.empty() && found != factors_.end() ? found->second : run;
}

bool Sizes::Knows(Dim size) const { return Knows(size, {}, 0); }

bool Sizes::Knows(Dim size, const Dims& own, int depth) const {
  constexpr int kDeepest = 4;
  if (!size.is_symbol() || depth > kDeepest) return size.known();
  if (SourceOf(size) != nullptr || std::ranges::count(own, size) > 0) return true;
  const auto knows = [&](Dim part) { return Knows(part, own, depth + 1); };
  if (const Dims factors = FactorsOf(size, own); !factors.empty()) {
    return std::ranges::all_of(factors, knows);
  }
  const std::vector<Dim> parts = BroadcastParts(size);
  return parts.size() > 1 && std::ranges::all_of(parts, knows);
}

Value Sizes::Compute(Dim size, Value x) const {
  if (size.known()) return Int(size.value());
  if (const Source* source = SourceOf(size)) {
    if (!source->value.node().As<ShapeOfOp>()) return SizeOf(source->value, source->axis);
    return Gather(source->value, Int(source->axis), {.out_of_range = OutOfRange::kCountFromEnd});
  }
  if (Knows(size)) x = {};
  const Dims own = x ? x.dims() : Dims();
  if (const auto* found = std::ranges::find(own, size); found != own.end()) {
    return SizeOf(x, static_cast<int>(found - own.begin()));
  }
  Value result;
  for (const Dim factor : FactorsOf(size, own)) {
    result = result ? result * Compute(factor, x) : Compute(factor, x);
  }
  if (result) return result;
  for (const Dim part : BroadcastParts(size)) {
    result = result ? BroadcastSizes(result, Compute(part, x)) : Compute(part, x);
  }
  return result;
}

Value Sizes::ShapeFor(const Dims& dims, Value x) const {
  std::vector<Size> parts;
  for (const Dim dim : dims)
    parts.push_back(dim.known() ? Size(dim.value()) : Size(Compute(dim, x)));
  return MakeShape(parts);
}

bool Sizes::CanView(const Dims& from, const Dims& to) const {
  return Product(from) == Product(to) &&
         (OpenAxis(to) >= 0 ||
          std::ranges::all_of(to, [&](Dim dim) { return Knows(dim, from, 0); }));
}

Value Sizes::ViewAs(Value x, const Dims& dims) const {
  if (x.dims() == dims) return x;
  Dims asked = dims;
  if (const int open = OpenAxis(dims); open >= 0 && !dims[open].known()) asked[open] = -1;
  return Reshape(x, ShapeFor(asked, x));
}

}  // namespace vivace
