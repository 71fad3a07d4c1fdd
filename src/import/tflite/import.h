#pragma once

#include "base/blob.h"
#include "graph/module.h"
#include "import/tflite/file.h"

namespace vivace::tflite {

inline constexpr std::string_view kFormat = "tflite";

// The source of a .tflite file has one part: the file.
Source ReadSource(const Blob& file);
File FileOf(const Source& source);

// The default function is the main subgraph, with inputs and outputs in the file's order. It has
// the names of the signature that calls it, if one does. The other signatures follow.
Module Import(Source source);

// See Inspector::OutputSteps. `signature` is a place among the module's.
std::vector<double> OutputSteps(const Source& source, int signature);

}  // namespace vivace::tflite
