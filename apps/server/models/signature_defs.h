#pragma once

#include <span>
#include <string>
#include <vector>

#include "formats/protobuf.h"
#include "vivace/signature.h"

namespace vivace::server {

// The fields of SignatureDefMap, SignatureDef and TensorInfo.
namespace signature_def {
enum { kSignatures = 1 };
enum { kInputs = 1, kOutputs = 2, kMethodName = 3, kDefaults = 4 };
enum { kTensorName = 1, kDType = 2, kShape = 3 };
}  // namespace signature_def

// One spec for each tensor that is passed: a ragged one becomes its values and its row splits.
std::vector<TensorSpec> Flattened(std::span<const TensorSpec> specs);

// Encoded SignatureDefMaps: a SavedModel's own, and one that describes any other model.
std::string SavedSignatureDefs(Proto meta_graph);
std::string SignatureDefsOf(std::span<const Signature> signatures);

}  // namespace vivace::server
