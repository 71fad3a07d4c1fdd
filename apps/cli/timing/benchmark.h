#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/json.h"

namespace vivace::cli {

// What `bench` saves and `compare` reads.

// One turn of calls. Calls that follow each other share the machine's mood, so a round, not a call,
// is the unit of evidence.
struct Round {
  double calls = 0;
  double seconds = 0;
  std::vector<double> samples;  // The times of some calls, evenly spaced among all.

  static Round FromJson(const Json& json);
};

struct Measurement {
  std::string method;
  int64_t batch_size = 1;
  int64_t callers = 1;
  std::vector<Round> rounds;

  std::vector<double> RoundMedians() const;
  double Latency(double quantile) const;
  double RowsPerSecond() const;
};

// vivace, or the library of one Python, with one number of threads.
struct Runtime {
  std::string name;
  int64_t environment = 0;  // 0 for vivace, and from 1 for each --python.
  int64_t threads = 1;
  Json libraries;  // Versions, by name.
  double load_seconds = 0;
  double first_answer_seconds = 0;
  double peak_memory_bytes = 0;
  std::vector<Measurement> measurements;
};

struct Benchmark {
  std::string model;
  std::string inputs;  // Their dtypes and shapes after the batch axis, for people.
  Json machine;        // Descriptions, by name.
  std::vector<Runtime> runtimes;

  Json ToJson() const;
  // Every measurement has rounds, and every round has positive samples. Errors name the file.
  static Benchmark Read(const std::string& path);
};

}  // namespace vivace::cli
