#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "graph/module.h"
#include "vivace/load_options.h"

namespace vivace {

// These tell the format from the content, and hand it to its importer.
Module LoadModule(const std::string& path, const LoadOptions& options);
Module LoadModuleFromBytes(std::string_view bytes, const LoadOptions& options);

// What a Keras file holds, with nothing built. Nothing for a file of another kind.
std::optional<Source> ReadKerasSource(const std::string& path, const LoadOptions& options);
std::optional<Source> ReadKerasSourceFromBytes(std::string_view bytes, const LoadOptions& options);

// Builds the module that a source describes.
Module ImportSource(Source source, const LoadOptions& options);

}  // namespace vivace
