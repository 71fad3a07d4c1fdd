/* TensorFlow Lite's C API, on the models that fixtures/make_tflite.py describes. */

#include "tensorflow/lite/c/c_api.h"

#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include "tensorflow/lite/c/c_api_experimental.h"
#include "tensorflow/lite/c/c_api_opaque.h"
#include "tensorflow/lite/delegates/xnnpack/xnnpack_delegate.h"

_Static_assert(sizeof(TfLiteTensor) == 112 && offsetof(TfLiteTensor, bytes) == 40 &&
                   offsetof(TfLiteTensor, is_variable) == 77 &&
                   offsetof(TfLiteTensor, dims_signature) == 104,
               "programs are compiled against TensorFlow Lite's layout");
_Static_assert(sizeof(TfLiteXNNPackDelegateOptions) == 64, "it is returned by value");

static int failures;
static char message[512];

#define EXPECT(condition) Expect(condition, #condition, __LINE__)

static void Expect(bool holds, const char* text, int line) {
  if (!holds) fprintf(stderr, "line %d: expected %s\nlast error: %s\n", line, text, message);
  failures += !holds;
}

static void Remember(void* buffer, const char* format, va_list arguments) {
  vsnprintf(buffer, sizeof(message), format, arguments);
}

/* The model and the options are deleted at once, which TensorFlow Lite allows. */
static TfLiteInterpreter* Open(const char* path) {
  TfLiteModel* model = TfLiteModelCreateFromFile(path);
  TfLiteInterpreterOptions* options = TfLiteInterpreterOptionsCreate();
  TfLiteInterpreterOptionsSetErrorReporter(options, Remember, message);
  TfLiteInterpreter* interpreter = TfLiteInterpreterCreate(model, options);
  TfLiteInterpreterOptionsDelete(options);
  TfLiteModelDelete(model);
  return interpreter;
}

static bool Holds(const TfLiteTensor* tensor, const void* expected, size_t size) {
  return TfLiteTensorByteSize(tensor) == size &&
         memcmp(TfLiteTensorData(tensor), expected, size) == 0;
}

static void RunsOnceAllocated(void) {
  TfLiteInterpreter* interpreter = Open("dense.tflite");
  TfLiteTensor* input = TfLiteInterpreterGetInputTensor(interpreter, 0);
  const TfLiteTensor* output = TfLiteInterpreterGetOutputTensor(interpreter, 0);
  const float row[] = {1, 1, 2};
  EXPECT(TfLiteTensorType(input) == kTfLiteFloat32 && TfLiteTensorDim(input, 1) == 3);
  EXPECT(TfLiteTensorData(input) == NULL);
  EXPECT(TfLiteTensorCopyFromBuffer(input, row, sizeof(row)) == kTfLiteError);
  EXPECT(TfLiteInterpreterInvoke(interpreter) == kTfLiteError && strstr(message, "not ready"));

  EXPECT(TfLiteInterpreterAllocateTensors(interpreter) == kTfLiteOk);
  const void* address = TfLiteTensorData(output);
  EXPECT(TfLiteTensorCopyFromBuffer(input, row, sizeof(row) - 1) == kTfLiteError);
  EXPECT(TfLiteTensorCopyFromBuffer(input, row, sizeof(row)) == kTfLiteOk);
  EXPECT(TfLiteInterpreterAllocateTensors(interpreter) == kTfLiteOk);
  EXPECT(TfLiteInterpreterInvoke(interpreter) == kTfLiteOk);
  EXPECT(Holds(output, (float[]){9.5F, 1}, 8) && TfLiteTensorData(output) == address);
  EXPECT(Holds(input, row, sizeof(row)));
  EXPECT(TfLiteInterpreterGetInputTensor(interpreter, 2) == NULL);
  EXPECT(TfLiteInterpreterCancel(interpreter) == kTfLiteError);
  TfLiteInterpreterDelete(interpreter);
}

