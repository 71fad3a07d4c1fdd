#include <webp/decode.h>
#include <webp/demux.h>

#include <memory>

#include "base/fail.h"
#include "base/memory.h"
#include "image/decode.h"

namespace vivace {
namespace {

void Check(bool sound) {
  if (!sound) Fail<InputError>("the WebP file cannot be decoded: it is damaged or cut short");
}

WebPData DataOf(std::string_view file) {
  return {reinterpret_cast<const uint8_t*>(file.data()), file.size()};
}

using Demuxer = std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)>;

// The decoder allocates two canvases, so it is made only once `memory` has allowed their size.
void DecodeAnimation(const WebPData& data, bool all, PictureMemory memory) {
  const Demuxer parts(WebPDemux(&data), WebPDemuxDelete);
  Check(parts != nullptr);
  const auto fact = [&](WebPFormatFeature which) -> int64_t {
    return WebPDemuxGetI(parts.get(), which);
  };
  const Shape shape = {all ? fact(WEBP_FF_FRAME_COUNT) : 1, fact(WEBP_FF_CANVAS_HEIGHT),
                       fact(WEBP_FF_CANVAS_WIDTH), 4};
  std::byte* out = memory(shape.From(all ? 0 : 1));
  const std::unique_ptr<WebPAnimDecoder, decltype(&WebPAnimDecoderDelete)> decoder(
      WebPAnimDecoderNew(&data, nullptr), WebPAnimDecoderDelete);
  const size_t size = ElementCount(shape.From(1));
  for (int64_t i = 0; i < shape[0]; ++i, out += size) {
    uint8_t* canvas = nullptr;
    int time = 0;
    Check(decoder && WebPAnimDecoderGetNext(decoder.get(), &canvas, &time) != 0);
    CopyBytes(canvas, size, out);
  }
}

}  // namespace

bool IsWebp(std::string_view file) {
  return file.size() >= 12 && file.starts_with("RIFF") && file.substr(8, 4) == "WEBP";
}

// As in TensorFlow, channels are never converted, and an animation always has four.
void DecodeWebp(std::string_view file, const DecodeOptions& options, PictureMemory memory) {
  if (options.frames == DecodeOptions::kNone || options.frames == DecodeOptions::kOnly) {
    Fail<InputError>(
        "a WebP file is decoded only by decode_image(expand_animations=False) or decode_webp");
  }
  if (options.wide) Fail<InputError>("a WebP file can be decoded only to uint8");
  const WebPData data = DataOf(file);
  WebPBitstreamFeatures features;
  Check(WebPGetFeatures(data.bytes, data.size, &features) == VP8_STATUS_OK);
  const int stored = features.has_alpha != 0 ? 4 : 3;
  const bool animated = features.has_animation != 0;
  if (options.channels != 0 && (options.channels != stored || (animated && stored != 4))) {
    Fail<InputError>("a WebP {} of {} channels cannot be decoded to {}",
                     animated ? "animation" : "file", stored, options.channels);
  }
  const bool all = options.frames == DecodeOptions::kAll;
  if (animated) return DecodeAnimation(data, all, memory);

  const Shape shape = {1, features.height, features.width, stored};
  auto* out = reinterpret_cast<uint8_t*>(memory(shape.From(all ? 0 : 1)));
  const auto decode = stored == 4 ? WebPDecodeRGBAInto : WebPDecodeRGBInto;
  Check(decode(data.bytes, data.size, out, ElementCount(shape), features.width * stored) !=
        nullptr);
}

}  // namespace vivace
