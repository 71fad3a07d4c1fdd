#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "image/photo.h"
#include "vivace/load_options.h"
#include "vivace/tokenizer.h"

namespace vivace::cli {

// What the command line says. main.cc describes each field, in the help.

inline constexpr int kSuccess = 0;
inline constexpr int kFailure = 1;
inline constexpr int kWrongCall = 2;

// The arguments make no sense together.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct ModelOptions {
  std::string path;
  std::string signature;
  LoadOptions load;
};

struct InputOptions {
  std::vector<std::string> files;  // Each is FILE or NAME=FILE.
  std::string format;
  int64_t size = 32;  // Of open axes, in made-up inputs.

  std::vector<std::string> columns;
  std::optional<bool> header;
  int64_t skip_lines = 0;
  bool decimal_comma = false;

  std::string tokenizer;
  bool lowercase = false;
  std::optional<int64_t> maxlen;
  std::optional<Padding::End> padding;
  std::optional<Padding::End> truncating;

  std::string pixels;
  Interpolation interpolation = Interpolation::kNearest;
};

struct OutputOptions {
  std::string path;
  std::string format;
  std::string labels;
  int64_t top = 0;
  double min_score = 0.5;
  std::string draw;
};

struct RunOptions {
  InputOptions input;
  OutputOptions output;
  int64_t batch_size = 0;
};

struct VerifyOptions {
  InputOptions input;
  std::string python;
  std::string expected;
  int64_t rows = 32;
  double relative = 1e-4;
  double absolute = 1e-6;
  double steps = 2;
};

struct ExportOptions {
  std::string output;
  std::string python;
  std::vector<std::string> imports;
};

struct BenchOptions {
  InputOptions input;
  std::vector<std::string> pythons;
  std::vector<int64_t> batch_sizes = {0};  // 0 is as few rows as the model takes.
  std::vector<int> threads;
  std::vector<int> callers = {1};
  int64_t rounds = 15;
  double round_seconds = 0.05;
  std::string output;
};

struct CompareOptions {
  std::vector<std::string> files;
  double threshold_percent = 5;
  std::string html;
  std::string svg;
};

struct ProfileOptions {
  InputOptions input;
  int64_t batch_size = 0;
  double seconds = 0.5;
  std::string output;
  std::string against;
  std::string flame_graph;
};

}  // namespace vivace::cli
