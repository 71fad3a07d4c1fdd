#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "server/budget.h"
#include "server/config/options.h"

namespace vivace::server {

struct HttpRequest {
  std::string method;
  std::string target;
  std::string origin;
  bool gzipped = false;
  std::string body;
  Budget::Share share;  // For the body.
};

struct HttpResponse {
  int status = 200;
  std::string body;
  std::string_view content_type = "application/json";
};
HttpResponse ErrorResponse(int status, std::string_view message);

// A request that waits for its response. It stays valid until then.
class HttpExchange {
 public:
  virtual HttpRequest& request() = 0;
  virtual const std::atomic<bool>& abandoned() const = 0;  // Set once the client has gone.
  virtual void Send(HttpResponse response) = 0;            // Once, from any thread.
  // Calls `task` on this thread, once the other requests that have arrived there have been handled.
  virtual void Defer(std::function<void()> task) = 0;

 protected:
  ~HttpExchange() = default;
};

// HTTP/1.1, within the limits that the options set, on an event loop for each CPU.
class HttpServer {
 public:
  using Handler = std::function<void(HttpExchange& exchange)>;  // Runs on those loops.

  HttpServer(const Options& options, Budget& budget,
             Handler handler);  // Throws if it cannot listen.
  ~HttpServer();  // NOLINT(bugprone-exception-escape)                // Drains, and waits for that.

  // Stops accepting. Each connection closes after its next response, or a moment of silence.
  void Drain();

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace vivace::server
