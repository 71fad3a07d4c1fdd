// Models, options, and the reporting of errors.

#include <algorithm>
#include <cstdio>

#include "import/tflite/import.h"
#include "lite/c/handles.h"

namespace vivace::lite {
namespace {

void Report(const Reporter& reporter, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  if (reporter.function != nullptr) {
    reporter.function(reporter.user_data, format, arguments);
  } else {
    std::fputs("ERROR: ", stderr);
    std::vfprintf(stderr, format, arguments);
    std::fputc('\n', stderr);
  }
  va_end(arguments);
}

TfLiteModel* NewModel(const Reporter& reporter, FunctionRef<Blob()> open) {
  TfLiteModel* model = nullptr;
  reporter.Guard([&] {
    model = new TfLiteModel{
        std::make_shared<const tflite::File>(tflite::FileOf(tflite::ReadSource(open())))};
  });
  return model;
}

}  // namespace

TfLiteStatus Reporter::Guard(FunctionRef<void()> action) const noexcept {
  try {
    action();
    return kTfLiteOk;
  } catch (const std::exception& error) {
    Report(*this, "%s", error.what());
    return dynamic_cast<const UnresolvedOp*>(&error) != nullptr ? kTfLiteUnresolvedOps
                                                                : kTfLiteError;
  }
}

}  // namespace vivace::lite

const char* TfLiteVersion() { return "2.19.0"; }
const char* TfLiteExtensionApisVersion() { return TfLiteVersion(); }
int TfLiteSchemaVersion() { return 3; }

TfLiteModel* TfLiteModelCreateWithErrorReporter(const void* data, size_t size,
                                                TfLiteReportFunction report, void* user_data) {
  return vivace::lite::NewModel({report, user_data}, [&] {
    return vivace::Blob::Borrow({static_cast<const char*>(data), data != nullptr ? size : 0});
  });
}

TfLiteModel* TfLiteModelCreateFromFileWithErrorReporter(const char* path,
                                                        TfLiteReportFunction report,
                                                        void* user_data) {
  return vivace::lite::NewModel(
      {report, user_data}, [&] { return vivace::Blob::OpenFile(path != nullptr ? path : ""); });
}

TfLiteModel* TfLiteModelCreate(const void* data, size_t size) {
  return TfLiteModelCreateWithErrorReporter(data, size, nullptr, nullptr);
}

TfLiteModel* TfLiteModelCreateFromFile(const char* path) {
  return TfLiteModelCreateFromFileWithErrorReporter(path, nullptr, nullptr);
}

void TfLiteModelDelete(TfLiteModel* model) { delete model; }

TfLiteInterpreterOptions* TfLiteInterpreterOptionsCreate() {
  return new (std::nothrow) TfLiteInterpreterOptions;
}

TfLiteInterpreterOptions* TfLiteInterpreterOptionsCopy(const TfLiteInterpreterOptions* options) {
  if (options == nullptr) return nullptr;
  return new (std::nothrow) TfLiteInterpreterOptions(*options);
}

void TfLiteInterpreterOptionsDelete(TfLiteInterpreterOptions* options) { delete options; }

void TfLiteInterpreterOptionsSetNumThreads(TfLiteInterpreterOptions* options, int32_t threads) {
  if (options != nullptr) options->threads = std::max(threads, 1);
}

void TfLiteInterpreterOptionsSetErrorReporter(TfLiteInterpreterOptions* options,
                                              TfLiteReportFunction report, void* user_data) {
  if (options != nullptr) options->reporter = {report, user_data};
}

TfLiteStatus TfLiteInterpreterOptionsEnableCancellation(TfLiteInterpreterOptions* options,
                                                        bool enable) {
  if (options == nullptr) return kTfLiteError;
  options->cancellable = enable;
  return kTfLiteOk;
}
