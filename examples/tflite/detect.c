/* Finds objects with an SSD detector, by TensorFlow Lite's C API alone.
 *
 *   cc detect.c -ltensorflowlite_c -o detect
 *   convert photo.jpg -resize '300x300!' rgb:- | ./detect ssd.tflite
 *
 * Standard input is the bytes of the input tensor. The outputs must be boxes, classes, scores and
 * their count, in this order. */

#include <stdio.h>
#include <time.h>

#include "tensorflow/lite/c/c_api.h"

enum { kRuns = 20 };

static double Milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static const float* Output(const TfLiteInterpreter* interpreter, int position) {
  return TfLiteTensorData(TfLiteInterpreterGetOutputTensor(interpreter, position));
}

static bool Detect(TfLiteInterpreter* interpreter) {
  if (TfLiteInterpreterAllocateTensors(interpreter) != kTfLiteOk) return false;
  const TfLiteTensor* picture = TfLiteInterpreterGetInputTensor(interpreter, 0);
  const size_t size = TfLiteTensorByteSize(picture);
  if (TfLiteInterpreterGetOutputTensorCount(interpreter) != 4 ||
      fread(TfLiteTensorData(picture), 1, size, stdin) != size) {
    fprintf(stderr, "detect needs a model with 4 outputs, and %zu bytes of pixels\n", size);
    return false;
  }

  double best = 0;
  for (int run = 0; run < kRuns; ++run) {
    const double start = Milliseconds();
    if (TfLiteInterpreterInvoke(interpreter) != kTfLiteOk) return false;
    const double taken = Milliseconds() - start;
    if (run == 0 || taken < best) best = taken;
  }

  const float* box = Output(interpreter, 0);
  const float* classes = Output(interpreter, 1);
  const float* scores = Output(interpreter, 2);
  const int count = (int)*Output(interpreter, 3);
  for (int i = 0; i < count && scores[i] >= 0.4F; ++i, box += 4) {
    printf("class %.0f, score %.2f, from (%.2f, %.2f) to (%.2f, %.2f)\n", classes[i], scores[i],
           box[1], box[0], box[3], box[2]);
  }
  printf("%.2f ms a picture\n", best);
  return true;
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fputs("usage: detect MODEL < PIXELS\n", stderr);
    return 2;
  }
  TfLiteModel* model = TfLiteModelCreateFromFile(argv[1]);
  TfLiteInterpreter* interpreter = TfLiteInterpreterCreate(model, NULL);
  const bool found = interpreter != NULL && Detect(interpreter);
  TfLiteInterpreterDelete(interpreter);
  TfLiteModelDelete(model);
  return found ? 0 : 1;
}
