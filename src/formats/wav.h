#pragma once

#include <cstdint>
#include <string_view>

namespace vivace {

// A WAV file of 16-bit PCM.
struct Wav {
  int64_t channels = 0;
  int64_t frames = 0;
  int32_t rate = 0;
  std::string_view samples;  // Interleaved, within the file's bytes.

  float At(int64_t frame, int64_t channel) const;  // From -1 up to 1.
};

Wav ReadWav(std::string_view bytes);  // Throws FormatError.

}  // namespace vivace
