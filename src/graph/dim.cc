#include "graph/dim.h"

#include <algorithm>

#include "graph/symbols.h"
#include "vivace/signature.h"

namespace vivace {
namespace {

[[noreturn]] void Overflow(Dim a, char operation, Dim b) {
  Fail<InputError>("a size of {} {} {} is out of range", a, operation, b);
}

}  // namespace

Dim operator+(Dim a, Dim b) {
  if (!a.known() || !b.known()) return SymbolicSum(a, b);
  int64_t sum = 0;
  if (__builtin_add_overflow(a.value(), b.value(), &sum)) Overflow(a, '+', b);
  return sum;
}

Dim operator-(Dim a, Dim b) {
  if (!a.known() || !b.known()) return SymbolicDifference(a, b);
  int64_t difference = 0;
  if (__builtin_sub_overflow(a.value(), b.value(), &difference)) Overflow(a, '-', b);
  return difference;
}

Dim operator*(Dim a, Dim b) {
  if (!a.known() || !b.known()) return SymbolicProduct(a, b);
  int64_t product = 0;
  if (__builtin_mul_overflow(a.value(), b.value(), &product)) Overflow(a, '*', b);
  return product;
}

Dim operator/(Dim a, Dim b) {
  if (!a.known() || !b.known()) return b == 1 ? a : Dim();
  if (b == 0) Overflow(a, '/', b);
  return a.value() / b.value();
}

std::optional<Shape> KnownShape(const Dims& dims) {
  Shape shape;
  for (const Dim dim : dims) {
    if (!dim.known()) return std::nullopt;
    shape.push_back(dim.value());
  }
  return shape;
}

Dim Product(const Dims& dims) {
  Dim product = 1;
  for (const Dim dim : dims) product = product * dim;
  return product;
}

Shape DeclaredShape(const Dims& dims) {
  Shape shape;
  for (const Dim dim : dims) shape.push_back(dim.known() ? dim.value() : kAnySize);
  return shape;
}

Dims DimsOfDeclared(const Shape& shape) {
  Dims dims;
  for (const int64_t size : shape) dims.push_back(size < 0 ? Dim() : size);
  return dims;
}

std::optional<Dims> Unify(const Dims& a, const Dims& b) {
  if (a.size() != b.size()) return std::nullopt;
  Dims unified;
  for (int i = 0; i < a.size(); ++i) {
    if (Differ(a[i], b[i])) return std::nullopt;
    unified.push_back(Better(a[i], b[i]));
  }
  return unified;
}

Dims Broadcast(const Dims& a, const Dims& b) {
  Dims result = a.size() >= b.size() ? a : b;
  const Dims& shorter = a.size() >= b.size() ? b : a;
  for (int i = 0; i < shorter.size(); ++i) {
    Dim& dim = result[result.size() - shorter.size() + i];
    const Dim other = shorter[i];
    if (other == 1 || other == dim) continue;
    if (dim != 1 && Differ(dim, other)) Fail<InputError>("shapes {} and {} do not fit", a, b);
    dim = dim == 1 || other.known() ? other : dim.known() ? dim : BroadcastSymbols(dim, other);
  }
  return result;
}

int ResolveAxis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    Fail<InputError>("axis {} is out of range for a tensor with {} axes", axis, rank);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

std::string ToString(Dim dim) { return dim.known() ? std::to_string(dim.value()) : "?"; }

std::string ToString(const Dims& dims) {
  std::string text = "(";
  for (int i = 0; i < dims.size(); ++i) text += (i > 0 ? ", " : "") + ToString(dims[i]);
  return text + (dims.size() == 1 ? ",)" : ")");
}

}  // namespace vivace
