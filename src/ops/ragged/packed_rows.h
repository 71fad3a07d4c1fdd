#pragma once

#include <optional>

#include "ops/ragged/rows.h"

namespace vivace {

// Tensors of differing lengths, each packed into one string, so that a list or a loop can hold them
// side by side. Packing the strings in turn gives further ragged axes.

// A string for each row of `values`, which may have further axes and any dtype.
Value PackRows(Value values, Value row_splits);

// The rows in a vector of such strings, joined. An empty string is an empty row. `inner` is what is
// known of the further axes. Strings that do not hold such rows are an InputError.
RaggedRows UnpackRows(Value packed, DType dtype, const std::optional<Shape>& inner);

}  // namespace vivace
