#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/fail.h"
#include "vivace/shape.h"

namespace vivace {

// An integer that may not be known until the call: the size of an axis, or an element of a small
// tensor that describes one. It is a number, a symbol, or just unknown. Two uses of one symbol are
// equal in every call, which lets passes reason about a batch size that they cannot see.
class Dim {
 public:
  // Numbers below this are raised to it: the values underneath encode symbols.
  static constexpr int64_t kLowest = -(int64_t{1} << 62);

  constexpr Dim() = default;
  constexpr Dim(int64_t number)  // NOLINT(google-explicit-constructor)
      : code_(number < kLowest ? kLowest : number) {}
  static Dim NewSymbol();

  bool known() const { return code_ >= kLowest; }
  bool is_symbol() const { return code_ < kUnknown; }
  int64_t value() const { return code_; }  // The number, or for a symbol a code that identifies it.

  // Whether the two are equal in every call. So `a != b` does not prove that they differ.
  friend bool operator==(Dim a, Dim b) { return a.code_ == b.code_ && a.code_ != kUnknown; }

 private:
  static constexpr int64_t kUnknown = kLowest - 1;
  int64_t code_ = kUnknown;
};

// A sum or a product of symbols is a symbol: see symbols.h. Overflow and division by zero throw
// InputError. Division truncates.
Dim operator+(Dim a, Dim b);
Dim operator-(Dim a, Dim b);
Dim operator*(Dim a, Dim b);
Dim operator/(Dim a, Dim b);

// Whether the two differ in every call.
inline bool Differ(Dim a, Dim b) { return a.known() && b.known() && a != b; }
// Of two dims that must be equal, the one that says more.
inline Dim Better(Dim a, Dim b) { return a.known() || (a.is_symbol() && !b.known()) ? a : b; }

using Dims = PerAxis<Dim>;

inline Dims ToDims(const Shape& shape) { return {shape.begin(), shape.end()}; }
std::optional<Shape> KnownShape(const Dims& dims);
Dim Product(const Dims& dims);

// To and from a declared shape, in which kAnySize stands for what is not known.
Shape DeclaredShape(const Dims& dims);
Dims DimsOfDeclared(const Shape& shape);

// What is known of two shapes that must be the same, or nothing if they cannot be.
std::optional<Dims> Unify(const Dims& a, const Dims& b);
// NumPy's broadcasting. Throws InputError if the shapes do not fit.
Dims Broadcast(const Dims& a, const Dims& b);

// Counts a negative axis from the end. Throws InputError if it is out of range.
int ResolveAxis(int64_t axis, int rank);

std::string ToString(Dim dim);  // "?" unless known.
std::string ToString(const Dims& dims);

}  // namespace vivace

template <>
struct fmt::formatter<vivace::Dim> : vivace::FormatByToString {};
template <>
struct fmt::formatter<vivace::Dims> : vivace::FormatByToString {};
