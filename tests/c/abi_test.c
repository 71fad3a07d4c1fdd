/* The C interface, from C, through libvivace.so. It runs in tests/, on the models of fixtures/api.
 */

#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "vivace/vivace.h"

static int checks = 0;

static void check(int holds, const char* text, int line) {
  ++checks;
  if (holds) return;
  fprintf(stderr, "line %d: %s\nlast error: %s\n", line, text, vivace_last_error());
  exit(1);
}

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call) CHECK((call) == VIVACE_OK)
#define FAILS(call, status, text) \
  CHECK((call) == (status) && strstr(vivace_last_error(), text) != NULL)

static vivace_tensor tensor_of(vivace_dtype dtype, const void* data, size_t byte_size, int64_t rows,
                               int64_t columns) {
  vivace_tensor tensor = VIVACE_INIT(vivace_tensor);
  tensor.dtype = dtype;
  tensor.rank = columns > 0 ? 2 : 1;
  tensor.shape[0] = rows;
  tensor.shape[1] = columns;
  tensor.data = data;
  tensor.byte_size = byte_size;
  return tensor;
}

static vivace_model* load(const char* path) {
  vivace_model* model = NULL;
  OK(vivace_model_load(path, NULL, &model));
  return model;
}

/* sum.keras gives x0 + 2 x1 + 3 x2 + 10 for each row. */
static void test_describes_and_runs_a_model(void) {
  vivace_model* model = load("fixtures/api/sum.keras");
  vivace_signature signature = VIVACE_INIT(vivace_signature);
  vivace_spec spec = VIVACE_INIT(vivace_spec);
  OK(vivace_model_signature(model, 0, &signature));
  OK(vivace_model_input(model, 0, 0, &spec));
  CHECK(vivace_model_signature_count(model) == 1 && signature.input_count == 1);
  CHECK(strcmp(spec.name, "x") == 0 && spec.rank == 2 && spec.shape[0] == -1 && spec.shape[1] == 3);

  const double rows[] = {1, 1, 1, 0, 0, 2};
  const vivace_tensor x = tensor_of(VIVACE_FLOAT64, rows, sizeof(rows), 2, 3);
  vivace_result* result = NULL;
  vivace_tensor y = VIVACE_INIT(vivace_tensor);
  OK(vivace_model_predict(model, &x, 1, &result));
  vivace_model_free(model);
  OK(vivace_result_tensor(result, 0, &y));
  CHECK(y.dtype == VIVACE_FLOAT32 && y.shape[0] == 2 && ((const float*)y.data)[1] == 16);
  vivace_result_free(result);
}

static void test_a_session_reads_its_buffers_afresh(void) {
  vivace_model* original = load("fixtures/api/sum.keras");
  vivace_model* model = NULL;
  vivace_result* stored = NULL;
  vivace_tensor bytes = VIVACE_INIT(vivace_tensor);
  OK(vivace_model_serialize(original, &stored));
  OK(vivace_result_tensor(stored, 0, &bytes));
  OK(vivace_model_load_bytes(bytes.data, bytes.byte_size, NULL, &model));
  vivace_result_free(stored);
  vivace_model_free(original);

  vivace_session* session = NULL;
  OK(vivace_session_create(model, 0, &session));
  vivace_model_free(model);
  float row[] = {0, 0, 0};
  const vivace_tensor x = tensor_of(VIVACE_FLOAT32, row, sizeof(row), 1, 3);
  vivace_tensor y = VIVACE_INIT(vivace_tensor);
  FAILS(vivace_session_run(session), VIVACE_INPUT_ERROR, "input 0 has not been set");
  FAILS(vivace_session_output(session, 0, &y), VIVACE_INPUT_ERROR, "until a run succeeds");
  OK(vivace_session_set_input(session, 0, &x));
  for (int i = 0; i < 3; ++i) {
    row[1] = (float)i;
    OK(vivace_session_run(session));
    OK(vivace_session_output(session, 0, &y));
    CHECK(*(const float*)y.data == (float)(10 + 2 * i));
  }
  vivace_session_free(session);
}

