#pragma once

#include <vector>

#include "ops/ragged/rows.h"

namespace vivace {

// For each number, how many of the sorted boundaries are at or below it: int32. NaN is above all.
Value Bucketize(Value x, std::vector<float> boundaries);

struct BincountOptions {
  DType dtype = DType::kFloat32;  // Of the result, and of the weights.
  // Null or empty to count, or a number for each id to add instead.
  Value weights;
  bool binary = false;  // Whether an id is present, as 0 or 1, whatever the weights.
};

// How often each id below `size`, an integer scalar, occurs. Larger ids are passed over, and a
// negative one is an InputError. A vector of ids gives a vector; a matrix, or ragged rows, give a
// row of counts for each row.
Value Bincount(Value ids, Value size, const BincountOptions& options = {});
Value Bincount(const RaggedRows& ids, Value size, const BincountOptions& options = {});

}  // namespace vivace
