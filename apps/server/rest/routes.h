#pragma once

#include "server/rest/http.h"
#include "server/service.h"

namespace vivace::server {

// TensorFlow Serving's REST interface, the metrics and the health checks.
HttpServer::Handler RestHandler(Service& service);

}  // namespace vivace::server
