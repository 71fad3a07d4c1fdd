#pragma once

#include "graph/graph.h"

namespace vivace {

enum class ReduceFn : uint8_t {
  kSum,
  kMean,  // Truncates integers. Of nothing it is NaN, or 0 for integers.
  kProduct,
  kMin,  // For bools, "all". NaN wins. Of nothing it is infinity, or the highest integer.
  kMax,  // For bools, "any".
};

// Over these axes, which are dropped unless `keep_axes`. With no axes the result is `x`.
Value Reduce(ReduceFn fn, Value x, const Shape& axes, bool keep_axes = false);
Value ReduceAll(ReduceFn fn, Value x, bool keep_axes = false);

inline Value Sum(Value x, const Shape& axes, bool keep_axes = false) {
  return Reduce(ReduceFn::kSum, x, axes, keep_axes);
}
inline Value Mean(Value x, const Shape& axes, bool keep_axes = false) {
  return Reduce(ReduceFn::kMean, x, axes, keep_axes);
}

// The int64 position of the first largest or smallest element along an axis, which is dropped.
Value ArgMax(Value x, int axis);
Value ArgMin(Value x, int axis);

struct ScanOptions {
  bool exclusive = false;  // Each result leaves its own element out.
  bool reverse = false;
};
// Running results along an axis, such as a cumulative sum. Not for kMean.
Value Scan(ReduceFn fn, Value x, int axis, const ScanOptions& options = {});

struct ReduceOp {
  static constexpr OpTraits kTraits = {.name = "Reduce"};
  ReduceFn fn;
  Shape axes;
  bool keep_axes;

  std::string Attributes() const;
  void Infer(Inference& shapes) const;
  void Evaluate(Frame& frame) const;
  Dims Contents(const Inference& shapes) const;
  bool KeepsRowsApart(const Node& node) const;
};

struct ArgReduceOp {
  static constexpr OpTraits kTraits = {.name = "ArgReduce"};
  bool largest;
  int axis;

  std::string Attributes() const;
  void Infer(Inference& shapes) const;
  void Evaluate(Frame& frame) const;
  bool KeepsRowsApart(const Node& node) const;
};

std::string_view NameOf(ReduceFn fn);

}  // namespace vivace
