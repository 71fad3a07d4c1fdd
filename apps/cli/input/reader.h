#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/fail.h"
#include "input/text_encoder.h"
#include "options.h"
#include "subject.h"
#include "terminal.h"

namespace vivace::cli {

// Reads one file, which holds one or more of a model's inputs. Errors say where in the file, and
// the caller adds its name.
class Reader {
 public:
  virtual ~Reader() = default;

  // Sets an example, with no batch axis, for each of the file's inputs. False at the end.
  virtual bool Next(std::span<Tensor> examples) = 0;
  // In place of Next, for a file of arrays: sets each as it is. False for any other file.
  virtual bool ReadWhole(std::span<Tensor> /*arrays*/) { return false; }

  // Where the last example was, such as "line 3". Empty if the file is one example.
  virtual std::string place() const = 0;
  virtual std::string caption() const { return {}; }  // What to call it in a table, if not "row 3".
  virtual double progress() const = 0;                // From 0 to 1.
};

// Tells the user of the first row that comes after a line with none: from there on, the output's
// rows are not in step with the file's lines.
class GapWarning {
 public:
  void Skip(int64_t line) {
    if (gap_ == 0 && rows_ > 0) gap_ = line;
  }
  void Row(const std::string& path, int64_t line) {
    ++rows_;
    if (gap_ <= 0) return;
    Warn(fmt::format("{}: line {} holds no row, so row {} is from line {}", path, gap_, rows_,
                     line));
    gap_ = -1;
  }

 private:
  int64_t rows_ = 0;
  int64_t gap_ = 0;  // Negative once told.
};

// All that it refers to outlives the reader.
struct InputFile {
  const std::string& path;
  std::span<const TensorSpec> specs;
  const InputOptions& options;
  TextEncoder& encoder;
  // The header of the first of several CSV files, if it gave the order of an input's features.
  std::vector<std::string>& features;

  // For the kinds of file that cannot hold more.
  void CheckOneInput() const {
    if (specs.size() == 1) return;
    Fail<InputError>("it holds one input, but the inputs are {}. Give each as NAME=FILE.",
                     NamesOf(specs));
  }
};

std::unique_ptr<Reader> OpenNpy(const InputFile& file);
std::unique_ptr<Reader> OpenNpz(const InputFile& file);
std::unique_ptr<Reader> OpenJson(const InputFile& file);
std::unique_ptr<Reader> OpenJsonLines(const InputFile& file);
std::unique_ptr<Reader> OpenCsv(const InputFile& file);
std::unique_ptr<Reader> OpenText(const InputFile& file);
std::unique_ptr<Reader> OpenPicture(const InputFile& file);

}  // namespace vivace::cli
