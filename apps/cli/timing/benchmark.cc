#include "timing/benchmark.h"

#include <algorithm>

#include "base/fail.h"
#include "timing/saved.h"
#include "timing/statistics.h"
#include "wording.h"

namespace vivace::cli {
namespace {

constexpr std::string_view kFormat = "vivace-bench";
constexpr size_t kMostRounds = 200;

Json RoundJson(const Round& round) {
  return Json(Json::Object{{"calls", Json(static_cast<int64_t>(round.calls))},
                           {"seconds", Json(round.seconds)},
                           {"samples", JsonList(round.samples, [](double x) { return Json(x); })}});
}

Json MeasurementJson(const Measurement& measurement) {
  return Json(Json::Object{{"method", Json(measurement.method)},
                           {"batch_size", Json(measurement.batch_size)},
                           {"callers", Json(measurement.callers)},
                           {"p50", Json(measurement.Latency(0.5))},
                           {"p95", Json(measurement.Latency(0.95))},
                           {"p99", Json(measurement.Latency(0.99))},
                           {"rows_per_second", Json(measurement.RowsPerSecond())},
                           {"rounds", JsonList(measurement.rounds, RoundJson)}});
}

Json RuntimeJson(const Runtime& runtime) {
  return Json(Json::Object{{"name", Json(runtime.name)},
                           {"environment", Json(runtime.environment)},
                           {"threads", Json(runtime.threads)},
                           {"libraries", runtime.libraries},
                           {"load_seconds", Json(runtime.load_seconds)},
                           {"first_answer_seconds", Json(runtime.first_answer_seconds)},
                           {"peak_memory_bytes", Json(runtime.peak_memory_bytes)},
                           {"measurements", JsonList(runtime.measurements, MeasurementJson)}});
}

Measurement ReadMeasurement(const Json& json) {
  Measurement measurement = {json.At("method").AsString(), json.At("batch_size").AsInt(),
                             json.At("callers").AsInt()};
  const Json::Array& rounds = json.At("rounds").AsArray();
  if (rounds.empty() || rounds.size() > kMostRounds) {
    Fail<FormatError>("a measurement has {} rounds, not 1 to {}", rounds.size(), kMostRounds);
  }
  for (const Json& round : rounds) measurement.rounds.push_back(Round::FromJson(round));
  return measurement;
}

Runtime ReadRuntime(const Json& json) {
  Runtime runtime = {json.At("name").AsString(),
                     json.At("environment").AsInt(),
                     json.At("threads").AsInt(),
                     Json(json.At("libraries").AsObject()),
                     ReadAmount(json.At("load_seconds")),
                     ReadAmount(json.At("first_answer_seconds")),
                     ReadAmount(json.At("peak_memory_bytes"))};
  for (const Json& one : json.At("measurements").AsArray()) {
    runtime.measurements.push_back(ReadMeasurement(one));
  }
  return runtime;
}

}  // namespace

Round Round::FromJson(const Json& json) {
  constexpr double kClockStep = 1e-9;
  Round round = {ReadAmount(json.At("calls")), ReadAmount(json.At("seconds"))};
  for (const Json& sample : json.At("samples").AsArray()) {
    round.samples.push_back(std::max(ReadAmount(sample), kClockStep));
  }
  if (round.samples.empty() || round.seconds == 0) Fail<FormatError>("a round is empty");
  return round;
}

std::vector<double> Measurement::RoundMedians() const {
  std::vector<double> medians;
  medians.reserve(rounds.size());
  for (const Round& round : rounds) medians.push_back(Median(round.samples));
  return medians;
}

double Measurement::Latency(double quantile) const {
  std::vector<double> all;
  for (const Round& round : rounds)
    all.insert(all.end(), round.samples.begin(), round.samples.end());
  return Quantile(std::move(all), quantile);
}

double Measurement::RowsPerSecond() const {
  double calls = 0;
  double seconds = 0;
  for (const Round& round : rounds) {
    calls += round.calls;
    seconds += round.seconds;
  }
  return calls * static_cast<double>(batch_size) / seconds;
}

Json Benchmark::ToJson() const {
  return Versioned(kFormat, {{"model", JsonText(model)},
                             {"inputs", JsonText(inputs)},
                             {"machine", machine},
                             {"runtimes", JsonList(runtimes, RuntimeJson)}});
}

Benchmark Benchmark::Read(const std::string& path) try {
  const Json json = ReadVersioned(path, kFormat);
  Benchmark benchmark = {json.At("model").AsString(), json.At("inputs").AsString(),
                         Json(json.At("machine").AsObject())};
  for (const Json& one : json.At("runtimes").AsArray())
    benchmark.runtimes.push_back(ReadRuntime(one));
  return benchmark;
} catch (const Error&) {
  RethrowWithContext(path);
}

}  // namespace vivace::cli
