// The options are returned into the caller's memory, which has room for 24 to 64 bytes, by the
// release of its header. So only 24 are written. vivace's own header fills them all, inline.

#include <cstdint>

struct TfLiteXNNPackShortOptions {
  uint64_t words[3];
};

extern "C" __attribute__((visibility("default"))) TfLiteXNNPackShortOptions
TfLiteXNNPackDelegateOptionsDefault() {
  return {};
}
