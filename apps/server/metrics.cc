#include "server/metrics.h"

#include <map>
#include <mutex>

#include "formats/json.h"

namespace vivace::server {
namespace {

constexpr std::string_view kCount = ":tensorflow:serving:request_count";
constexpr std::string_view kRequestLatency = ":tensorflow:serving:request_latency";
constexpr std::string_view kRuntimeLatency = ":tensorflow:serving:runtime_latency";
constexpr std::string_view kRestNames[] = {"predict", "classify", "regress"};
constexpr std::string_view kGrpcNames[] = {"Predict", "Classify", "Regress"};

// The buckets' bounds, in microseconds.
constexpr double kFirstBound = 10;
constexpr double kGrowth = 1.8;

std::mutex registry_mutex;
std::map<std::string, Metrics> registry;

}  // namespace

void Metrics::Histogram::Add(Clock::duration latency) {
  const double microseconds = std::chrono::duration<double, std::micro>(latency).count();
  int bucket = 0;
  for (double bound = kFirstBound; bucket < kBounds && microseconds > bound; bound *= kGrowth) {
    ++bucket;
  }
  ++counts_[bucket];
  nanoseconds_ += std::chrono::nanoseconds(latency).count();
}

void Metrics::Histogram::Report(std::string_view name, std::string_view labels,
                                std::string& text) const {
  if (nanoseconds_ == 0) return;
  int64_t total = 0;
  double bound = kFirstBound;
  for (int bucket = 0; bucket <= kBounds; ++bucket, bound *= kGrowth) {
    total += counts_[bucket];
    text += fmt::format("{}_bucket{{{},le=\"{}\"}} {}\n", name, labels,
                        bucket < kBounds ? fmt::format("{:g}", bound) : "+Inf", total);
  }
  text += fmt::format("{0}_sum{{{1}}} {2}\n{0}_count{{{1}}} {3}\n", name, labels,
                      static_cast<double>(nanoseconds_) / 1000, total);
}

Metrics& Metrics::Of(const std::string& model) {
  const std::lock_guard lock(registry_mutex);
  return registry[model];
}

void Metrics::CountRequest(Api api, Protocol protocol, Code code, Clock::duration latency) {
  ++requests_[static_cast<int>(code)];
  if (code != Code::kOk) return;
  request_latency_[static_cast<int>(api)][static_cast<int>(protocol)].Add(latency);
}

void Metrics::CountRun(Api api, Clock::duration latency) {
  runtime_latency_[static_cast<int>(api)].Add(latency);
}

std::string Metrics::Report() {
  std::string counts = fmt::format("# TYPE {} counter\n", kCount);
  std::string requests = fmt::format("# TYPE {} histogram\n", kRequestLatency);
  std::string runs = fmt::format("# TYPE {} histogram\n", kRuntimeLatency);
  const std::lock_guard lock(registry_mutex);
  for (const auto& [name, metrics] : registry) {
    const std::string model = "model_name=" + Json(name).Dump();
    for (int code = 0; code < kCodeLimit; ++code) {
      if (const int64_t count = metrics.requests_[code]; count > 0) {
        counts += fmt::format("{}{{{},status=\"{}\"}} {}\n", kCount, model,
                              NameOf(static_cast<Code>(code)), count);
      }
    }
    const auto labels = [&](std::string_view api, std::string_view last) {
      return fmt::format("{},API=\"{}\",{}", model, api, last);
    };
    for (size_t api = 0; api < std::size(kRestNames); ++api) {
      const auto& [rest, grpc] = metrics.request_latency_[api];
      rest.Report(kRequestLatency, labels(kRestNames[api], R"(entrypoint="REST")"), requests);
      grpc.Report(kRequestLatency, labels(kGrpcNames[api], R"(entrypoint="GRPC")"), requests);
      metrics.runtime_latency_[api].Report(kRuntimeLatency,
                                           labels(kGrpcNames[api], R"(runtime="TF1")"), runs);
    }
  }
  return counts + requests + runs;
}

}  // namespace vivace::server
