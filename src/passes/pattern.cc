#include "passes/pattern.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>
#include <vector>

#include "passes/match.h"

namespace vivace::pattern {

struct Pattern::Form {
  enum Kind : uint8_t { kSlot, kEither, kSum, kProduct, kReciprocal, kUnary, kActivate, kTested };

  Kind kind;
  std::vector<Pattern> parts;
  double coefficient = 1;  // Of a product.
  int slot = 0;
  bool (*fits)(Value value) = nullptr;  // What a slot takes, if not everything.
  UnaryFn fn = {};
  Activation activation;
  bool (*test)(const Node& node) = nullptr;
  // Every match has one of these functions under nothing but arithmetic, if there are any.
  uint64_t landmarks = 0;
};

namespace {

using Form = Pattern::Form;

bool About(double a, double b) { return a == b || std::abs(a / b - 1) <= 1e-6; }

bool IsUnary(const Node& node, UnaryFn fn) {
  return node.As<UnaryOp>() != nullptr && node.As<UnaryOp>()->fn == fn;
}

bool IsActivation(const Node& node, const Activation& wanted) {
  const auto* op = node.As<ActivateOp>();
  return op != nullptr && op->activation.kind == wanted.kind &&
         About(op->activation.alpha, wanted.alpha) && About(op->activation.beta, wanted.beta);
}

uint64_t Landmark(UnaryFn fn) {
  return uint64_t{1} << static_cast<int>(fn == UnaryFn::kSqrt ? UnaryFn::kRsqrt : fn);
}
uint64_t Landmark(Activation::Kind kind) { return uint64_t{1} << (32 + kind); }

// A quick look, down to `depth` nodes, that rules out most searches.
bool MayReach(uint64_t landmarks, Value value, int depth) {
  const Node& node = value.node();
  if (const auto* op = node.As<ActivateOp>())
    return (landmarks & Landmark(op->activation.kind)) != 0;
  if (const auto* op = node.As<UnaryOp>(); op && op->fn != UnaryFn::kNeg)
    return (landmarks & Landmark(op->fn)) != 0;
  if (depth == 0 || (!node.As<UnaryOp>() && !IsFloatArithmetic(node))) return false;
  return std::ranges::any_of(node.inputs,
                             [&](Value x) { return MayReach(landmarks, x, depth - 1); });
}

uint64_t LandmarksOf(const Form& form) {
  if (form.kind == Form::kUnary) return Landmark(form.fn);
  if (form.kind == Form::kActivate) return Landmark(form.activation.kind);
  uint64_t landmarks = 0;
  for (const Pattern& part : form.parts) {
    if (form.kind == Form::kTested || (form.kind == Form::kEither && part.form().landmarks == 0))
      return 0;
    if (form.kind == Form::kEither || part.form().landmarks != 0) {
      landmarks = (form.kind == Form::kEither ? landmarks : 0) | part.form().landmarks;
    }
  }
  return landmarks;
}

// `scale * value`, or `scale / value` if it is an inverse.
struct Term {
  Value value;
  double scale = 1;
  bool inverse = false;
};

// The terms of a sum or a product that are yet to be matched, as a list on the stack.
struct Pending {
  Term term;
  const Pending* rest;
};

// A depth-first search. Each function calls `next` for every way in which it matches, until that
// returns true.
class Search {
 public:
  using Next = FunctionRef<bool()>;

  const Match& match() const { return match_; }

  bool Try(const Pattern& pattern, const Term& term, Next next) {
    const Form& form = pattern.form();
    if (--steps_left_ < 0) return false;
    if (form.kind == Form::kEither) {
      for (const Pattern& part : form.parts) {
        if (Try(part, term, next)) return true;
      }
      return false;
    }
    const unsigned all = (1U << form.parts.size()) - 1;
    const Pending whole = {{term.value, 1, term.inverse}, nullptr};
    if (form.kind == Form::kProduct) return TryFactors(form, all, &whole, term.scale, next);
    if (term.scale != 1) return false;
    const Node& node = term.value.node();
    if (term.inverse) {
      if (form.kind == Form::kReciprocal) return Try(form.parts[0], {term.value}, next);
      return form.kind == Form::kUnary && form.fn == UnaryFn::kRsqrt &&
             IsUnary(node, UnaryFn::kSqrt) && Try(form.parts[0], {node.input(0)}, next);
    }
    if (form.kind == Form::kSlot) return TrySlot(form, term.value, next);
    if (form.kind == Form::kSum) return TryTerms(form, all, &whole, next);
    const bool applies = (form.kind == Form::kUnary && IsUnary(node, form.fn)) ||
                         (form.kind == Form::kActivate && IsActivation(node, form.activation)) ||
                         (form.kind == Form::kTested && form.test(node));
    return applies && Try(form.parts[0], {node.input(0)}, next);
  }

 private:
  bool TrySlot(const Form& form, Value value, Next next) {
    Value& slot = match_[form.slot];
    if (slot) return slot == value && next();
    if (form.fits != nullptr && !form.fits(value)) return false;
    slot = value;
    if (form.parts.empty() ? next() : Try(form.parts[0], {value}, next)) return true;
    slot = {};
    return false;
  }

  // Gives `term` to each part that has its bit in `open`, and goes on with the others.
  bool TryParts(const Form& form, unsigned open, const Term& term,
                FunctionRef<bool(unsigned)> next) {
    for (unsigned left = open; left != 0; left &= left - 1) {
      const int i = std::countr_zero(left);
      if (Try(form.parts[i], term, [&] { return next(open & ~(1U << i)); })) return true;
    }
    return false;
  }

