#include <filesystem>

#include "base/fail.h"
#include "base/process.h"
#include "base/streams.h"
#include "commands.h"
#include "terminal.h"
#include "vivace/model.h"
#include "wording.h"

namespace vivace::cli {
namespace {

constexpr const char* kScript =
#include "export.py.inc"
    ;

[[noreturn]] void ExportInPython(const ModelOptions& model, const ExportOptions& options,
                                 bool json) {
  const LoadOptions& load = model.load;
  std::vector<std::string> command = {options.python.empty() ? "python3" : options.python,
                                      "-c",
                                      kScript,
                                      ExecutablePath(),
                                      json ? "json" : "text",
                                      model.path,
                                      options.output,
                                      load.weights,
                                      load.precision,
                                      JsonList(load.outputs, JsonText).Dump()};
  command.insert(command.end(), options.imports.begin(), options.imports.end());
  ReplaceProcess(command);
}

}  // namespace

int Export(const ModelOptions& model, const ExportOptions& options, bool json) {
  if (std::error_code unknown; std::filesystem::equivalent(model.path, options.output, unknown)) {
    throw UsageError("the output would replace the model");
  }
  if (!model.signature.empty() || model.load.seed) {
    throw UsageError("the file has every signature and no seed. Choose those when it is opened");
  }
  if (!options.python.empty() || !options.imports.empty()) ExportInPython(model, options, json);
  ReplaceFile(options.output, Model::Load(model.path, model.load).Serialize());
  PrintLine(json ? Json(Json::Object{{"output", JsonText(options.output)}}).Dump()
                 : "Wrote " + options.output);
  return kSuccess;
}

}  // namespace vivace::cli