/* words.keras gives back each word that it knows, and "[UNK]" for any other. */
static void test_strings_go_in_and_out(void) {
  vivace_model* model = load("fixtures/api/words.keras");
  int64_t offsets[] = {0, 3, 3, 7};
  vivace_tensor x = tensor_of(VIVACE_STRING, "redblue", 7, 3, 0);
  x.offsets = offsets;
  vivace_result* result = NULL;
  vivace_tensor y = VIVACE_INIT(vivace_tensor);
  OK(vivace_model_run(model, 0, &x, 1, &result));
  OK(vivace_result_tensor(result, 0, &y));
  CHECK(y.byte_size == 12 && y.offsets[2] == 8 && memcmp(y.data, "red[UNK]blue", 12) == 0);
  vivace_result_free(result);
  offsets[3] = 8;
  FAILS(vivace_model_run(model, 0, &x, 1, &result), VIVACE_INPUT_ERROR, "to byte 8 of 7");
  vivace_model_free(model);
}

/* ragged.h5 gives the mean of each row's ids. */
static void test_a_ragged_input_is_values_and_splits(void) {
  vivace_model* model = load("fixtures/api/ragged.h5");
  const int64_t ids[] = {1, 2, 6, 5};
  int64_t splits[] = {0, 3, 4};
  const vivace_tensor x[] = {tensor_of(VIVACE_INT64, ids, sizeof(ids), 4, 0),
                             tensor_of(VIVACE_INT64, splits, sizeof(splits), 3, 0)};
  vivace_result* result = NULL;
  vivace_tensor y = VIVACE_INIT(vivace_tensor);
  OK(vivace_model_run(model, 0, x, 2, &result));
  OK(vivace_result_tensor(result, 0, &y));
  CHECK(fabsf(((const float*)y.data)[0] - 3) < 1e-6 && ((const float*)y.data)[1] == 5);
  vivace_result_free(result);
  splits[2] = 9;
  FAILS(vivace_model_run(model, 0, x, 2, &result), VIVACE_INPUT_ERROR, "end at 9");
  vivace_model_free(model);
}

static void test_wrong_calls_give_a_status_and_a_message(void) {
  vivace_model* model = NULL;
  FAILS(vivace_model_load("absent.h5", NULL, &model), VIVACE_NOT_FOUND_ERROR, "absent.h5");
  FAILS(vivace_model_load_bytes("junk", 4, NULL, &model), VIVACE_FORMAT_ERROR, "not a model");
  FAILS(vivace_model_load(NULL, NULL, &model), VIVACE_INPUT_ERROR, "path is null");
  CHECK(model == NULL);
  model = load("fixtures/api/sum.keras");
  const float row[] = {1, 2, 3};
  vivace_tensor x = tensor_of(VIVACE_FLOAT32, row, sizeof(row), 2, 3);
  vivace_result* result = NULL;
  FAILS(vivace_model_run(model, 0, &x, 1, &result), VIVACE_INPUT_ERROR, "12 bytes do not fill");
  x.shape[0] = 1;
  FAILS(vivace_model_run(model, 5, &x, 1, &result), VIVACE_INPUT_ERROR, "no signature");
  x.struct_size = 0;
  FAILS(vivace_model_run(model, 0, &x, 1, &result), VIVACE_INPUT_ERROR, "VIVACE_INIT");

  /* A caller built against an older, shorter struct is written no further than its end. */
  vivace_spec spec = VIVACE_INIT(vivace_spec);
  spec.struct_size = offsetof(vivace_spec, ragged_rank);
  spec.ragged_rank = 77;
  OK(vivace_model_output(model, 0, 0, &spec));
  CHECK(spec.rank == 2 && spec.ragged_rank == 77);
  vivace_model_free(model);
}

static void test_the_tokenizer_pads_and_cuts_at_either_side(void) {
  vivace_tokenizer* words = NULL;
  OK(vivace_tokenizer_load("fixtures/api/tokenizer.json", &words));
  int32_t ids[] = {-1, -1, -1};
  OK(vivace_tokenizer_encode_padded(words, "red", 3, VIVACE_PRE, VIVACE_POST, ids, 2));
  CHECK(ids[0] == 0 && ids[1] == 1);
  OK(vivace_tokenizer_encode_padded(words, "red", 3, VIVACE_POST, VIVACE_PRE, ids, 2));
  CHECK(ids[0] == 1 && ids[1] == 0);
  OK(vivace_tokenizer_encode_padded(words, "blue red red", 12, VIVACE_PRE, VIVACE_POST, ids, 2));
  CHECK(ids[0] == 2 && ids[1] == 1 && ids[2] == -1);
  CHECK(vivace_tokenizer_encode_padded(words, "red", 3, 2, VIVACE_PRE, ids, 2) != VIVACE_OK);
  vivace_tokenizer_free(words);
}

