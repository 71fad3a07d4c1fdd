#include "formats/wav.h"

#include "base/byte_reader.h"
#include "base/fail.h"

namespace vivace {
namespace {

constexpr std::string_view kWhat = "the WAV file";

void ReadFormat(std::string_view chunk, Wav& wav) {
  ByteReader reader(chunk, kWhat);
  const auto encoding = reader.Read<uint16_t>();
  wav.channels = reader.Read<uint16_t>();
  wav.rate = reader.Read<int32_t>();
  reader.Skip(6);  // Bytes in a second and in a frame, which follow from the rest.
  const auto bits = reader.Read<uint16_t>();
  if (encoding != 1 || bits != 16) {
    Fail<FormatError>("{} has {} bits in encoding {}, but must be 16-bit PCM", kWhat, bits,
                      encoding);
  }
}

}  // namespace

float Wav::At(int64_t frame, int64_t channel) const {
  int16_t sample = 0;
  std::memcpy(&sample, samples.data() + (frame * channels + channel) * sizeof(sample),
              sizeof(sample));
  return static_cast<float>(sample) / 32768;
}

Wav ReadWav(std::string_view bytes) {
  if (bytes.size() < 12 || !bytes.starts_with("RIFF") || bytes.substr(8, 4) != "WAVE") {
    Fail<FormatError>("it is not a WAV file");
  }
  Wav wav;
  for (ByteReader reader(bytes.substr(12), kWhat);;) {
    const std::string_view id = reader.Take(4);
    wav.samples = reader.Take(reader.Read<uint32_t>());
    if (id == "data") break;
    if (id == "fmt ") ReadFormat(wav.samples, wav);
    reader.Skip(wav.samples.size() % 2);
  }
  if (wav.channels == 0) Fail<FormatError>("{} has no channels", kWhat);
  wav.frames = std::ssize(wav.samples) / (2 * wav.channels);
  return wav;
}

}  // namespace vivace
