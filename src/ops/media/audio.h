#pragma once

#include "graph/graph.h"

namespace vivace {

// TensorFlow's audio ops.

struct Audio {
  Value samples;  // float32, (frames, channels).
  Value rate;     // An int32 scalar.
};
// From one string of 16-bit PCM. Unless -1, `frames` cuts or pads with zeros, and `channels` cuts
// or repeats the last channel.
Audio DecodeWav(Value file, int64_t channels = -1, int64_t frames = -1);

// From (frames, channels) to (channels, windows, frequencies), by Hann windows, each padded to a
// power of two: the magnitudes, or their squares.
Value Spectrogram(Value samples, int64_t window, int64_t stride, bool squared);

struct MfccOptions {
  double lowest = 20;  // In hertz.
  double highest = 4000;
  int64_t bands = 40;
  int64_t coefficients = 13;
};
// Mel-frequency cepstral coefficients along the last axis of a squared spectrogram.
Value Mfcc(Value spectrogram, Value rate, const MfccOptions& options);

}  // namespace vivace
