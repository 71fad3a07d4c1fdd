// Calls by the names of a signature.

#include <algorithm>

#include "lite/c/handles.h"

namespace {

using vivace::tflite::SignatureDef;
using Aliases = std::vector<SignatureDef::Alias>;

const char* NameAt(const Aliases& aliases, int32_t position) {
  return static_cast<size_t>(position) < aliases.size() ? aliases[position].name.c_str() : nullptr;
}

int TensorNamed(const Aliases& aliases, const char* name) {
  if (name == nullptr) return -1;
  const auto found = std::ranges::find(aliases, std::string_view(name), &SignatureDef::Alias::name);
  return found != aliases.end() ? found->tensor : -1;
}

// The signature of a model that has none.
SignatureDef Placeholder(const vivace::tflite::Subgraph& main) {
  const auto own_names = [&](const std::vector<int>& tensors) {
    Aliases aliases;
    for (const int tensor : tensors)
      aliases.push_back({std::string(main.tensors[tensor].name), tensor});
    return aliases;
  };
  return {.inputs = own_names(main.inputs), .outputs = own_names(main.outputs)};
}

SignatureDef FindSignature(const vivace::tflite::File& file, const char* key) {
  for (const SignatureDef& signature : file.signatures()) {
    if (key != nullptr ? signature.key == key : signature.subgraph == 0) return signature;
  }
  if (key == nullptr) return Placeholder(file.subgraph(0));
  vivace::Fail<vivace::InputError>("the model has no signature {}", vivace::Quote(key));
}

}  // namespace

int32_t TfLiteInterpreterGetSignatureCount(const TfLiteInterpreter* interpreter) {
  if (interpreter == nullptr) return 0;
  return static_cast<int32_t>(interpreter->core->file().signatures().size());
}

const char* TfLiteInterpreterGetSignatureKey(const TfLiteInterpreter* interpreter,
                                             int32_t position) {
  if (interpreter == nullptr) return nullptr;
  const std::vector<SignatureDef>& all = interpreter->core->file().signatures();
  return static_cast<size_t>(position) < all.size() ? all[position].key.c_str() : nullptr;
}

TfLiteSignatureRunner* TfLiteInterpreterGetSignatureRunner(const TfLiteInterpreter* interpreter,
                                                           const char* key) {
  if (interpreter == nullptr) return nullptr;
  TfLiteSignatureRunner* runner = nullptr;
  interpreter->options.reporter.Guard([&] {
    runner = new TfLiteSignatureRunner{interpreter, FindSignature(interpreter->core->file(), key)};
  });
  return runner;
}

void TfLiteSignatureRunnerDelete(TfLiteSignatureRunner* runner) { delete runner; }

size_t TfLiteSignatureRunnerGetInputCount(const TfLiteSignatureRunner* runner) {
  if (runner == nullptr) return 0;
  return runner->signature.inputs.size();
}

size_t TfLiteSignatureRunnerGetOutputCount(const TfLiteSignatureRunner* runner) {
  if (runner == nullptr) return 0;
  return runner->signature.outputs.size();
}

const char* TfLiteSignatureRunnerGetInputName(const TfLiteSignatureRunner* runner,
                                              int32_t position) {
  if (runner == nullptr) return nullptr;
  return NameAt(runner->signature.inputs, position);
}

const char* TfLiteSignatureRunnerGetOutputName(const TfLiteSignatureRunner* runner,
                                               int32_t position) {
  if (runner == nullptr) return nullptr;
  return NameAt(runner->signature.outputs, position);
}

TfLiteTensor* TfLiteSignatureRunnerGetInputTensor(TfLiteSignatureRunner* runner, const char* name) {
  if (runner == nullptr) return nullptr;
  const SignatureDef& signature = runner->signature;
  return runner->interpreter->core->Find(signature.subgraph, TensorNamed(signature.inputs, name));
}

const TfLiteTensor* TfLiteSignatureRunnerGetOutputTensor(const TfLiteSignatureRunner* runner,
                                                         const char* name) {
  if (runner == nullptr) return nullptr;
  const SignatureDef& signature = runner->signature;
  return runner->interpreter->core->Find(signature.subgraph, TensorNamed(signature.outputs, name));
}

TfLiteStatus TfLiteSignatureRunnerResizeInputTensor(TfLiteSignatureRunner* runner, const char* name,
                                                    const int* dims, int32_t rank) {
  if (runner == nullptr) return kTfLiteError;
  const SignatureDef& signature = runner->signature;
  return runner->interpreter->Resize(signature.subgraph, TensorNamed(signature.inputs, name), dims,
                                     rank, true);
}

TfLiteStatus TfLiteSignatureRunnerAllocateTensors(TfLiteSignatureRunner* runner) {
  if (runner == nullptr) return kTfLiteError;
  return runner->interpreter->Allocate(runner->signature.subgraph);
}

TfLiteStatus TfLiteSignatureRunnerInvoke(TfLiteSignatureRunner* runner) {
  if (runner == nullptr) return kTfLiteError;
  return runner->interpreter->Invoke(runner->signature.subgraph);
}

TfLiteStatus TfLiteSignatureRunnerCancel(TfLiteSignatureRunner* runner) {
  if (runner == nullptr) return kTfLiteError;
  return TfLiteInterpreterCancel(runner->interpreter);
}
