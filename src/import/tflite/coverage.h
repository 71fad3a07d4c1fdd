#pragma once

#include <string_view>
#include <vector>

#include "import/tflite/file.h"

namespace vivace::tflite {

// The operators that vivace computes, sorted. Flex ops are in the TensorFlow importer's list.
std::vector<std::string_view> BuiltinOpNames();
std::vector<std::string_view> CustomOpNames();

// The first operator of each kind that vivace lacks, in a subgraph and those that it calls.
std::vector<const Operator*> MissingOps(const File& file, int subgraph);

// Throws an UnsupportedError that names them all, if there are any.
void RequireAllOps(const File& file, int subgraph);

}  // namespace vivace::tflite
