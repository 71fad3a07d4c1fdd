/* The functions for strings of TensorFlow Lite's opaque API. They take a TfLiteTensor*, cast. */
#ifndef TENSORFLOW_LITE_C_C_API_OPAQUE_H_
#define TENSORFLOW_LITE_C_C_API_OPAQUE_H_

#include "tensorflow/lite/c/c_api.h"
#include "tensorflow/lite/c/common.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
/* NOLINTBEGIN: C, and names that are not ours to choose. */

int TfLiteOpaqueTensorGetStringCount(const TfLiteOpaqueTensor* tensor);
/* The text is the tensor's own, and does not end in a zero. */
TfLiteStatus TfLiteOpaqueTensorGetString(const TfLiteOpaqueTensor* tensor, int index,
                                         const char** text, int* length);

/* These copy the text, and make the tensor a vector. */
TfLiteStatus TfLiteOpaqueTensorWriteStrings(TfLiteOpaqueTensor* tensor, const char* const* texts,
                                            int count, const int* lengths);
TfLiteStatus TfLiteOpaqueTensorWriteString(TfLiteOpaqueTensor* tensor, const char* text,
                                           int length);

/* NOLINTEND */
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
