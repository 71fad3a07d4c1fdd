/* The experimental part of TensorFlow Lite's C API. */
#ifndef TENSORFLOW_LITE_C_C_API_EXPERIMENTAL_H_
#define TENSORFLOW_LITE_C_C_API_EXPERIMENTAL_H_

#include "tensorflow/lite/c/c_api.h"
#include "tensorflow/lite/c/common.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
/* NOLINTBEGIN: C, and names that are not ours to choose. */

/* Variable tensors hold the state of fused recurrent ops. Resource variables are not among them. */
TfLiteStatus TfLiteInterpreterResetVariableTensors(TfLiteInterpreter* interpreter);
int32_t TfLiteInterpreterGetVariableTensorCount(const TfLiteInterpreter* interpreter);
TfLiteTensor* TfLiteInterpreterGetVariableTensor(const TfLiteInterpreter* interpreter,
                                                 int32_t position);

int32_t TfLiteInterpreterGetInputTensorIndex(const TfLiteInterpreter* interpreter,
                                             int32_t position);
int32_t TfLiteInterpreterGetOutputTensorIndex(const TfLiteInterpreter* interpreter,
                                              int32_t position);
TfLiteStatus TfLiteSignatureRunnerCancel(TfLiteSignatureRunner* runner);

/* Gives an input or output the caller's memory, aligned to 64 bytes unless `flags` is 1. */
TfLiteStatus TfLiteInterpreterSetCustomAllocationForTensor(TfLiteInterpreter* interpreter,
                                                           int index,
                                                           const TfLiteCustomAllocation* allocation,
                                                           int64_t flags);

/* No tensor lives in a delegate's buffer: each is readable, has the null handle, and takes no
 * other. */
TfLiteStatus TfLiteInterpreterEnsureTensorDataIsReadable(TfLiteInterpreter* interpreter, int index);
TfLiteStatus TfLiteInterpreterGetBufferHandle(TfLiteInterpreter* interpreter, int index,
                                              TfLiteBufferHandle* handle,
                                              TfLiteOpaqueDelegate** delegate);
TfLiteStatus TfLiteInterpreterSetBufferHandle(TfLiteInterpreter* interpreter, TfLiteTensor* tensor,
                                              TfLiteBufferHandle handle,
                                              TfLiteOpaqueDelegate* delegate);

/* The same as TfLiteInterpreterCreate. */
TfLiteInterpreter* TfLiteInterpreterCreateWithSelectedOps(const TfLiteModel* model,
                                                          const TfLiteInterpreterOptions* options);

/* These choose or watch the kernels that run. They are accepted, and vivace's own kernels run. */
typedef int TfLiteBuiltinOperator;
typedef const void* (*TfLiteFindBuiltinOp)(void* user_data, int op, int version);
typedef const void* (*TfLiteFindCustomOp)(void* user_data, const char* op, int version);
TfLiteStatus TfLiteInterpreterModifyGraphWithDelegate(const TfLiteInterpreter* interpreter,
                                                      TfLiteDelegate* delegate);
void TfLiteSetAllowBufferHandleOutput(const TfLiteInterpreter* interpreter, bool allow);
void TfLiteInterpreterOptionsSetUseNNAPI(TfLiteInterpreterOptions* options, bool enable);
void TfLiteInterpreterOptionsSetEnableDelegateFallback(TfLiteInterpreterOptions* options,
                                                       bool enable);
void TfLiteInterpreterOptionsSetTelemetryProfiler(TfLiteInterpreterOptions* options,
                                                  void* profiler);
void TfLiteInterpreterOptionsAddBuiltinOp(TfLiteInterpreterOptions* options,
                                          TfLiteBuiltinOperator op,
                                          const TfLiteRegistration* registration,
                                          int32_t min_version, int32_t max_version);
void TfLiteInterpreterOptionsAddCustomOp(TfLiteInterpreterOptions* options, const char* name,
                                         const TfLiteRegistration* registration,
                                         int32_t min_version, int32_t max_version);
void TfLiteInterpreterOptionsSetOpResolver(TfLiteInterpreterOptions* options,
                                           TfLiteFindBuiltinOp builtin, TfLiteFindCustomOp custom,
                                           void* user_data);
void TfLiteInterpreterOptionsSetOpResolverV1(TfLiteInterpreterOptions* options,
                                             TfLiteFindBuiltinOp builtin, TfLiteFindCustomOp custom,
                                             void* user_data);
void TfLiteInterpreterOptionsSetOpResolverV2(TfLiteInterpreterOptions* options,
                                             TfLiteFindBuiltinOp builtin, TfLiteFindCustomOp custom,
                                             void* user_data);
void TfLiteInterpreterOptionsSetOpResolverV3(TfLiteInterpreterOptions* options,
                                             TfLiteFindBuiltinOp builtin, TfLiteFindCustomOp custom,
                                             void* user_data);
void TfLiteInterpreterOptionsSetOpResolverExternal(TfLiteInterpreterOptions* options,
                                                   TfLiteFindBuiltinOp builtin,
                                                   TfLiteFindCustomOp custom, void* user_data);
void TfLiteInterpreterOptionsSetOpResolverExternalWithFallback(
    TfLiteInterpreterOptions* options, TfLiteFindBuiltinOp builtin, TfLiteFindCustomOp custom,
    TfLiteFindBuiltinOp fallback_builtin, TfLiteFindCustomOp fallback_custom, void* user_data);

/* NOLINTEND */
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