static void ResizingNeedsANewAllocation(void) {
  TfLiteInterpreter* interpreter = Open("dense.tflite");
  TfLiteTensor* input = TfLiteInterpreterGetInputTensor(interpreter, 0);
  const TfLiteTensor* output = TfLiteInterpreterGetOutputTensor(interpreter, 0);
  TfLiteInterpreterAllocateTensors(interpreter);
  EXPECT(TfLiteInterpreterResizeInputTensor(interpreter, 0, (int[]){2, 3}, 2) == kTfLiteOk);
  EXPECT(TfLiteTensorByteSize(input) == 24 && TfLiteTensorData(input) == NULL);
  EXPECT(TfLiteInterpreterInvoke(interpreter) == kTfLiteError);
  EXPECT(TfLiteInterpreterAllocateTensors(interpreter) == kTfLiteOk &&
         TfLiteTensorDim(output, 0) == 2);
  TfLiteTensorCopyFromBuffer(input, (float[]){1, 0, 0, 0, 0, 4}, 24);
  EXPECT(TfLiteInterpreterInvoke(interpreter) == kTfLiteOk);
  EXPECT(Holds(output, (float[]){1.5F, 0, 12.5F, 4}, 16));

  TfLiteInterpreterResizeInputTensor(interpreter, 0, (int[]){2, 4}, 2);
  EXPECT(TfLiteInterpreterAllocateTensors(interpreter) == kTfLiteError);
  EXPECT(strstr(message, "FULLY_CONNECTED") != NULL);
  TfLiteInterpreterDelete(interpreter);
}

static void SignaturesShareVariables(void) {
  TfLiteInterpreter* interpreter = Open("variable.tflite");
  EXPECT(TfLiteInterpreterGetSignatureCount(interpreter) == 2);
  EXPECT(TfLiteInterpreterGetSignatureKey(interpreter, 2) == NULL);
  EXPECT(TfLiteInterpreterGetSignatureRunner(interpreter, "other") == NULL);
  const char* keys[] = {NULL, "scale"};
  const float expected[][2] = {{4, 6}, {12, 24}};
  for (int i = 0; i < 2; ++i) {
    TfLiteSignatureRunner* runner = TfLiteInterpreterGetSignatureRunner(interpreter, keys[i]);
    const char* name = TfLiteSignatureRunnerGetInputName(runner, 0);
    EXPECT(TfLiteSignatureRunnerResizeInputTensor(runner, name, (int[]){1}, 1) == kTfLiteError);
    EXPECT(TfLiteSignatureRunnerAllocateTensors(runner) == kTfLiteOk);
    TfLiteTensorCopyFromBuffer(TfLiteSignatureRunnerGetInputTensor(runner, name), (float[]){3, 4},
                               8);
    EXPECT(TfLiteSignatureRunnerInvoke(runner) == kTfLiteOk);
    EXPECT(Holds(TfLiteSignatureRunnerGetOutputTensor(runner, "y0"), expected[i], 8));
    TfLiteSignatureRunnerDelete(runner);
  }
  TfLiteInterpreterDelete(interpreter);
}

/* The API has no function for this, so programs write the struct's fields. */
static void StringsAreWrittenInPlace(void) {
  TfLiteInterpreter* interpreter = Open("strings.tflite");
  TfLiteInterpreterAllocateTensors(interpreter);
  TfLiteTensor* table = TfLiteInterpreterGetInputTensor(interpreter, 0);
  const char packed[] = "\2\0\0\0\20\0\0\0\21\0\0\0\23\0\0\0xyz";
  free(table->data.raw);
  table->bytes = sizeof(packed) - 1;
  table->data.raw = memcpy(malloc(table->bytes), packed, table->bytes);
  TfLiteTensorCopyFromBuffer(TfLiteInterpreterGetInputTensor(interpreter, 1), (int[]){1, 0, 1}, 12);
  EXPECT(TfLiteInterpreterInvoke(interpreter) == kTfLiteOk);
  const char picked[] = "\3\0\0\0\24\0\0\0\26\0\0\0\27\0\0\0\31\0\0\0yzxyz";
  EXPECT(Holds(TfLiteInterpreterGetOutputTensor(interpreter, 0), picked, sizeof(picked) - 1));
  TfLiteInterpreterDelete(interpreter);
}

