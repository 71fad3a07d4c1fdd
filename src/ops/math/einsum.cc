#include <algorithm>
#include <string>

#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/common.h"
#include "ops/math/binary.h"
#include "ops/math/matmul.h"
#include "ops/math/reduce.h"

namespace vivace {
namespace {

// A value with a label for each axis. The axes of an ellipsis get digits, counted from the right.
struct Term {
  Value value;
  std::string labels;
};

bool Has(std::string_view labels, char label) { return labels.find(label) != std::string::npos; }

template <typename F>
std::string Filter(std::string_view labels, F keep) {
  std::string kept;
  std::copy_if(labels.begin(), labels.end(), std::back_inserter(kept), keep);
  return kept;
}

std::string EllipsisLabels(size_t count) {
  return std::string("76543210").substr(kMaxRank - count);
}

// Checks the labels of one term, and spells out its ellipsis as `spare` axes.
std::string Expand(std::string labels, size_t spare) {
  const size_t dots = labels.find("...");
  if (dots != std::string::npos) labels.erase(dots, 3);
  for (const char label : labels) {
    if (std::isalpha(static_cast<unsigned char>(label)) == 0) {
      Fail<InputError>("an einsum equation has the label {}", Quote({&label, 1}));
    }
    if (std::count(labels.begin(), labels.end(), label) > 1) {
      Fail<UnsupportedError>("an einsum term has the label {} twice", Quote({&label, 1}));
    }
  }
  return dots == std::string::npos ? labels : labels.insert(dots, EllipsisLabels(spare));
}

Term Parse(const std::string& text, Value value) {
  const size_t named = Filter(text, [](char c) { return c != '.'; }).size();
  const auto rank = static_cast<size_t>(value.rank());
  Term term{value, Expand(text, rank - std::min(rank, named))};
  if (term.labels.size() != rank) {
    Fail<InputError>("the einsum term {} does not fit shape {}", Quote(text), value.dims());
  }
  return term;
}

// Sums over the labels that are not in `order`, and puts the rest in that order.
Value Arrange(const Term& term, std::string_view order) {
  Shape summed;
  for (size_t axis = 0; axis < term.labels.size(); ++axis) {
    if (!Has(order, term.labels[axis])) summed.push_back(static_cast<int64_t>(axis));
  }
  const std::string kept = Filter(term.labels, [&](char label) { return Has(order, label); });
  Shape axes;
  for (const char label : order) axes.push_back(static_cast<int64_t>(kept.find(label)));
  return Transpose(Sum(term.value, summed), axes);
}

std::vector<Size> Sizes(const Term& term, std::string_view labels) {
  std::vector<Size> sizes;
  for (const char label : labels) {
    sizes.emplace_back(SizeOf(term.value, static_cast<int>(term.labels.find(label))));
  }
  return sizes;
}

// The term as a stack of matrices: an axis for each of `stack`, then `rows` and `columns` as one
// each.
Value AsMatrices(const Term& term, const std::string& stack, const std::string& rows,
                 const std::string& columns) {
  const Value arranged = Arrange(term, stack + rows + columns);
  if (rows.size() == 1 && columns.size() == 1) return arranged;
  std::vector<Size> shape = Sizes(term, stack);
  for (const std::string& group : {rows, columns}) {
    Value product = Int(1);
    for (const Size& size : Sizes(term, group)) product = product * size.value;
    shape.emplace_back(product);
  }
  return Reshape(arranged, shape);
}

// Multiplies two terms, keeping the labels in `needed`.
Term Contract(const Term& a, const Term& b, std::string_view needed) {
  const auto in_b = [&](char label) { return Has(b.labels, label); };
  const auto wanted = [&](char label) { return Has(needed, label); };
  const std::string shared = Filter(a.labels, [&](char c) { return in_b(c) && wanted(c); });
  const std::string summed = Filter(a.labels, [&](char c) { return in_b(c) && !wanted(c); });
  const std::string left = Filter(a.labels, [&](char c) { return !in_b(c) && wanted(c); });
  const std::string right =
      Filter(b.labels, [&](char c) { return !Has(a.labels, c) && wanted(c); });

  // Against a single matrix, the leading axes of `a` stay apart, so the batch keeps its symbol.
  const size_t apart = shared.empty() && !left.empty() ? left.size() - 1 : 0;
  const std::string stack = shared + left.substr(0, apart);
  const std::string rows = left.substr(apart);
  const bool transpose_b = !summed.empty() && b.labels.back() == summed.back();
  const Value product = MatMul(
      AsMatrices(a, stack, rows, summed),
      transpose_b ? AsMatrices(b, shared, right, summed) : AsMatrices(b, shared, summed, right),
      {.b = transpose_b});
  if (rows.size() == 1 && right.size() == 1) return {product, stack + rows + right};

  std::vector<Size> shape;
  for (size_t axis = 0; axis < stack.size(); ++axis) {
    shape.emplace_back(SizeOf(product, static_cast<int>(axis)));
  }
  for (const Size& size : Sizes(a, rows)) shape.push_back(size);
  for (const Size& size : Sizes(b, right)) shape.push_back(size);
  return {Reshape(product, shape), stack + rows + right};
}

// With no arrow, the result has the ellipsis, then the labels that appear once, in alphabetical
// order.
std::string ResultLabels(const std::string& equation, const std::string& all) {
  size_t spare = 0;
  while (Has(all, static_cast<char>('0' + spare))) ++spare;
  const size_t arrow = equation.find("->");
  if (arrow != std::string::npos) {
    std::string labels = Expand(equation.substr(arrow + 2), spare);
    if (Filter(labels, [&](char label) { return Has(all, label); }) != labels) {
      Fail<InputError>("the result of einsum {} has a label that no operand has", Quote(equation));
    }
    return labels;
  }
  std::string once = Filter(all, [&](char c) { return c > '9' && all.find(c) == all.rfind(c); });
  std::sort(once.begin(), once.end());
  return EllipsisLabels(spare) + once;
}

}  // namespace

Value Einsum(std::string_view equation, const Values& operands) {
  const std::string text = Filter(equation, [](char c) { return c != ' '; });
  std::string rest = text.substr(0, text.find("->")) + ",";
  if (static_cast<size_t>(std::count(rest.begin(), rest.end(), ',')) != operands.size()) {
    Fail<InputError>("einsum {} does not take {} operands", Quote(equation), operands.size());
  }
  std::vector<Term> terms;
  std::string all;
  for (const Value operand : operands) {
    terms.push_back(Parse(rest.substr(0, rest.find(',')), operand));
    rest.erase(0, rest.find(',') + 1);
    all += terms.back().labels;
  }
  const std::string result = ResultLabels(text, all);
  Term product = terms[0];
  all.erase(0, product.labels.size());
  for (size_t i = 1; i < terms.size(); ++i) {
    all.erase(0, terms[i].labels.size());
    product = Contract(product, terms[i], result + all);
  }
  return Arrange(product, result);
}

}  // namespace vivace
