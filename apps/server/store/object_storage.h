#pragma once

#include "server/models/storage.h"

namespace vivace::server {

// Whether a base path starts with s3:// or gs://.
bool IsInObjectStore(std::string_view base_path);

// A version is copied to a temporary folder while it is loaded.
std::unique_ptr<Storage> ObjectStorage(const std::string& base_path);

}  // namespace vivace::server