/* Picks the strings 1, 0 and 1, and expects the first of those to be "yz". */
static void ExpectPicksYz(TfLiteInterpreter* interpreter) {
  TfLiteTensorCopyFromBuffer(TfLiteInterpreterGetInputTensor(interpreter, 1), (int[]){1, 0, 1}, 12);
  EXPECT(TfLiteInterpreterInvoke(interpreter) == kTfLiteOk);
  const void* output = TfLiteInterpreterGetOutputTensor(interpreter, 0);
  const char* text = "";
  int length = 0;
  EXPECT(TfLiteOpaqueTensorGetStringCount(output) == 3);
  EXPECT(TfLiteOpaqueTensorGetString(output, 0, &text, &length) == kTfLiteOk);
  EXPECT(length == 2 && memcmp(text, "yz", 2) == 0);
  EXPECT(TfLiteOpaqueTensorGetString(output, 3, &text, &length) == kTfLiteError);
}

static void StringsAreWrittenByEachFunction(void) {
  const char packed[] = "\2\0\0\0\20\0\0\0\21\0\0\0\23\0\0\0xyz";
  const size_t size = sizeof(packed) - 1;
  for (int way = 0; way < 3; ++way) {
    TfLiteInterpreter* interpreter = Open("strings.tflite");
    TfLiteInterpreterAllocateTensors(interpreter);
    TfLiteTensor* table = TfLiteInterpreterGetInputTensor(interpreter, 0);
    if (way == 0) {
      EXPECT(TfLiteTensorRealloc(size, table) == kTfLiteOk);
      EXPECT(TfLiteTensorCopyFromBuffer(table, packed, size) == kTfLiteOk);
    } else if (way == 1) {
      EXPECT(TfLiteOpaqueTensorWriteStrings((TfLiteOpaqueTensor*)table, (const char*[]){"x", "yz"},
                                            2, (int[]){1, 2}) == kTfLiteOk);
    } else {
      TfLiteTensorReset(table->type, table->name, TfLiteIntArrayCopy(table->dims), table->params,
                        memcpy(malloc(size), packed, size), size, kTfLiteDynamic, NULL, false,
                        table);
    }
    EXPECT(TfLiteIntArrayEqualsArray(TfLiteTensorGetDimsSignature(table), 1, (int[]){2}));
    ExpectPicksYz(interpreter);
    TfLiteInterpreterDelete(interpreter);
  }
  EXPECT(strcmp(TfLiteTypeGetName(kTfLiteBFloat16), "BFLOAT16") == 0);
}

static void KeepsTheFlagsOfXnnpack(void) {
  TfLiteXNNPackDelegateOptions options = TfLiteXNNPackDelegateOptionsDefault();
  EXPECT(options.weight_cache_file_descriptor == -1 && options.weight_cache_provider == NULL);
  options.flags |= TFLITE_XNNPACK_DELEGATE_FLAG_QU8;
  options.weights_cache = TfLiteXNNPackDelegateWeightsCacheCreateWithSize(1 << 20);
  TfLiteDelegate* delegate = TfLiteXNNPackDelegateCreate(&options);
  EXPECT(TfLiteXNNPackDelegateGetFlags(delegate) == 2);
  EXPECT(TfLiteXNNPackDelegateWeightsCacheFinalizeHard(options.weights_cache));
  TfLiteXNNPackDelegateDelete(delegate);
  TfLiteXNNPackDelegateWeightsCacheDelete(options.weights_cache);
}

static void UsesADelegateAndTheCallersMemory(void) {
  TfLiteInterpreter* interpreter = Open("dense.tflite");
  _Alignas(64) float result[2];
  const int index = TfLiteInterpreterGetOutputTensorIndex(interpreter, 0);
  const TfLiteCustomAllocation memory = {result, sizeof(result)};
  EXPECT(TfLiteInterpreterSetCustomAllocationForTensor(interpreter, index, &memory, 0) ==
         kTfLiteOk);
  TfLiteInterpreterAllocateTensors(interpreter);
  TfLiteXNNPackDelegateOptions options = TfLiteXNNPackDelegateOptionsDefault();
  options.num_threads = 2;
  TfLiteDelegate* delegate = TfLiteXNNPackDelegateCreate(&options);
  EXPECT(TfLiteInterpreterModifyGraphWithDelegate(interpreter, delegate) == kTfLiteOk);
  TfLiteTensorCopyFromBuffer(TfLiteInterpreterGetInputTensor(interpreter, 0), (float[]){1, 1, 2},
                             12);
  EXPECT(TfLiteInterpreterInvoke(interpreter) == kTfLiteOk && result[0] == 9.5F);
  TfLiteInterpreterDelete(interpreter);
  TfLiteXNNPackDelegateDelete(delegate);
}

