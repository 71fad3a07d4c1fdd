/* The layout of a tensor, for programs that read or write its fields. */
#ifndef TENSORFLOW_LITE_C_COMMON_H_
#define TENSORFLOW_LITE_C_COMMON_H_

#include <stdbool.h>
#include <stddef.h>

#include "tensorflow/lite/c/c_api_types.h"

/* NOLINTBEGIN: C, and names that are not ours to choose. */
typedef struct TfLiteIntArray {
  int size;
  __extension__ int data[];
} TfLiteIntArray;

typedef struct TfLiteFloatArray {
  int size;
  __extension__ float data[];
} TfLiteFloatArray;

typedef enum TfLiteQuantizationType {
  kTfLiteNoQuantization = 0,
  kTfLiteAffineQuantization = 1
} TfLiteQuantizationType;

typedef struct TfLiteAffineQuantization {
  TfLiteFloatArray* scale;
  TfLiteIntArray* zero_point;
  int32_t quantized_dimension;
} TfLiteAffineQuantization;

typedef struct TfLiteQuantization {
  TfLiteQuantizationType type;
  void* params; /* A TfLiteAffineQuantization, or null. */
} TfLiteQuantization;

typedef union TfLitePtrUnion {
  void* data;
  char* raw;
  const char* raw_const;
  bool* b;
  int8_t* int8;
  uint8_t* uint8;
  int16_t* i16;
  uint16_t* ui16;
  int32_t* i32;
  uint32_t* u32;
  int64_t* i64;
  uint64_t* u64;
  float* f;
  double* f64;
} TfLitePtrUnion;

typedef enum TfLiteAllocationType {
  kTfLiteMemNone = 0,
  kTfLiteMmapRo = 1, /* A constant. */
  kTfLiteArenaRw = 2,
  kTfLiteArenaRwPersistent = 3, /* A variable. */
  kTfLiteDynamic = 4,           /* Strings, in memory from malloc. */
  kTfLitePersistentRo = 5,
  kTfLiteCustom = 6
} TfLiteAllocationType;

typedef int TfLiteBufferHandle;
enum { kTfLiteNullBufferHandle = -1 };

struct TfLiteTensor {
  TfLiteType type;
  TfLitePtrUnion data;
  TfLiteIntArray* dims;
  TfLiteQuantizationParams params;
  TfLiteAllocationType allocation_type;
  size_t bytes;
  const void* allocation;
  const char* name;
  TfLiteDelegate* delegate;
  TfLiteBufferHandle buffer_handle;
  bool data_is_stale;
  bool is_variable;
  TfLiteQuantization quantization;
  struct TfLiteSparsity* sparsity;
  const TfLiteIntArray* dims_signature; /* -1 for each size that may be changed. */
};

typedef struct TfLiteCustomAllocation {
  void* data;
  size_t bytes;
} TfLiteCustomAllocation;

typedef struct TfLiteRegistration TfLiteRegistration;

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Arrays come from malloc, with their elements unset. Null stands for an empty one. */
size_t TfLiteIntArrayGetSizeInBytes(int size);
TfLiteIntArray* TfLiteIntArrayCreate(int size);
TfLiteIntArray* TfLiteIntArrayCopy(const TfLiteIntArray* array);
int TfLiteIntArrayEqual(const TfLiteIntArray* a, const TfLiteIntArray* b);
int TfLiteIntArrayEqualsArray(const TfLiteIntArray* a, int size, const int elements[]);
void TfLiteIntArrayFree(TfLiteIntArray* array);
int TfLiteFloatArrayGetSizeInBytes(int size);
TfLiteFloatArray* TfLiteFloatArrayCreate(int size);
TfLiteFloatArray* TfLiteFloatArrayCopy(const TfLiteFloatArray* array);
void TfLiteFloatArrayFree(TfLiteFloatArray* array);

const char* TfLiteTypeGetName(TfLiteType type); /* Such as "FLOAT32". */
const TfLiteIntArray* TfLiteTensorGetDimsSignature(const TfLiteTensor* tensor);

/* Give a tensor of strings room for `size` bytes: an int32 count, an int32 offset for each string
 * and one for the end, then the text. A tensor of numbers is left as it is. */
TfLiteStatus TfLiteTensorRealloc(size_t size, TfLiteTensor* tensor);
TfLiteStatus TfLiteTensorResizeMaybeCopy(size_t size, TfLiteTensor* tensor, bool preserve_data);

/* Copies the type, the shape and the data into a tensor of as many bytes. */
TfLiteStatus TfLiteTensorCopy(const TfLiteTensor* from, TfLiteTensor* to);
/* Frees what the tensor holds, and gives it `dims`, and `buffer` too if that is kTfLiteDynamic. */
void TfLiteTensorReset(TfLiteType type, const char* name, TfLiteIntArray* dims,
                       TfLiteQuantizationParams quantization, char* buffer, size_t size,
                       TfLiteAllocationType allocation_type, const void* allocation,
                       bool is_variable, TfLiteTensor* tensor);
void TfLiteTensorDataFree(TfLiteTensor* tensor);
void TfLiteTensorFree(TfLiteTensor* tensor); /* What it holds, and not the struct. */
void TfLiteQuantizationFree(TfLiteQuantization* quantization);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
