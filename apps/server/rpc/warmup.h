#pragma once

#include <memory>
#include <string>

#include "server/models/servable.h"

namespace vivace::server {

// Runs the requests of a version's tf_serving_warmup_requests, if it has that file. Throws if the
// file is damaged or a request fails or takes too long.
void ReplayWarmup(const std::shared_ptr<const Servable>& servable, const std::string& version_path,
                  const Options& options);

}  // namespace vivace::server
