/* A program that was built when XNNPACK's options had 24 bytes. */

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  int32_t num_threads;
  uint32_t flags;
  void* weights_cache;
  bool handle_variable_ops;
} Options;

/* NOLINTBEGIN: names that are not ours to choose. */
Options TfLiteXNNPackDelegateOptionsDefault(void);
void* TfLiteXNNPackDelegateCreate(const Options* options);
void TfLiteXNNPackDelegateDelete(void* delegate);
/* NOLINTEND */

/* A write past the struct lands in this frame, on the stack protector or the return address. */
static __attribute__((noinline)) int Threads(void) {
  Options options = TfLiteXNNPackDelegateOptionsDefault();
  options.num_threads += 2;
  TfLiteXNNPackDelegateDelete(TfLiteXNNPackDelegateCreate(&options));
  return options.num_threads;
}

int main(void) { return Threads() == 2 ? 0 : 1; }
