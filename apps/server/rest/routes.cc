#include "server/rest/routes.h"

#include <algorithm>
#include <charconv>

#include "base/byte_reader.h"
#include "formats/inflate.h"
#include "server/rest/descriptions.h"
#include "server/rest/requests.h"

namespace vivace::server {
namespace {

constexpr std::string_view kPlainText = "text/plain";

struct Route {
  ModelSpec spec;
  std::string_view action;  // What follows the model, such as ":predict".
};

// The fixed parts of a path may be in either case. `prefix` is in lower case.
bool HasPrefix(std::string_view text, std::string_view prefix) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return std::ranges::equal(text.substr(0, prefix.size()), prefix, {}, lower);
}

bool TakePrefix(std::string_view& text, std::string_view prefix) {
  if (!HasPrefix(text, prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Takes text up to a slash or a colon, and undoes its percent-encoding.
std::string TakeName(std::string_view& text) {
  std::string name;
  while (!text.empty() && text[0] != '/' && text[0] != ':') {
    uint8_t byte = 0;
    const bool escaped = text[0] == '%' && text.size() >= 3 &&
                         std::from_chars(&text[1], &text[1] + 2, byte, 16).ptr == &text[1] + 2;
    name += escaped ? static_cast<char>(byte) : text[0];
    text.remove_prefix(escaped ? 3 : 1);
  }
  return name;
}

std::optional<Route> ParseRoute(std::string_view path) {
  if (!TakePrefix(path, "/v1/models")) return std::nullopt;
  if (path.empty()) return Route();
  if (!TakePrefix(path, "/")) return std::nullopt;
  ModelSpec spec = {TakeName(path)};
  if (TakePrefix(path, "/versions/")) {
    const auto [end, error] = std::from_chars(path.begin(), path.end(), spec.version.emplace());
    if (error != std::errc() || path[0] == '-') return std::nullopt;
    path.remove_prefix(end - path.begin());
  } else if (TakePrefix(path, "/labels/")) {
    spec.label = TakeName(path);
  }
  return Route{std::move(spec), path};
}

std::optional<Api> ApiOf(std::string_view action) {
  if (action == ":predict") return Api::kPredict;
  if (action == ":classify") return Api::kClassify;
  if (action == ":regress") return Api::kRegress;
  return std::nullopt;
}

std::string Gunzip(std::string_view bytes, int64_t max_bytes) try {
  ByteReader trailer(bytes, "its gzip data");
  trailer.Seek(bytes.size() - std::min(bytes.size(), sizeof(uint32_t)));
  const auto size = trailer.Read<uint32_t>();
  if (size > bytes.size() * kMaxDeflateRatio) Fail<FormatError>("its gzip data is damaged");
  if (size > max_bytes) {
    Refuse(Code::kResourceExhausted, "Once decompressed, the body is over {} bytes.", max_bytes);
  }
  std::string body(size, '\0');
  InflateGzip(bytes, std::as_writable_bytes(std::span(body)));
  return body;
} catch (const FormatError&) {
  RethrowWithContext("Bad request body");
}

Respond ResponderFor(HttpExchange& exchange) {
  return [&exchange](const Status& status, std::string body) {
    exchange.Send(status.ok() ? HttpResponse{200, std::move(body)}
                              : ErrorResponse(HttpStatusOf(status.code), status.message));
  };
}

void Infer(Service& service, HttpExchange& exchange, const ModelSpec& spec, Api api) {
  Job job = {.api = api,
             .protocol = Protocol::kRest,
             .respond = ResponderFor(exchange),
             .abandoned = &exchange.abandoned()};
  if (const auto timeout = RequestTimeout(service.options)) job.deadline = job.arrival + *timeout;
  const Status found = StatusOf([&] { job.servable = service.manager.catalog()->Find(spec); });
  if (!found.ok()) return job.Fail(found);

  const HttpRequest& request = exchange.request();
  const auto decode = [&request](Job& started, const Options& options) {
    const std::string inflated =
        request.gzipped ? Gunzip(request.body, options.max_body_bytes) : "";
    const std::string_view body = request.gzipped ? inflated : request.body;
    started.api == Api::kPredict ? DecodeJsonPredict(body, started)
                                 : DecodeJsonExamples(body, started, options);
  };
  thread_local Merger merger(service.scheduler);
  const bool is_due = !merger.empty();
  service.Start(std::move(job), request.body.size() > kLargeRequest, decode, &merger);
  if (!is_due && !merger.empty()) exchange.Defer([] { merger.Run(); });
}

void HandleModels(Service& service, HttpExchange& exchange, std::string_view path) {
  const HttpRequest& request = exchange.request();
  const std::optional<Route> route = ParseRoute(path);
  const std::optional<Api> api = route ? ApiOf(route->action) : std::nullopt;
  if (api && request.method == "POST") return Infer(service, exchange, route->spec, *api);
  RespondWith(ResponderFor(exchange), [&] {
    const bool get = route && request.method == "GET";
    const auto catalog = service.manager.catalog();
    if (get && route->action.empty()) return StatusJson(catalog->States(route->spec));
    if (get && route->action == "/metadata") return MetadataJson(*catalog->Find(route->spec));
    if (request.method == "OPTIONS" && request.origin.find("://") != std::string::npos) {
      return std::string();
    }
    Refuse(Code::kInvalidArgument, "Malformed request: {} {}", request.method, request.target);
  });
}

}  // namespace

HttpServer::Handler RestHandler(Service& service) {
  const std::string& monitoring = service.options.monitoring_config_file;
  const std::string metrics_path = monitoring.empty() ? "" : ReadMetricsPath(monitoring);
  return [&service, metrics_path](HttpExchange& exchange) {
    const std::string_view target = exchange.request().target;
    const std::string_view path = target.substr(0, target.find('?'));
    if (!path.empty() && path == metrics_path) {
      exchange.Send({200, Metrics::Report(), kPlainText});
    } else if (HasPrefix(path, "/v1/")) {
      HandleModels(service, exchange, path);
    } else if (path == "/healthz" || (path == "/readyz" && service.manager.IsReady())) {
      exchange.Send({200, "ok\n", kPlainText});
    } else if (path == "/readyz") {
      exchange.Send({503, "not ready\n", kPlainText});
    } else {
      exchange.Send({404, "Not Found\n", kPlainText});
    }
  };
}

}  // namespace vivace::server
