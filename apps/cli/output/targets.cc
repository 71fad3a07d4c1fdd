#include "output/targets.h"

#include <filesystem>
#include <set>

#include "base/fail.h"
#include "base/files.h"
#include "base/streams.h"
#include "wording.h"

namespace vivace::cli {
namespace {

namespace fs = std::filesystem;

bool AreTheSame(const fs::path& a, const fs::path& b) {
  std::error_code absent;
  return fs::equivalent(a, b, absent);
}

// Whether an existing file is a model or a part of one, whatever the command reads.
bool IsOfAModel(const fs::path& path) {
  const std::set<std::string> kinds = {"keras", "h5", "hdf5", "tflite", "pb", "pbtxt", "vivace"};
  if (kinds.contains(ExtensionOf(path.string()))) return true;
  const fs::path folder = path.parent_path();
  if (folder.filename() == "variables" || folder.filename() == "assets") {
    return IsFile(folder.parent_path() / "saved_model.pb");
  }
  return (path.filename() == "config.json" || path.filename() == "metadata.json") &&
         IsFile(folder / "model.weights.h5");
}

// Whether the file is one of those that a checkpoint's name stands for.
bool IsOfCheckpoint(const fs::path& path, const std::string& prefix) {
  const std::string extension = path.extension();
  return (extension == ".index" || extension.starts_with(".data-")) &&
         AreTheSame(path, prefix + extension);
}

}  // namespace

std::vector<std::string> FilesRead(const ModelOptions& model, const InputOptions& input,
                                   const std::string& other) {
  std::vector<std::string> paths = {model.path, model.load.weights, input.tokenizer, other};
  for (const std::string& argument : input.files) {
    paths.push_back(argument == "-" ? "/dev/stdin" : argument);
    for (size_t at = 0; (at = argument.find('=', at)) != argument.npos;) {
      paths.push_back(argument.substr(++at));
    }
  }
  return paths;
}

void CheckOutputs(const std::vector<std::string>& outputs, const std::vector<std::string>& read) {
  std::set<fs::path> written;
  for (const std::string& output : outputs) {
    if (output.empty() || output == "-") continue;
    CheckReplaceable(output);
    if (fs::exists(output) && !IsFile(output)) continue;  // A device or a pipe.
    const fs::path path = fs::weakly_canonical(fs::absolute(output));
    if (!written.insert(path).second) throw UsageError(output + " is named for two outputs");
    if (!IsFile(output)) continue;
    for (const std::string& input : read) {
      if (!AreTheSame(path, input) && !IsOfCheckpoint(path, input)) continue;
      throw UsageError(output + " is read by this command, so no output may replace it");
    }
    if (IsOfAModel(path))
      throw UsageError(output + " belongs to a model, so no output may replace it");
  }
}

}  // namespace vivace::cli
