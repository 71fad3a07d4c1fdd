#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/blob.h"
#include "formats/folder.h"
#include "graph/module.h"
#include "vivace/load_options.h"

namespace vivace {

// TensorFlow's SavedModels and frozen graphs. A signature that needs what vivace lacks is marked as
// refused, with all that it lacks; if every signature does, that is an UnsupportedError.

inline constexpr std::string_view kSavedModelFile = "saved_model.pb";

// Whether a file starts as the protocol buffer of that kind does.
bool IsSavedModel(const Blob& file);
bool IsGraphDef(const Blob& file);
bool IsMetaGraph(const Blob& file);

// Without its folder, a SavedModel can have no variables or assets. See LoadOptions::any_shapes.
Module ImportSavedModel(const Blob& file, const std::optional<Folder>& folder, bool any_shapes);
// A tensor of a graph, and what users call it.
struct NamedTensor {
  std::string name;
  std::string tensor;
};
// With no inputs or no outputs, FrozenSignatures chooses them.
Source ReadGraphDef(const Blob& file, const LoadOptions& options);
Source ReadGraphDef(std::string_view container, std::string_view graph_def,
                    const std::vector<NamedTensor>& inputs,
                    const std::vector<NamedTensor>& outputs);
// A .meta file, and the checkpoint that `prefix` names in `folder`.
Module ImportCheckpoint(const Blob& meta, const Folder& folder, const std::string& prefix,
                        const LoadOptions& options);
// The binary form of a graph or a SavedModel that is written as text. Nothing if it is not one.
std::optional<Blob> EncodeTextGraph(const Blob& file);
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
