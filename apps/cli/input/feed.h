#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "input/reader.h"
#include "subject.h"

namespace vivace::cli {

// An example for each input of a signature.
struct Row {
  std::vector<Tensor> examples;
  std::string place;  // Its file and line, for errors.
  std::string caption;
  std::vector<Guess> guesses;
};

// The tensors of one call.
struct Batch {
  std::vector<Tensor> tensors;
  std::vector<Row> rows;  // Empty if the inputs are not cut into rows.
};

// Joins rows whose dense examples have the same shapes.
std::vector<Tensor> Stack(const Signature& signature, std::span<const Row> rows);

// The files of a command line, as batches for a model. Memory is bounded wherever the model's rows
// may be run apart. Rows of different shapes go to different batches, so none is ever padded.
class Feed {
 public:
  // `most_rows` bounds a batch, or is 0 for what suits the model. Throws UsageError unless there is
  // a file for every input. Both references must outlive the feed.
  Feed(const Subject& subject, const InputOptions& options, int64_t most_rows);

  std::optional<Batch> Next();
  double progress() const;

 private:
  // Files that are read one after another, and hold the same inputs.
  struct Source {
    std::vector<size_t> inputs;
    std::vector<TensorSpec> specs;
    std::vector<std::string> paths;
    size_t current = 0;
    std::unique_ptr<Reader> reader;
    std::vector<std::string> features;
  };

  void AssignFiles(bool needs_names);
  void Open(Source& source);
  bool ReadExamples(Source& source, Row& row);
  std::optional<Row> NextRow();
  std::optional<Batch> ReadWhole();

  const Signature& signature_;
  const InputOptions& options_;
  TextEncoder encoder_;
  std::deque<Source> sources_;
  int64_t most_rows_ = 0;  // 0 if the model must have all the rows at once.
  bool bounded_bytes_ = false;
  bool started_ = false;
  bool finished_ = false;
  std::optional<Row> held_;  // Read, but not fit for the batch before.
};

}  // namespace vivace::cli
