#include "graph/symbols.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <unordered_map>

namespace vivace {
namespace {

constexpr uint64_t kPrime = (uint64_t{1} << 61) - 1;
constexpr int64_t kHighestCode = Dim::kLowest - 2;
// A residue below this is taken for the number itself, which is what `past + 1 - past` leaves.
constexpr uint64_t kLargestNumber = 1 << 20;

bool HasResidue(Dim dim) { return dim.is_symbol() || (dim.known() && dim.value() >= 0); }

uint64_t ResidueOf(Dim dim) {
  return dim.known() ? dim.value() % kPrime : kHighestCode - dim.value();
}

Dim FromResidue(uint64_t residue) {
  const auto number = static_cast<int64_t>(residue);
  return residue < kLargestNumber ? Dim(number) : std::bit_cast<Dim>(kHighestCode - number);
}

uint64_t Times(uint64_t a, uint64_t b) {
  return static_cast<uint64_t>(static_cast<__uint128_t>(a) * b % kPrime);
}

// Mixes the bits of `x`, so that symbols have no arithmetic relation to each other.
Dim SymbolFor(uint64_t x) {
  for (int round = 0; round < 3; ++round) x = (x ^ (x >> 31)) * 0x9e3779b97f4a7c15 + 1;
  return FromResidue(kLargestNumber + x % (kPrime - kLargestNumber));
}

// The parts of recent broadcasts. Forgetting them only hides that two sizes are equal.
std::unordered_map<int64_t, std::vector<Dim>>& Broadcasts() {
  thread_local std::unordered_map<int64_t, std::vector<Dim>> parts;
  return parts;
}

}  // namespace

Dim Dim::NewSymbol() {
  static std::atomic<uint64_t> count = 0;
  return SymbolFor(count.fetch_add(1, std::memory_order_relaxed));
}

Dim SymbolicSum(Dim a, Dim b) {
  if (!HasResidue(a) || !HasResidue(b)) return b == 0 ? a : a == 0 ? b : Dim();
  return FromResidue((ResidueOf(a) + ResidueOf(b)) % kPrime);
}

Dim SymbolicDifference(Dim a, Dim b) {
  if (b == 0) return a;
  if (!HasResidue(a) || !HasResidue(b)) return {};
  const Dim difference = FromResidue((ResidueOf(a) + kPrime - ResidueOf(b)) % kPrime);
  return difference.known() ? difference : Dim();
}

Dim SymbolicProduct(Dim a, Dim b) {
  if (!HasResidue(a) || !HasResidue(b)) return b == 1 ? a : a == 1 ? b : Dim();
  return FromResidue(Times(ResidueOf(a), ResidueOf(b)));
}

Dim ExactQuotient(Dim a, Dim b) {
  if (!HasResidue(a) || !HasResidue(b) || b == 0) return {};
  if (a.known() && b.known()) return a / b;
  // Dividing is multiplying by b^(prime - 2).
  uint64_t result = ResidueOf(a);
  uint64_t square = ResidueOf(b);
  for (uint64_t power = kPrime - 2; power != 0; power /= 2, square = Times(square, square)) {
    if (power % 2 != 0) result = Times(result, square);
  }
  return FromResidue(result);
}

Dim BroadcastSymbols(Dim a, Dim b) {
  constexpr size_t kMostParts = 16;
  constexpr size_t kMostRemembered = 1024;
  if (!a.is_symbol() || !b.is_symbol()) return {};
  std::vector<Dim> parts = BroadcastParts(a);
  for (const Dim part : BroadcastParts(b)) {
    if (std::ranges::find(parts, part) == parts.end()) parts.push_back(part);
  }
  if (parts.size() > kMostParts) return {};
  uint64_t sum = 0;
  for (const Dim part : parts) sum += ResidueOf(SymbolFor(ResidueOf(part)));
  const Dim symbol = SymbolFor(sum);
  if (Broadcasts().size() >= kMostRemembered) Broadcasts().clear();
  Broadcasts().try_emplace(symbol.value(), std::move(parts));
  return symbol;
}

std::vector<Dim> BroadcastParts(Dim symbol) {
  const auto found = Broadcasts().find(symbol.value());
  return found != Broadcasts().end() ? found->second : std::vector{symbol};
}

}  // namespace vivace
