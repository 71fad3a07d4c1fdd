#pragma once

// Patterns over the arithmetic of a graph, written as formulas. A sum or a product matches in any
// order and grouping, and the numbers in a product match as one coefficient: `0.5 * x * y` matches
// `y * (x / 2)`. Nothing is multiplied out, so `x * (1 + y)` does not match `x + x * y`.

#include <array>
#include <initializer_list>
#include <memory>
#include <optional>

#include "base/activation.h"
#include "base/function_ref.h"
#include "graph/graph.h"
#include "ops/math/unary.h"

namespace vivace::pattern {

class Pattern {
 public:
  struct Form;

  // A literal whose elements are all this number, to float32's precision.
  Pattern(double number);  // NOLINT(google-explicit-constructor)
  explicit Pattern(Form form);

  const Form& form() const { return *form_; }

 private:
  std::shared_ptr<const Form> form_;
};

// A match fills slots, which a rule numbers from zero. One that appears twice in a pattern stands
// for the same value both times. Those in an alternative that was not taken are null.
using Match = std::array<Value, 8>;

Pattern Any(int slot);
Pattern Constant(int slot);
Pattern Number(int slot);  // UniformValue gives it.
Pattern Named(int slot, const Pattern& pattern);
Pattern Either(std::initializer_list<Pattern> alternatives);

Pattern operator+(const Pattern& a, const Pattern& b);
Pattern operator-(const Pattern& a, const Pattern& b);
Pattern operator*(const Pattern& a, const Pattern& b);
Pattern operator/(const Pattern& a, const Pattern& b);

// As a factor, Apply(UnaryFn::kRsqrt, x) also matches a division by the square root of x.
Pattern Apply(UnaryFn fn, const Pattern& x);
Pattern Apply(const Activation& activation, const Pattern& x);
// The result of a node that passes `test`, and whose first input matches `x`.
Pattern Apply(bool (*test)(const Node& node), const Pattern& x);

// The first match of `root` that `accept` agrees to. A search gives up after a fixed number of
// steps. Shapes are the caller's to check: any operand may broadcast.
std::optional<Match> Find(const Pattern& pattern, Value root,
                          FunctionRef<bool(const Match&)> accept);

}  // namespace vivace::pattern
