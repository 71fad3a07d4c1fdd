#pragma once

#include <span>
#include <string>

#include "server/models/catalog.h"

namespace vivace::server {

// The JSON replies to requests for a model's status and its metadata.
std::string StatusJson(std::span<const VersionState> versions);
std::string MetadataJson(const Servable& servable);

}  // namespace vivace::server
