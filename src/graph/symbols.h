#pragma once

// Arithmetic on sizes that are not known at load.
//
// A symbol is a pseudo-random residue modulo a large prime, and a sum or a product of sizes is the
// sum or the product of their residues. So `batch * length` and `past + 1` are the same symbol
// however they are spelled, with no expression kept. Two different expressions agree with a chance
// of about 2^-60. No memory access rests on that: shape rules run again on each call's numbers.

#include <vector>

#include "graph/dim.h"

namespace vivace {

// One operand at least is not a number. The result is unknown if it could be negative, since a
// negative number means something else in a shape or a slice.
Dim SymbolicSum(Dim a, Dim b);
Dim SymbolicDifference(Dim a, Dim b);
Dim SymbolicProduct(Dim a, Dim b);
// For a `b` that is known to divide `a`.
Dim ExactQuotient(Dim a, Dim b);

// The size that two symbols broadcast to. It is neither, as either may turn out to be 1.
Dim BroadcastSymbols(Dim a, Dim b);
// The symbols that were broadcast to make this one, or else just this one.
std::vector<Dim> BroadcastParts(Dim symbol);

}  // namespace vivace
