#include "base/fail.h"
#include "commands.h"
#include "input/padding_check.h"
#include "output/targets.h"
#include "output/writers.h"
#include "terminal.h"
#include "wording.h"

namespace vivace::cli {
namespace {

std::string FormatOf(const OutputOptions& options, bool json) {
  if (json) return "json";
  if (!options.format.empty()) return options.format;
  std::string extension = ExtensionOf(options.path);
  if (options.path.empty() || options.path == "-" || extension == "txt") return "table";
  for (const std::string_view known : {"json", "jsonl", "csv", "npy", "npz"}) {
    if (extension == known) return extension;
  }
  throw UsageError(fmt::format("the kind of {} is not known. Pass --format.", options.path));
}

std::unique_ptr<Writer> ChooseWriter(const Subject& subject, const OutputOptions& options,
                                     const std::string& format) {
  const Inspector inspector = subject.inspector();
  const std::map<std::string, int> roles =
      subject.place() == 0 ? inspector.DetectorOutputs() : std::map<std::string, int>();
  if (!options.draw.empty() && roles.empty()) {
    throw UsageError(
        "--draw needs a detector: a .tflite model that says which output is its boxes");
  }
  const bool asked = !options.labels.empty() || options.top > 0 || !options.draw.empty();
  if (format == "npy" || format == "npz") {
    if (asked) throw UsageError("--labels, --top and --draw do not go with ." + format);
    return ArrayWriter(subject.signature(), options.path, format == "npz");
  }

  std::vector<std::string> labels(inspector.labels().begin(), inspector.labels().end());
  if (!options.labels.empty()) labels = ReadLabels(options.labels);
  // What the file says of its outputs shapes only the table. Other formats are for programs.
  if (!roles.empty() && (asked || format == "table")) {
    return BoxWriter(roles, std::move(labels), options, format);
  }
  const std::optional<Shape> shape =
      subject.signature().outputs.empty() ? std::nullopt : subject.signature().outputs[0].shape;
  const bool classifies = shape && shape->size() == 2 && shape->back() == std::ssize(labels);
  if (asked || (format == "table" && classifies)) {
    return ClassWriter(std::move(labels), options.top > 0 ? options.top : 1, format, options.path);
  }
  return format == "json" ? JsonWriter(subject.signature(), options.path)
                          : ValueWriter(format, options.path);
}

// In a catch block: throws the error again, under the place of the first row that causes it.
[[noreturn]] void BlameRow(const Subject& subject, const Batch& batch) {
  if (batch.rows.size() == 1) RethrowWithContext(batch.rows[0].place);
  if (batch.rows.empty() || subject.fixed_rows() > 0) throw;
  Session session = subject.model().NewSession();
  for (const Row& row : batch.rows) {
    try {
      session.Run(Views(Stack(subject.signature(), {&row, 1})), subject.place());
    } catch (const InputError&) {
      RethrowWithContext(row.place);
    }
  }
  throw;
}

void RunAll(const Subject& subject, Feed& feed, Writer& writer) {
  ProgressBar bar;
  int64_t done = 0;
  bool any = false;
  while (const std::optional<Batch> batch = feed.Next()) {
    std::vector<Tensor> outputs;
    try {
      // Not on a session, which would carry a .tflite LSTM's state over from row to row.
      outputs = subject.model().Run(Views(batch->tensors), subject.place());
    } catch (const InputError&) {
      BlameRow(subject, *batch);
    }
    CheckGuesses(subject, *batch, outputs);
    const std::vector<TensorView> views = Views(outputs);
    writer.Add(Result(subject.signature(), views, batch->rows, done));
    done += std::ssize(batch->rows);
    any = true;
    bar.Show(feed.progress(), done, "row");
  }
  if (!any) Fail<InputError>("the input has no rows");
}

}  // namespace

int Run(const ModelOptions& model, const RunOptions& options, bool json) {
  const std::string format = FormatOf(options.output, json);
  CheckOutputs({options.output.path, options.output.draw},
               FilesRead(model, options.input, options.output.labels));
  const Subject subject(model);
  Feed feed(subject, options.input, options.batch_size);
  const std::unique_ptr<Writer> writer = ChooseWriter(subject, options.output, format);
  RunAll(subject, feed, *writer);
  writer->Finish();
  return kSuccess;
}

}  // namespace vivace::cli
