// A stand-in for the XNNPACK delegate, which holds a thread count.

#include "lite/c/handles.h"
#include "tensorflow/lite/delegates/xnnpack/xnnpack_delegate.h"

// Any delegate starts with a pointer that is its maker's to choose, so that tells ours from others.
struct TfLiteDelegate {
  const void* maker;
  TfLiteXNNPackDelegateOptions options;
};

struct TfLiteXNNPackDelegateWeightsCache {};

namespace {
constexpr char kMaker[] = "vivace";
}

int vivace::lite::ThreadsOf(const TfLiteDelegate* delegate) {
  return delegate != nullptr && delegate->maker == kMaker ? delegate->options.num_threads : 0;
}

TfLiteDelegate* TfLiteXNNPackDelegateCreate(const TfLiteXNNPackDelegateOptions* options) {
  TfLiteXNNPackDelegateOptions kept = TfLiteXNNPackDelegateOptionsDefault();
  if (options != nullptr) {
    kept.num_threads = options->num_threads;
    kept.runtime_flags = options->runtime_flags;
    kept.flags = options->flags;
  }
  return new (std::nothrow) TfLiteDelegate{kMaker, kept};
}

TfLiteDelegate* TfLiteXNNPackDelegateCreateWithThreadpool(
    const TfLiteXNNPackDelegateOptions* options, TfLiteContext*) {
  return TfLiteXNNPackDelegateCreate(options);
}

void TfLiteXNNPackDelegateDelete(TfLiteDelegate* delegate) { delete delegate; }

const TfLiteXNNPackDelegateOptions* TfLiteXNNPackDelegateGetOptions(TfLiteDelegate* delegate) {
  return delegate != nullptr ? &delegate->options : nullptr;
}

int TfLiteXNNPackDelegateGetFlags(TfLiteDelegate* delegate) {
  return delegate != nullptr ? static_cast<int>(delegate->options.flags) : 0;
}

void* TfLiteXNNPackDelegateGetThreadPool(TfLiteDelegate*) { return nullptr; }

TfLiteXNNPackDelegateWeightsCache* TfLiteXNNPackDelegateWeightsCacheCreate() {
  return new (std::nothrow) TfLiteXNNPackDelegateWeightsCache;
}

TfLiteXNNPackDelegateWeightsCache* TfLiteXNNPackDelegateWeightsCacheCreateWithSize(size_t) {
  return TfLiteXNNPackDelegateWeightsCacheCreate();
}

bool TfLiteXNNPackDelegateWeightsCacheFinalizeSoft(TfLiteXNNPackDelegateWeightsCache* cache) {
  return cache != nullptr;
}

bool TfLiteXNNPackDelegateWeightsCacheFinalizeHard(TfLiteXNNPackDelegateWeightsCache* cache) {
  return cache != nullptr;
}

void TfLiteXNNPackDelegateWeightsCacheDelete(TfLiteXNNPackDelegateWeightsCache* cache) {
  delete cache;
}

bool TfLiteXNNPackDelegateCanUseInMemoryWeightCacheProvider() { return false; }
const char* TfLiteXNNPackDelegateInMemoryFilePath() { return ":memory"; }
