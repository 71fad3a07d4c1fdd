#pragma once

#include <cstdint>
#include <string_view>

#include "base/function_ref.h"
#include "formats/protobuf.h"
#include "vivace/tensor.h"

namespace vivace {

// tf.train.Example and SequenceExample. Nothing here allocates. Bytes that are malformed throw
// FormatError.

using NamedVisitor = FunctionRef<void(std::string_view name, Proto value)>;

// The Features of an Example, or of the context of a SequenceExample. Of a name that is given
// twice, the last counts.
void ForEachFeature(Proto example, NamedVisitor visit);
// The FeatureLists of a SequenceExample, and the Features that are the steps of one.
void ForEachFeatureList(Proto example, NamedVisitor visit);
void ForEachStep(Proto feature_list, FunctionRef<void(Proto feature)> visit);

// How many values a Feature has. Throws InputError unless they are of `dtype`, which is float32,
// int64 or string.
int64_t CountValues(Proto feature, DType dtype);
// Writes them to `out` from element `first` on. Strings are views of the Feature's bytes.
void ReadValues(Proto feature, const TensorView& out, int64_t first);

}  // namespace vivace