static void test_the_tokenizer_counts_what_does_not_fit(void) {
  vivace_tokenizer* tokenizer = NULL;
  OK(vivace_tokenizer_load("fixtures/api/tokenizer.json", &tokenizer));
  int32_t ids[] = {0, 0, -1};
  size_t count = 0;
  OK(vivace_tokenizer_encode(tokenizer, "Blue, red red", 13, ids, 2, &count));
  CHECK(count == 3 && ids[0] == 2 && ids[1] == 1 && ids[2] == -1);
  vivace_tokenizer_free(tokenizer);
}

static void test_a_frame_is_resized_and_reordered(void) {
  const uint8_t pixels[] = {0, 10, 100, 255, 20, 10, 200, 255, 99, 99, /* Two bytes of padding. */
                            0, 30, 100, 255, 20, 30, 200, 255};
  vivace_frame frame = {sizeof(frame), pixels, sizeof(pixels), 10, 2, 2, VIVACE_BGRA};
  int8_t rgb[3];
  const vivace_tensor target = {sizeof(target), VIVACE_INT8, 4, {1, 1, 1, 3}, rgb,
                                sizeof(rgb),    NULL};
  OK(vivace_frame_to_tensor(&frame, 1, -128, &target));
  CHECK(rgb[0] == 150 - 128 && rgb[1] == 20 - 128 && rgb[2] == 10 - 128);
  frame.height = 3;
  FAILS(vivace_frame_to_tensor(&frame, 1, 0, &target), VIVACE_INPUT_ERROR,
        "18 bytes do not hold 3 rows");
}

static void test_a_million_calls_leave_memory_flat(void) {
  vivace_model* model = load("fixtures/api/sum.keras");
  const float rows[7 * 3] = {0};
  size_t before = 0;
  for (int i = -1000; i < 1000000; ++i) {
    if (i == 0) before = mallinfo2().uordblks;
    const vivace_tensor x = tensor_of(VIVACE_FLOAT32, rows, sizeof(rows), 1 + abs(i % 7), 3);
    vivace_result* result = NULL;
    if (vivace_model_run(model, 0, &x, 1, &result) != VIVACE_OK) CHECK(0);
    vivace_result_free(result);
  }
  CHECK(mallinfo2().uordblks < before + 65536);
  vivace_model_free(model);
}

static int32_t is_set(void* flag) { return *(int32_t*)flag; }

/* The signature "slow" loops as often as it is told. */
static void test_a_limit_or_a_watch_stops_a_loop(void) {
  vivace_model* model = load("fixtures/serving");
  int32_t slow = 0;
  OK(vivace_model_find_signature(model, "slow", &slow));
  int32_t steps = INT32_MAX;
  const vivace_tensor x = {sizeof(x), VIVACE_INT32, 0, {0}, &steps, sizeof(steps), NULL};
  vivace_result* result = NULL;

  vivace_limits usual = VIVACE_INIT(vivace_limits);
  vivace_limits limits = VIVACE_INIT(vivace_limits);
  OK(vivace_get_limits(&usual));
  limits.max_iterations = 5;
  OK(vivace_set_limits(&limits));
  FAILS(vivace_model_run(model, slow, &x, 1, &result), VIVACE_LIMIT_ERROR, "max_iterations=5");
  limits.max_iterations = INT64_MAX;
  OK(vivace_set_limits(&limits));

  int32_t flag = 0;
  const vivace_watch watch = {sizeof(watch), 0.02, is_set, &flag};
  FAILS(vivace_model_run_watched(model, slow, &x, 1, &watch, &result), VIVACE_DEADLINE_ERROR,
        "0.02 s");
  flag = 1;
  const vivace_watch patient = {sizeof(watch), 0, is_set, &flag};
  FAILS(vivace_model_run_watched(model, slow, &x, 1, &patient, &result), VIVACE_CANCELLED_ERROR,
        "cancelled");

  OK(vivace_set_limits(&usual));
  steps = 3;
  OK(vivace_model_run_watched(model, slow, &x, 1, NULL, &result));
  vivace_result_free(result);
  vivace_model_free(model);
}

int main(void) {
  test_a_limit_or_a_watch_stops_a_loop();
  test_describes_and_runs_a_model();
  test_a_session_reads_its_buffers_afresh();
  test_strings_go_in_and_out();
  test_a_ragged_input_is_values_and_splits();
  test_wrong_calls_give_a_status_and_a_message();
  test_the_tokenizer_counts_what_does_not_fit();
  test_the_tokenizer_pads_and_cuts_at_either_side();
  test_a_frame_is_resized_and_reordered();
  test_a_million_calls_leave_memory_flat();
  printf("%d checks passed\n", checks);
  return 0;
}