static void ReportsWhatItCannotRun(void) {
  EXPECT(TfLiteModelCreateFromFileWithErrorReporter("absent.tflite", Remember, message) == NULL);
  EXPECT(strstr(message, "absent.tflite") != NULL);
  EXPECT(TfLiteModelCreateWithErrorReporter("not a model", 11, Remember, message) == NULL);
  EXPECT(TfLiteInterpreterCreate(NULL, NULL) == NULL);
  TfLiteInterpreter* interpreter = Open("unknown_ops.tflite");
  EXPECT(TfLiteInterpreterAllocateTensors(interpreter) == kTfLiteUnresolvedOps);
  EXPECT(strstr(message, "unresolved custom op: Sharpen") != NULL);
  TfLiteInterpreterDelete(interpreter);
  TfLiteInterpreterDelete(NULL);
}

/* What a program passes on when it does not check that creating an interpreter worked. */
static void NullHandlesGiveErrors(void) {
  float buffer[1];
  TfLiteInterpreterOptionsSetNumThreads(NULL, 2);
  TfLiteInterpreterOptionsAddDelegate(NULL, NULL);
  EXPECT(TfLiteInterpreterOptionsCopy(NULL) == NULL);
  EXPECT(TfLiteInterpreterAllocateTensors(NULL) == kTfLiteError);
  EXPECT(TfLiteInterpreterResizeInputTensor(NULL, 0, (int[]){1}, 1) == kTfLiteError);
  EXPECT(TfLiteInterpreterInvoke(NULL) == kTfLiteError);
  EXPECT(TfLiteInterpreterCancel(NULL) == kTfLiteError);
  EXPECT(TfLiteInterpreterGetInputTensorCount(NULL) == 0);
  EXPECT(TfLiteInterpreterGetOutputTensorIndex(NULL, 0) == -1);
  EXPECT(TfLiteInterpreterGetInputTensor(NULL, 0) == NULL);
  EXPECT(TfLiteInterpreterGetOutputTensor(NULL, 0) == NULL);
  EXPECT(TfLiteInterpreterGetSignatureRunner(NULL, "add") == NULL);
  EXPECT(TfLiteSignatureRunnerGetInputTensor(NULL, "x0") == NULL);
  EXPECT(TfLiteSignatureRunnerInvoke(NULL) == kTfLiteError);
  EXPECT(TfLiteTensorType(NULL) == kTfLiteNoType && TfLiteTensorByteSize(NULL) == 0);
  EXPECT(TfLiteTensorData(NULL) == NULL && TfLiteTensorName(NULL) == NULL);
  EXPECT(TfLiteTensorNumDims(NULL) == -1 && TfLiteTensorDim(NULL, 0) == -1);
  EXPECT(TfLiteTensorQuantizationParams(NULL).scale == 0);
  EXPECT(TfLiteTensorCopyToBuffer(NULL, buffer, sizeof(buffer)) == kTfLiteError);

  TfLiteInterpreter* interpreter = Open("dense.tflite");
  TfLiteInterpreterAllocateTensors(interpreter);
  TfLiteTensor* input = TfLiteInterpreterGetInputTensor(interpreter, 0);
  EXPECT(TfLiteTensorCopyFromBuffer(input, NULL, 12) == kTfLiteError);
  TfLiteInterpreterDelete(interpreter);
}

int main(void) {
  RunsOnceAllocated();
  ResizingNeedsANewAllocation();
  SignaturesShareVariables();
  StringsAreWrittenInPlace();
  StringsAreWrittenByEachFunction();
  KeepsTheFlagsOfXnnpack();
  UsesADelegateAndTheCallersMemory();
  ReportsWhatItCannotRun();
  NullHandlesGiveErrors();
  return failures > 0;
}
