#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "server/process.h"
#include "server/status.h"

namespace vivace::server {

enum class Api : uint8_t { kPredict, kClassify, kRegress };
enum class Protocol : uint8_t { kRest, kGrpc };

// The Prometheus metrics of one model, under TensorFlow Serving's names. Thread-safe.
class Metrics {
 public:
  // These last as long as the process. Requests that find no model count under an empty name, so
  // that clients cannot make the list grow.
  static Metrics& Of(const std::string& model);
  static std::string Report();  // Of every model, in Prometheus's text format.

  void CountRequest(Api api, Protocol protocol, Code code, Clock::duration latency);
  void CountRun(Api api, Clock::duration latency);

 private:
  class Histogram {
   public:
    static constexpr int kBounds = 33;

    void Add(Clock::duration latency);
    void Report(std::string_view name, std::string_view labels, std::string& text) const;

   private:
    std::array<std::atomic<int64_t>, kBounds + 1> counts_ = {};
    std::atomic<int64_t> nanoseconds_ = 0;
  };

  std::array<std::atomic<int64_t>, kCodeLimit> requests_ = {};
  Histogram request_latency_[3][2];  // By Api and Protocol.
  Histogram runtime_latency_[3];
};

}  // namespace vivace::server
