#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/blob.h"
#include "formats/folder.h"
#include "graph/module.h"

namespace vivace {

// TensorFlow's SavedModels and frozen graphs. A signature that needs what vivace lacks is marked as
// refused, with all that it lacks; if every signature does, that is an UnsupportedError.

inline constexpr std::string_view kSavedModelFile = "saved_model.pb";

// Whether a file starts as the protocol buffer of that kind does.
bool IsSavedModel(const Blob& file);
bool IsGraphDef(const Blob& file);

// Without its folder, a SavedModel can have no variables or assets. See LoadOptions::any_shapes.
Module ImportSavedModel(const Blob& file, const std::optional<Folder>& folder, bool any_shapes);
Module ImportGraphDef(const Blob& file, const std::vector<std::string>& outputs);
// From the source of a module that one of those made.
Module ImportTensorFlow(Source source, bool any_shapes);

// The encoded MetaGraphDef that is imported from a source. Empty unless that is of a SavedModel.
std::string_view MetaGraphOf(const Source& source);

// Adds one op, given as an encoded NodeDef, to the current Builder, and returns its outputs. For
// the ops that a TensorFlow Lite file borrows. A tensor list is as in ops/control/list.h. Throws
// UnsupportedError or InputError.
Values ImportTensorFlowOp(std::string_view node_def, const Values& inputs);
bool IsTensorFlowOp(std::string_view name);

}  // namespace vivace
