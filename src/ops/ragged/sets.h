#pragma once

#include "ops/ragged/sparse.h"

namespace vivace {

enum class SetOperation : uint8_t { kDifference, kIntersection, kUnion };

// The last axis of each holds sets of integers or strings, and their other axes must be alike. Each
// set of the result is sorted.
Sparse CombineSets(const Sparse& a, const Sparse& b, SetOperation operation);

}  // namespace vivace
