#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.h"

namespace vivace::server {

struct AwsKeys {
  std::string id;
  std::string secret;
};

struct HttpRequest {
  std::string url;
  std::vector<std::string> headers = {};
  const char* method = "GET";
  std::string form = {};             // The body of a POST.
  std::optional<AwsKeys> keys = {};  // To sign it for S3 with.
  std::string region = {};
};

struct HttpReply {
  int64_t status = 0;
  std::map<std::string, std::string> headers;  // By names in lower case.
  std::string body;
};

struct HttpOptions {
  int64_t connect_ms = 10'000;
  int64_t stall_ms = 30'000;  // How long a transfer may stand still.
  bool verifies = true;
  bool uses_proxy = true;
  std::optional<std::string> ca_file = {};
  std::optional<std::string> ca_path = {};
};

// libcurl, for one thread. It keeps its connections, follows no redirect, and minds a Watch.
class HttpClient {
 public:
  explicit HttpClient(HttpOptions options = {});

  // The body of a 200 goes to `sink`, if there is one. Any other is limited to 16 MiB. If no whole
  // reply comes, this throws a StatusError of kUnavailable.
  HttpReply Send(const HttpRequest& request,
                 std::optional<FunctionRef<void(std::string_view)>> sink = {});
  // The body of a 200. Any other reply is a StatusError of kUnavailable too.
  std::string Fetch(const HttpRequest& request);

 private:
  HttpOptions options_;
  std::unique_ptr<void, void (*)(void*)> handle_;
};

// For a URL or a form: all but letters, digits and -._~ become %XX.
std::string Escaped(std::string_view text);

}  // namespace vivace::server
