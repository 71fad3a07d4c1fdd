#pragma once

// What stands behind the opaque pointers of TensorFlow Lite's C API.

#include <atomic>
#include <memory>

#include "base/function_ref.h"
#include "lite/interpreter.h"
#include "tensorflow/lite/c/c_api_experimental.h"

namespace vivace::lite {

struct Reporter {
  TfLiteReportFunction function = nullptr;  // Null for standard error.
  void* user_data = nullptr;

  // Runs `action`. If that throws, reports the message and returns the status for it.
  TfLiteStatus Guard(FunctionRef<void()> action) const noexcept;
};

// The thread count of a delegate from TfLiteXNNPackDelegateCreate. 0 for any other.
int ThreadsOf(const TfLiteDelegate* delegate);

}  // namespace vivace::lite

struct TfLiteModel {
  std::shared_ptr<const vivace::tflite::File> file;
};

struct TfLiteInterpreterOptions {
  int threads = 1;
  int delegate_threads = 0;
  bool cancellable = false;
  vivace::lite::Reporter reporter;
};

struct TfLiteInterpreter {
  TfLiteStatus Resize(int subgraph, int tensor, const int* dims, int rank, bool strict) const;
  TfLiteStatus Allocate(int subgraph) const;
  TfLiteStatus Invoke(int subgraph) const;

  const vivace::tflite::Subgraph& main() const { return core->file().subgraph(0); }

  std::unique_ptr<vivace::lite::Interpreter> core;
  TfLiteInterpreterOptions options;
  mutable std::atomic<bool> cancelled = false;
};

struct TfLiteSignatureRunner {
  const TfLiteInterpreter* interpreter;
  vivace::tflite::SignatureDef signature;
};
