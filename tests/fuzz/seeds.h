#pragma once

// Sound inputs for each target, from the fixtures alone.

#include <string>
#include <string_view>
#include <vector>

#include "formats/folder.h"
#include "graph/module.h"

namespace vivace::fuzz {

using Seeds = std::vector<std::string>;

// In a serialized model, a part named by this and then an input's name is fed to that input.
inline constexpr std::string_view kInputPart = "input:";

Seeds Hdf5Seeds();
Seeds ZipSeeds();
Seeds TfliteSeeds();
Seeds TokenizerSeeds();
Seeds BytecodeSeeds();  // Marshalled functions.
Seeds TextGraphSeeds();
Seeds Keras1Seeds();  // Serialized.
Seeds TracedSeeds();
Seeds ForestSeeds();
Seeds KerasSeeds();       // Serialized models, so that a config is not behind a container.
Seeds TensorFlowSeeds();  // The same, of SavedModels and frozen graphs.

// Serialized models of one family of TensorFlow ops, such as "example.json", with their inputs.
Seeds OpCases(std::string_view family);
std::vector<Folder> SavedModels();
std::vector<Folder> TfjsModels();

}  // namespace vivace::fuzz