  bool TryFactors(const Form& form, unsigned open, const Pending* pending, double coefficient,
                  Next next) {
    if (pending == nullptr) return open == 0 && About(coefficient, form.coefficient) && next();
    if (--steps_left_ < 0) return false;
    const Term& term = pending->term;
    const std::optional<double> number = UniformValue(term.value);
    if (number && TryFactors(form, open, pending->rest,
                             term.inverse ? coefficient / *number : coefficient * *number, next)) {
      return true;
    }
    if (TryParts(form, open, term, [&](unsigned others) {
          return TryFactors(form, others, pending->rest, coefficient, next);
        })) {
      return true;
    }
    const Node& node = term.value.node();
    if (open == 0) return false;
    if (IsUnary(node, UnaryFn::kNeg)) {
      const Pending operand = {{node.input(0), 1, term.inverse}, pending->rest};
      return TryFactors(form, open, &operand, -coefficient, next);
    }
    const bool divides = IsPlain(node, BinaryFn::kDiv);
    if (!divides && !IsPlain(node, BinaryFn::kMul)) return false;
    const Pending second = {{node.input(1), 1, term.inverse != divides}, pending->rest};
    const Pending first = {{node.input(0), 1, term.inverse}, &second};
    return TryFactors(form, open, &first, coefficient, next);
  }

  bool TryTerms(const Form& form, unsigned open, const Pending* pending, Next next) {
    if (pending == nullptr) return open == 0 && next();
    const Term& term = pending->term;
    int count = 0;
    for (const Pending* item = pending; item != nullptr; item = item->rest) ++count;
    if (count > std::popcount(open)) return false;
    const Node& node = term.value.node();
    const bool subtracts = IsPlain(node, BinaryFn::kSub);
    if (subtracts || IsPlain(node, BinaryFn::kAdd)) {
      const Pending second = {{node.input(1), subtracts ? -term.scale : term.scale}, pending->rest};
      const Pending first = {{node.input(0), term.scale}, &second};
      if (TryTerms(form, open, &first, next)) return true;
    }
    if (count == 1 && std::popcount(open) > 1) return false;
    return TryParts(form, open, term,
                    [&](unsigned others) { return TryTerms(form, others, pending->rest, next); });
  }

  Match match_;
  int steps_left_ = 20000;
};

// A sum of sums, or a product of products, is one list of parts.
Pattern Join(Form::Kind kind, const Pattern& a, const Pattern& b) {
  Form joined = {kind};
  for (const Pattern& operand : {a, b}) {
    const Form& form = operand.form();
    if (form.kind != kind) {
      joined.parts.push_back(operand);
      continue;
    }
    joined.parts.insert(joined.parts.end(), form.parts.begin(), form.parts.end());
    joined.coefficient *= form.coefficient;
  }
  return Pattern(std::move(joined));
}

Pattern Slot(int slot, bool (*fits)(Value)) {
  return Pattern({.kind = Form::kSlot, .slot = slot, .fits = fits});
}

}  // namespace

Pattern::Pattern(double number) : Pattern({.kind = Form::kProduct, .coefficient = number}) {}
Pattern::Pattern(Form form) {
  form.landmarks = LandmarksOf(form);
  form_ = std::make_shared<const Form>(std::move(form));
}

Pattern Any(int slot) { return Slot(slot, nullptr); }
Pattern Constant(int slot) {
  return Slot(slot, [](Value x) { return x.is_constant(); });
}
Pattern Number(int slot) {
  return Slot(slot, [](Value x) { return UniformValue(x).has_value(); });
}
Pattern Named(int slot, const Pattern& pattern) {
  return Pattern({.kind = Form::kSlot, .parts = {pattern}, .slot = slot});
}
Pattern Either(std::initializer_list<Pattern> alternatives) {
  return Pattern({.kind = Form::kEither, .parts = alternatives});
}

Pattern operator+(const Pattern& a, const Pattern& b) { return Join(Form::kSum, a, b); }
Pattern operator-(const Pattern& a, const Pattern& b) { return a + -1 * b; }
Pattern operator*(const Pattern& a, const Pattern& b) { return Join(Form::kProduct, a, b); }
Pattern operator/(const Pattern& a, const Pattern& b) {
  if (b.form().kind == Form::kProduct && b.form().parts.empty())
    return a * (1 / b.form().coefficient);
  return a * Pattern({.kind = Form::kReciprocal, .parts = {b}});
}

Pattern Apply(UnaryFn fn, const Pattern& x) {
  return Pattern({.kind = Form::kUnary, .parts = {x}, .fn = fn});
}
Pattern Apply(const Activation& activation, const Pattern& x) {
  return Pattern({.kind = Form::kActivate, .parts = {x}, .activation = activation});
}
Pattern Apply(bool (*test)(const Node& node), const Pattern& x) {
  return Pattern({.kind = Form::kTested, .parts = {x}, .test = test});
}

std::optional<Match> Find(const Pattern& pattern, Value root,
                          FunctionRef<bool(const Match&)> accept) {
  const uint64_t landmarks = pattern.form().landmarks;
  constexpr int kDeepest = 6;
  if (landmarks != 0 && !MayReach(landmarks, root, kDeepest)) return std::nullopt;
  Search search;
  if (!search.Try(pattern, {root}, [&] { return accept(search.match()); })) return std::nullopt;
  return search.match();
}

}  // namespace vivace::pattern
