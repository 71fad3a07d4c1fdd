/* The C interface of vivace, which Java and .NET also stand on.
 *
 * It is stable: functions and constants are only ever added, and structs only grow at the end. Each
 * struct starts with its own size, which the caller sets; VIVACE_INIT does that and zeroes the
 * rest.
 *
 * A function that can fail returns a status, and leaves a message for vivace_last_error. None
 * aborts, prints, or keeps a pointer unless it says so. Text and paths are UTF-8. Strings that the
 * library returns live as long as the object that they came from. Freeing null does nothing. */

#ifndef VIVACE_VIVACE_H_
#define VIVACE_VIVACE_H_

#include <stddef.h>
#include <stdint.h>

#include "vivace/export.h"

#ifdef __cplusplus
extern "C" {
#define VIVACE_INIT(type) (type{sizeof(type)})  // NOLINT(bugprone-macro-parentheses): a type.
#else
#define VIVACE_INIT(type) ((type){.struct_size = sizeof(type)})
#endif

typedef enum vivace_status {
  VIVACE_OK = 0,
  VIVACE_FORMAT_ERROR = 1,      /* The file is damaged, or is not a model. */
  VIVACE_UNSUPPORTED_ERROR = 2, /* It is valid, but uses what vivace does not compute. */
  VIVACE_INPUT_ERROR = 3,       /* The arguments do not fit. Nothing has changed. */
  VIVACE_NOT_FOUND_ERROR = 4,   /* There is no such file. */
  VIVACE_FILE_ERROR = 5,        /* It cannot be read. */
  VIVACE_MEMORY_ERROR = 6,      /* It ran out, or max_memory allows no more. */
  VIVACE_INTERNAL_ERROR = 7,
  VIVACE_LIMIT_ERROR = 8,     /* Another of the vivace_limits is passed. */
  VIVACE_CANCELLED_ERROR = 9, /* See vivace_watch. */
  VIVACE_DEADLINE_ERROR = 10
} vivace_status;

/* Why this thread's last failed call failed. Valid until its next failure. */
VIVACE_API const char* vivace_last_error(void);
VIVACE_API const char* vivace_version(void);

/* ---- Limits ---- */

/* Bounds on what a file or a call may ask for, in the whole process. vivace/limits.h tells more. */
typedef struct vivace_limits {
  size_t struct_size;
  int64_t max_memory;     /* Bytes held at once by all models. */
  int64_t max_unpacked;   /* Bytes that one compressed thing unpacks to. */
  int64_t max_iterations; /* Turns of one loop. */
  int64_t max_nesting;
  int64_t max_nodes; /* Layers or ops in a model. */
} vivace_limits;

VIVACE_API vivace_status vivace_get_limits(vivace_limits* limits);
/* A limit that is 0 stays as it is. */
VIVACE_API vivace_status vivace_set_limits(const vivace_limits* limits);

/* When to stop a call in mid-run. A stopped call leaves the model and its state as they were. */
typedef struct vivace_watch {
  size_t struct_size;
  double timeout; /* In seconds. 0 is none. */
  /* If not null, it is asked on the calling thread every few milliseconds. Not 0 stops the call. */
  int32_t (*cancelled)(void* context);
  void* context;
} vivace_watch;

/* ---- Tensors ---- */

typedef enum vivace_dtype {
  VIVACE_BOOL = 0, /* One byte, 0 or 1. */
  VIVACE_INT8 = 1,
  VIVACE_UINT8 = 2,
  VIVACE_INT16 = 3,
  VIVACE_UINT16 = 4,
  VIVACE_INT32 = 5,
  VIVACE_UINT32 = 6,
  VIVACE_INT64 = 7,
  VIVACE_UINT64 = 8,
  VIVACE_FLOAT16 = 9,
  VIVACE_BFLOAT16 = 10,
  VIVACE_FLOAT32 = 11,
  VIVACE_FLOAT64 = 12,
  VIVACE_COMPLEX64 = 13,
  VIVACE_STRING = 14
} vivace_dtype;

#define VIVACE_MAX_RANK 8

/* A dense row-major tensor in someone else's memory, aligned for its dtype. A ragged tensor is
 * passed as several: its flat values, then the int64 row splits of each ragged axis, outermost
 * first. */
typedef struct vivace_tensor {
  size_t struct_size;
  int32_t dtype;
  int32_t rank;
  int64_t shape[VIVACE_MAX_RANK];
  const void* data;
  size_t byte_size; /* Of `data`. For numbers, at least what the shape needs. */
  /* For strings: one more than there are elements. String i is from offsets[i] to offsets[i + 1].
   */
  const int64_t* offsets;
} vivace_tensor;

/* ---- Models ---- */

/* Any number of threads may use a model at once, but none while it is being freed. */
typedef struct vivace_model vivace_model;

typedef struct vivace_load_options {
  size_t struct_size;
  int32_t threads;   /* The most for one call. 0 is VIVACE_THREADS, or else every usable CPU. */
  int32_t reference; /* If not 0, run on plain reference loops: slowly, as a second opinion. */
  int32_t mmap;      /* If not 0, weights may stay mapped from the file, which must not change. */
  int32_t output_count;
  const char* const* outputs; /* The nodes to fetch from a frozen graph. */
  const char* weights;        /* The path of the weights for a Keras architecture in JSON. */
  const char* precision; /* Null, or narrows weights: "float16", "bfloat16", "int8" or "int4". */
  const uint64_t* seed;  /* Null, or what makes a random model repeat its answers. */
  const char* const* inputs; /* The nodes to feed in a frozen graph. */
  int64_t input_count;
} vivace_load_options;

/* `options` may be null. Afterwards the model depends on neither file nor bytes. */
VIVACE_API vivace_status vivace_model_load(const char* path, const vivace_load_options* options,
                                           vivace_model** model);
VIVACE_API vivace_status vivace_model_load_bytes(const void* bytes, size_t size,
                                                 const vivace_load_options* options,
                                                 vivace_model** model);
/* Its sessions and results go on working. */
VIVACE_API void vivace_model_free(vivace_model* model);

typedef struct vivace_signature {
  size_t struct_size;
  const char* name;
  int32_t input_count; /* A ragged one counts once. */
  int32_t output_count;
} vivace_signature;

/* An input or output. */
typedef struct vivace_spec {
  size_t struct_size;
  const char* name;
  int32_t dtype;
  int32_t rank;                   /* -1 if it is open. */
  int64_t shape[VIVACE_MAX_RANK]; /* -1 for a size that each call chooses. */
  int32_t ragged_rank;            /* It is passed as this many tensors, and one. */
  /* If it is quantized as a whole, real = scale * (integer - zero_point). Otherwise scale is 0. */
  float scale;
  int64_t zero_point;
} vivace_spec;

/* Signatures are numbered from 0, which is the default one. */
VIVACE_API int32_t vivace_model_signature_count(const vivace_model* model);
VIVACE_API vivace_status vivace_model_find_signature(const vivace_model* model, const char* name,
                                                     int32_t* signature);
VIVACE_API vivace_status vivace_model_signature(const vivace_model* model, int32_t signature,
                                                vivace_signature* description);
VIVACE_API vivace_status vivace_model_input(const vivace_model* model, int32_t signature,
                                            int32_t input, vivace_spec* spec);
VIVACE_API vivace_status vivace_model_output(const vivace_model* model, int32_t signature,
                                             int32_t output, vivace_spec* spec);

/* Tensors that the library made, which stay valid until this is freed. */
typedef struct vivace_result vivace_result;

VIVACE_API size_t vivace_result_count(const vivace_result* result);
VIVACE_API vivace_status vivace_result_tensor(const vivace_result* result, size_t index,
                                              vivace_tensor* tensor);
VIVACE_API void vivace_result_free(vivace_result* result);

/* Runs a signature on its inputs, in order. Numbers of another dtype are converted if they fit. The
 * calls of a model that has state form one stream, and take turns. */
VIVACE_API vivace_status vivace_model_run(const vivace_model* model, int32_t signature,
                                          const vivace_tensor* inputs, size_t input_count,
                                          vivace_result** outputs);
/* Runs the default signature as Keras's predict does: over any number of rows, in pieces. */
VIVACE_API vivace_status vivace_model_predict(const vivace_model* model,
                                              const vivace_tensor* inputs, size_t input_count,
                                              vivace_result** outputs);
/* The same two under a watch, which may be null. */
VIVACE_API vivace_status vivace_model_run_watched(const vivace_model* model, int32_t signature,
                                                  const vivace_tensor* inputs, size_t input_count,
                                                  const vivace_watch* watch,
                                                  vivace_result** outputs);
VIVACE_API vivace_status vivace_model_predict_watched(const vivace_model* model,
                                                      const vivace_tensor* inputs,
                                                      size_t input_count, const vivace_watch* watch,
                                                      vivace_result** outputs);
VIVACE_API vivace_status vivace_model_reset_states(const vivace_model* model);

/* Gives one vector of uint8, which vivace_model_load_bytes of this and every later release reads.
 */
VIVACE_API vivace_status vivace_model_serialize(const vivace_model* model, vivace_result** bytes);

/* ---- Sessions ---- */

/* One stream of calls to one signature, with its own state. It serves one thread at a time. Once it
 * has seen a call's shapes, it allocates nothing and copies no numbers in or out. */
typedef struct vivace_session vivace_session;

VIVACE_API vivace_status vivace_session_create(const vivace_model* model, int32_t signature,
                                               vivace_session** session);
VIVACE_API void vivace_session_free(vivace_session* session);

/* Keeps `tensor->data`, and reads it afresh in every run, until this input is set again. The
 * offsets of strings are read now. `index` counts tensors, so a ragged input has several. */
VIVACE_API vivace_status vivace_session_set_input(vivace_session* session, size_t index,
                                                  const vivace_tensor* tensor);
VIVACE_API vivace_status vivace_session_run(vivace_session* session);
VIVACE_API vivace_status vivace_session_run_watched(vivace_session* session,
                                                    const vivace_watch* watch);
/* A result of the last run, valid until the next, and while the inputs are. */
VIVACE_API vivace_status vivace_session_output(vivace_session* session, size_t index,
                                               vivace_tensor* tensor);
VIVACE_API vivace_status vivace_session_reset_states(vivace_session* session);

/* ---- Text ---- */

/* A Keras Tokenizer, from its JSON or its pickle. Any number of threads may use one. */
typedef struct vivace_tokenizer vivace_tokenizer;

VIVACE_API vivace_status vivace_tokenizer_load(const char* path, vivace_tokenizer** tokenizer);
VIVACE_API vivace_status vivace_tokenizer_load_bytes(const void* bytes, size_t size,
                                                     vivace_tokenizer** tokenizer);
VIVACE_API void vivace_tokenizer_free(vivace_tokenizer* tokenizer);

/* Sets `count` to the number of the text's ids, and writes the first `capacity` of them. */
VIVACE_API vivace_status vivace_tokenizer_encode(const vivace_tokenizer* tokenizer,
                                                 const char* text, size_t size, int32_t* ids,
                                                 size_t capacity, size_t* count);

typedef enum vivace_side { VIVACE_PRE = 0, VIVACE_POST = 1 } vivace_side;

/* Writes just `length` ids, as Keras's pad_sequences does. `padding` is the vivace_side at which a
 * short text gets zeros, and `truncating` that at which a long one is cut. Both must be what the
 * model was trained with, which no file records. */
VIVACE_API vivace_status vivace_tokenizer_encode_padded(const vivace_tokenizer* tokenizer,
                                                        const char* text, size_t size,
                                                        int32_t padding, int32_t truncating,
                                                        int32_t* ids, size_t length);

/* ---- Pictures ---- */

typedef enum vivace_pixel_format {
  VIVACE_RGB = 0,
  VIVACE_BGR = 1,
  VIVACE_RGBA = 2,
  VIVACE_BGRA = 3
} vivace_pixel_format;

/* A picture with a byte for each channel. */
typedef struct vivace_frame {
  size_t struct_size;
  const uint8_t* pixels;
  size_t byte_size;
  size_t stride; /* Bytes from one row to the next. 0 if the rows are not padded. */
  int32_t width;
  int32_t height;
  int32_t format;
} vivace_frame;

/* Resizes a frame bilinearly, and writes value * scale + offset of its red, green and blue over the
 * data of `target`: uint8, int8 or float32, of shape (1, height, width, 3) or (height, width, 3).
 * Integers are rounded and saturated. It allocates nothing. */
VIVACE_API vivace_status vivace_frame_to_tensor(const vivace_frame* frame, float scale,
                                                float offset, const vivace_tensor* target);

#ifdef __cplusplus
}
#endif

#endif /* VIVACE_VIVACE_H_ */
