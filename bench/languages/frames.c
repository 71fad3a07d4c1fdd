/* frames MODEL PIXELS: for each line of standard input, prints the time of one frame. */

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "vivace/vivace.h"

static void check(vivace_status status) {
  if (status == VIVACE_OK) return;
  fprintf(stderr, "%s\n", vivace_last_error());
  exit(1);
}

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(int argc, char** argv) {
  static uint8_t pixels[16 << 20];
  FILE* file = argc == 3 ? fopen(argv[2], "rb") : NULL;
  if (file == NULL) return 2;
  vivace_model* model = NULL;
  vivace_session* session = NULL;
  vivace_spec spec = VIVACE_INIT(vivace_spec);
  check(vivace_model_load(argv[1], NULL, &model));
  check(vivace_model_input(model, 0, 0, &spec));
  check(vivace_session_create(model, 0, &session));

  vivace_tensor frame = VIVACE_INIT(vivace_tensor);
  frame.dtype = spec.dtype;
  frame.rank = spec.rank;
  for (int axis = 0; axis < spec.rank; ++axis) frame.shape[axis] = spec.shape[axis];
  frame.data = pixels;
  frame.byte_size = fread(pixels, 1, sizeof(pixels), file);
  while (getchar() == '\n') {
    vivace_tensor boxes = VIVACE_INIT(vivace_tensor);
    const double start = milliseconds();
    check(vivace_session_set_input(session, 0, &frame));
    check(vivace_session_run(session));
    check(vivace_session_output(session, 0, &boxes));
    printf("%f %f\n", milliseconds() - start, *(const float*)boxes.data);
    fflush(stdout);
  }
  return 0;
}
