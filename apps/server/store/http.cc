#include "server/store/http.h"

#include <curl/curl.h>

#include <algorithm>
#include <exception>

#include "base/files.h"
#include "server/status.h"
#include "vivace/watch.h"

namespace vivace::server {
namespace {

constexpr size_t kLargestBody = 16 << 20;

// What libcurl's callbacks work on. No exception may pass through it.
struct Transfer {
  CURL* handle;
  std::optional<FunctionRef<void(std::string_view)>> sink;
  HttpReply reply = {};
  std::exception_ptr failure = {};

  static size_t Receive(char* data, size_t /*one*/, size_t size, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    try {
      long status = 0;  // NOLINT(google-runtime-int)
      curl_easy_getinfo(transfer.handle, CURLINFO_RESPONSE_CODE, &status);
      if (status == 200 && transfer.sink) {
        (*transfer.sink)({data, size});
      } else if (transfer.reply.body.append(data, size).size() > kLargestBody) {
        Refuse(Code::kUnavailable, "a reply of the store is over 16 MiB long");
      }
      return size;
    } catch (...) {
      transfer.failure = std::current_exception();
      return 0;
    }
  }

  static int Progress(void* self, curl_off_t /*a*/, curl_off_t /*b*/, curl_off_t /*c*/,
                      curl_off_t /*d*/) {
    try {
      Watch::Check();
      return 0;
    } catch (...) {
      static_cast<Transfer*>(self)->failure = std::current_exception();
      return 1;
    }
  }
};

// A packaged libcurl does not know where this system keeps its certificates.
std::optional<std::string> SystemCertificates() {
  for (const char* path :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"}) {
    if (IsFile(path)) return path;
  }
  return std::nullopt;
}

}  // namespace

HttpClient::HttpClient(HttpOptions options)
    : options_(std::move(options)),
      handle_(curl_easy_init(), [](void* handle) { curl_easy_cleanup(handle); }) {
  if (!handle_) throw std::bad_alloc();
  if (!options_.ca_file) options_.ca_file = EnvironmentVariable("SSL_CERT_FILE");
  if (!options_.ca_file) options_.ca_file = SystemCertificates();
}

HttpReply HttpClient::Send(const HttpRequest& request,
                           std::optional<FunctionRef<void(std::string_view)>> sink) {
  CURL* const curl = handle_.get();
  curl_easy_reset(curl);
  const auto set = [curl](CURLoption option, auto value) { curl_easy_setopt(curl, option, value); };
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(nullptr, curl_slist_free_all);
  for (const std::string& header : request.headers) {
    if (header.find_first_of("\r\n") != std::string::npos)
      Refuse(Code::kUnavailable, "a credential or an ETag has a line break in it");
    headers.reset(curl_slist_append(headers.release(), header.c_str()));
  }
  Transfer transfer = {curl, sink};
  set(CURLOPT_URL, request.url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_CUSTOMREQUEST, request.method);
  set(CURLOPT_HTTPHEADER, headers.get());
  if (!request.form.empty()) set(CURLOPT_POSTFIELDS, request.form.c_str());
  if (request.keys) {
    set(CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:s3", request.region).c_str());
    set(CURLOPT_USERNAME, request.keys->id.c_str());
    set(CURLOPT_PASSWORD, request.keys->secret.c_str());
  }
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT_MS, options_.connect_ms);
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_LOW_SPEED_TIME, std::max<int64_t>(options_.stall_ms / 1000, 1));
  set(CURLOPT_SSL_VERIFYPEER, options_.verifies ? 1L : 0L);
  set(CURLOPT_SSL_VERIFYHOST, options_.verifies ? 2L : 0L);
  if (options_.ca_file) set(CURLOPT_CAINFO, options_.ca_file->c_str());
  if (options_.ca_path) set(CURLOPT_CAPATH, options_.ca_path->c_str());
  if (!options_.uses_proxy) set(CURLOPT_PROXY, "");
  set(CURLOPT_WRITEFUNCTION, Transfer::Receive);
  set(CURLOPT_WRITEDATA, &transfer);
  set(CURLOPT_XFERINFOFUNCTION, Transfer::Progress);
  set(CURLOPT_XFERINFODATA, &transfer);
  set(CURLOPT_NOPROGRESS, 0L);

  const CURLcode result = curl_easy_perform(curl);
  if (transfer.failure) std::rethrow_exception(transfer.failure);
  // libcurl's longer message has a time in it, which would make each complaint a new one.
  if (result != CURLE_OK) {
    Refuse(Code::kUnavailable, "{}: {}", request.url.substr(0, request.url.find('?')),
           curl_easy_strerror(result));
  }
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &transfer.reply.status);
  for (curl_header* header = nullptr;
       (header = curl_easy_nextheader(curl, CURLH_HEADER, -1, header)) != nullptr;) {
    std::string name = header->name;
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
    std::string& value = transfer.reply.headers[name];
    value += (value.empty() ? "" : ",") + std::string(header->value);
  }
  return std::move(transfer.reply);
}

std::string HttpClient::Fetch(const HttpRequest& request) {
  HttpReply reply = Send(request);
  if (reply.status != 200) Refuse(Code::kUnavailable, "{} answered {}", request.url, reply.status);
  return std::move(reply.body);
}

std::string Escaped(std::string_view text) {
  if (text.empty()) return "";
  const std::unique_ptr<char, void (*)(void*)> escaped(
      curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size())), curl_free);
  if (!escaped) throw std::bad_alloc();
  return escaped.get();
}

}  // namespace vivace::server
