// vivace-server: TensorFlow Serving's interfaces over vivace. See docs/server.md.

#include <iostream>
#include <optional>
#include <vector>

#include "server/rest/routes.h"
#include "server/rpc/server.h"

namespace vivace::server {
namespace {

void Serve(const Options& options) {
  PrepareProcess();
  Service service(options);
  if (!service.manager.AwaitFirstLoads()) return;
  std::optional<HttpServer> rest;
  std::optional<RpcServer> rpc;
  if (options.rest_api_port != 0) {
    rest.emplace(options, service.budget, RestHandler(service));
    Log("REST is on http://{}:{}/v1/models/", options.host, options.rest_api_port);
  }
  if (options.port != 0 || !options.grpc_socket_path.empty()) {
    rpc.emplace(service);
    if (options.port != 0) Log("gRPC is on {}:{}", options.host, options.port);
  }

  WaitForStopSignal();
  Log("Finishing the requests that have been accepted");
  service.manager.Stop();
  if (rest) rest->Drain();
}

}  // namespace
}  // namespace vivace::server

int main(int argc, char** argv) try {
  const std::vector<std::string_view> arguments(argv + 1, argv + argc);
  const vivace::server::Options options = vivace::server::ParseOptions(arguments);
  if (options.help) {
    std::cout << vivace::server::Usage();
  } else if (options.version) {
    std::cout << "vivace-server " << vivace::Version() << '\n';
  } else {
    vivace::server::Serve(options);
  }
  return 0;
} catch (const std::exception& error) {
  vivace::server::LogLine(std::string("vivace-server: ") + error.what());
  return 255;  // As tensorflow_model_server does.
}
