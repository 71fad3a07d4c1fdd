#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "base/blob.h"
#include "formats/folder.h"
#include "graph/module.h"
#include "import/keras/custom_layer.h"

namespace vivace {

// These read the config, weights and assets of a Keras model, and never its optimizer's state.
Source ReadKeras(const Blob& h5);
Source ReadKeras(const Folder& archive);  // The folder that holds a .keras file's config.json.
// What to_json gave, and an HDF5 file from save_weights or save; or the shards of one.
Source ReadKeras(std::string_view architecture, const std::vector<Blob>& weights);
// What to_json gave, keras.__version__, and the weights in the order of get_weights. Their names
// matter only for custom layers, each of which gets those that have its name in their path.
Source ReadKeras(std::string_view architecture, std::string_view version,
                 std::span<const Source::Part> weights);

// The same for weights in any order, each of which has its layer's name in its own.
Source ReadKerasByName(std::string_view container, std::string_view architecture,
                       std::string_view version, std::span<const Source::Part> weights);

// The files that are listed in a .weights.json, which save_weights writes with max_shard_size.
std::vector<Blob> OpenKerasShards(const Blob& index, const Folder& around);

// Makes the first outputs of these layers those of the model.
void FetchKerasLayers(Source& source, std::span<const std::string> names);

// Builds what the Keras that wrote the model computes at inference. Throws FormatError if a weight
// is missing, misshapen or left over, and an UnsupportedError that lists every layer that is
// lacking.
Module ImportKeras(Source source, const CustomLayers& custom_layers = {});

}  // namespace vivace
