#pragma once

#include "import/keras/layer.h"

// Layers that take a table, as a dict of its columns, and know what those are.
namespace vivace::keras {

// The columns that such a layer reads, sorted by name.
std::vector<TensorSpec> InputsOfDenseFeatures(const Layer& layer);
std::vector<TensorSpec> InputsOfFeatureSpace(const Layer& layer);

// One column, as a matrix. `table` is a dict, or else has a tensor for each of `specs`.
Value ColumnOf(const Object& table, const std::vector<TensorSpec>& specs, std::string_view name);

}  // namespace vivace::keras
