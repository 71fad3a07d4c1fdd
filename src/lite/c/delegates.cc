// The calls that choose kernels. Every op runs on vivace's own, so there is little for them to do.

#include <algorithm>

#include "lite/c/handles.h"

void TfLiteInterpreterOptionsAddDelegate(TfLiteInterpreterOptions* options,
                                         TfLiteDelegate* delegate) {
  if (options == nullptr) return;
  options->delegate_threads =
      std::max(options->delegate_threads, vivace::lite::ThreadsOf(delegate));
}

TfLiteStatus TfLiteInterpreterModifyGraphWithDelegate(const TfLiteInterpreter* interpreter,
                                                      TfLiteDelegate* delegate) {
  if (interpreter == nullptr) return kTfLiteError;
  const int threads = vivace::lite::ThreadsOf(delegate);
  return interpreter->options.reporter.Guard([&] {
    if (threads > 0) interpreter->core->SetThreads(threads);
  });
}

TfLiteStatus TfLiteInterpreterEnsureTensorDataIsReadable(TfLiteInterpreter* interpreter,
                                                         int index) {
  return TfLiteInterpreterGetTensor(interpreter, index) != nullptr ? kTfLiteOk : kTfLiteError;
}

TfLiteStatus TfLiteInterpreterGetBufferHandle(TfLiteInterpreter* interpreter, int index,
                                              TfLiteBufferHandle* handle,
                                              TfLiteDelegate** delegate) {
  if (handle == nullptr || delegate == nullptr) return kTfLiteError;
  *handle = kTfLiteNullBufferHandle;
  *delegate = nullptr;
  return TfLiteInterpreterEnsureTensorDataIsReadable(interpreter, index);
}

TfLiteStatus TfLiteInterpreterSetBufferHandle(TfLiteInterpreter* interpreter, TfLiteTensor*,
                                              TfLiteBufferHandle handle, TfLiteDelegate*) {
  if (interpreter == nullptr) return kTfLiteError;
  return interpreter->options.reporter.Guard([&] {
    if (handle == kTfLiteNullBufferHandle) return;
    throw vivace::UnsupportedError("vivace does not read or write a delegate's buffers");
  });
}

void TfLiteSetAllowBufferHandleOutput(const TfLiteInterpreter*, bool) {}
void TfLiteInterpreterOptionsSetUseNNAPI(TfLiteInterpreterOptions*, bool) {}
void TfLiteInterpreterOptionsSetEnableDelegateFallback(TfLiteInterpreterOptions*, bool) {}
void TfLiteInterpreterOptionsSetTelemetryProfiler(TfLiteInterpreterOptions*, void*) {}

// A custom op that is registered here, and that vivace lacks, is reported when tensors are
// allocated.
void TfLiteInterpreterOptionsAddOperator(TfLiteInterpreterOptions*, TfLiteOperator*) {}
void TfLiteInterpreterOptionsAddBuiltinOp(TfLiteInterpreterOptions*, TfLiteBuiltinOperator,
                                          const TfLiteRegistration*, int32_t, int32_t) {}
void TfLiteInterpreterOptionsAddCustomOp(TfLiteInterpreterOptions*, const char*,
                                         const TfLiteRegistration*, int32_t, int32_t) {}
void TfLiteInterpreterOptionsSetOpResolver(TfLiteInterpreterOptions*, TfLiteFindBuiltinOp,
                                           TfLiteFindCustomOp, void*) {}
void TfLiteInterpreterOptionsSetOpResolverV1(TfLiteInterpreterOptions*, TfLiteFindBuiltinOp,
                                             TfLiteFindCustomOp, void*) {}
void TfLiteInterpreterOptionsSetOpResolverV2(TfLiteInterpreterOptions*, TfLiteFindBuiltinOp,
                                             TfLiteFindCustomOp, void*) {}
void TfLiteInterpreterOptionsSetOpResolverV3(TfLiteInterpreterOptions*, TfLiteFindBuiltinOp,
                                             TfLiteFindCustomOp, void*) {}
void TfLiteInterpreterOptionsSetOpResolverExternal(TfLiteInterpreterOptions*, TfLiteFindBuiltinOp,
                                                   TfLiteFindCustomOp, void*) {}
void TfLiteInterpreterOptionsSetOpResolverExternalWithFallback(TfLiteInterpreterOptions*,
                                                               TfLiteFindBuiltinOp,
                                                               TfLiteFindCustomOp,
                                                               TfLiteFindBuiltinOp,
                                                               TfLiteFindCustomOp, void*) {}
