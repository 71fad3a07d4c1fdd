#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/byte_reader.h"
#include "base/fail.h"
#include "base/memory.h"
#include "image/decode.h"
#include "image/photo.h"

namespace vivace {
namespace {

struct GifFrame {
  int64_t left = 0;
  int64_t top = 0;
  int64_t width = 0;
  int64_t height = 0;
  bool interlaced = false;
  int transparent = -1;      // A place in the palette.
  std::string_view palette;  // Three bytes for each color.
  int color_bits = 0;
  std::string codes;
};

std::string_view ReadPalette(ByteReader& reader, uint8_t flags) {
  return reader.Take((flags & 0x80) != 0 ? 6 << (flags & 7) : 0);
}

std::string ReadBlocks(ByteReader& reader) {
  std::string joined;
  while (const auto size = reader.Read<uint8_t>()) joined += reader.Take(size);
  return joined;
}

void ReadImage(ByteReader& reader, GifFrame& frame) {
  for (int64_t* field : {&frame.left, &frame.top, &frame.width, &frame.height}) {
    *field = reader.Read<uint16_t>();
  }
  const auto flags = reader.Read<uint8_t>();
  frame.interlaced = (flags & 0x40) != 0;
  if (const std::string_view own = ReadPalette(reader, flags); !own.empty()) frame.palette = own;
  frame.color_bits = reader.Read<uint8_t>();
  if (frame.color_bits > 8) Fail<InputError>("a GIF has colors of {} bits", frame.color_bits);
  frame.codes = ReadBlocks(reader);
}

std::vector<GifFrame> ReadFrames(std::string_view file) {
  constexpr uint8_t kGraphicControl = 0xf9;
  ByteReader reader(file, "the GIF file");
  reader.Seek(10);
  const auto flags = reader.Read<uint8_t>();
  reader.Skip(2);
  const GifFrame blank = {.palette = ReadPalette(reader, flags)};
  std::vector<GifFrame> frames;
  for (GifFrame next = blank; !reader.done();) {
    const auto kind = reader.Read<char>();
    if (kind == ';') break;
    if (kind == ',') {
      ReadImage(reader, next);
      frames.push_back(std::exchange(next, blank));
    } else if (kind == '!') {
      const bool controls = reader.Read<uint8_t>() == kGraphicControl;
      const std::string data = ReadBlocks(reader);
      if (controls && data.size() == 4 && (data[0] & 1) != 0)
        next.transparent = static_cast<uint8_t>(data[3]);
    } else {
      Fail<InputError>("the GIF file has a block of an unknown kind");
    }
  }
  return frames;
}

// The place in the palette of each pixel, by LZW. Each code stands for a run of earlier pixels.
std::vector<uint8_t> Expand(const GifFrame& frame) {
  struct Run {
    size_t start;
    size_t size;
  };
  const size_t count = frame.width * frame.height;
  const size_t clear = size_t{1} << frame.color_bits;
  constexpr int kMostBits = 12;
  std::vector<uint8_t> pixels;
  std::vector<Run> runs;
  ByteReader reader(frame.codes, "a frame of the GIF file");
  uint32_t bits = 0;
  for (int held = 0, width = frame.color_bits + 1; pixels.size() < count;) {
    for (; held < width; held += 8) bits |= reader.Read<uint8_t>() << held;
    const size_t code = bits & ((1U << width) - 1);
    bits >>= width;
    held -= width;
    if (code == clear) {
      runs.clear();
      width = frame.color_bits + 1;
      continue;
    }
    const size_t start = pixels.size();
    if (code < clear) {
      pixels.push_back(static_cast<uint8_t>(code));
    } else if (const size_t known = code - clear - 2; known < runs.size()) {
      for (size_t i = 0; i < runs[known].size; ++i) pixels.push_back(pixels[runs[known].start + i]);
    } else {
      Fail<InputError>("a frame of the GIF file is damaged");
    }
    // The next code is for these pixels and the one to come.
    const size_t next = clear + 2 + runs.size();
    if (next >> kMostBits != 0) continue;
    runs.push_back({start, pixels.size() - start + 1});
    if (next >> width != 0) ++width;
  }
  return pixels;
}

// The rows, in the order in which they are stored.
std::vector<int64_t> RowsOf(const GifFrame& frame) {
  std::vector<int64_t> rows;
  const auto add = [&](int64_t first, int64_t step) {
    for (int64_t row = first; row < frame.height; row += step) rows.push_back(row);
  };
  add(0, frame.interlaced ? 8 : 1);
  for (int64_t first = 4; frame.interlaced && first > 0; first /= 2) add(first, 2 * first);
  return rows;
}

void Draw(const GifFrame& frame, int64_t height, int64_t width, std::byte* canvas) {
  const std::vector<uint8_t> pixels = Expand(frame);
  const uint8_t* colors = pixels.data();
  for (const int64_t row : RowsOf(frame)) {
    const int64_t y = frame.top + row;
    for (int64_t x = frame.left; x < frame.left + frame.width; ++x) {
      const size_t color = *colors++;
      if (y >= height || x >= width || static_cast<int>(color) == frame.transparent) continue;
      if (3 * color >= frame.palette.size()) Fail<InputError>("a GIF lacks color {}", color);
      CopyBytes(&frame.palette[3 * color], 3, canvas + (y * width + x) * 3);
    }
  }
}

}  // namespace

// As in TensorFlow, the canvas is as large as the largest frame, starts black, and is never
// cleared.
void DecodeGif(std::string_view file, const DecodeOptions& options, PictureMemory memory) try {
  if (options.frames == DecodeOptions::kNone) {
    Fail<InputError>(
        "a GIF is decoded only by decode_image(expand_animations=False) or decode_gif");
  }
  std::vector<GifFrame> frames = ReadFrames(file);
  if (frames.empty() || (options.frames == DecodeOptions::kOnly && frames.size() > 1) ||
      (options.channels != 0 && options.channels != 3)) {
    Fail<InputError>("a GIF of {} frames cannot be decoded to a picture of {} channels",
                     frames.size(), options.channels == 0 ? 3 : options.channels);
  }
  const int64_t height = std::ranges::max_element(frames, {}, &GifFrame::height)->height;
  const int64_t width = std::ranges::max_element(frames, {}, &GifFrame::width)->width;
  const bool all = options.frames == DecodeOptions::kAll;
  if (!all) frames.resize(1);
  std::byte* canvas = memory(Shape{std::ssize(frames), height, width, 3}.From(all ? 0 : 1));
  const size_t size = height * width * 3;
  std::fill_n(canvas, size, std::byte{0});
  for (size_t i = 0; i < frames.size(); ++i, canvas += size) {
    if (i > 0) CopyBytes(canvas - size, size, canvas);
    Draw(frames[i], height, width, canvas);
  }
} catch (const FormatError& error) {
  throw InputError(error.what());
}

// As in Pillow, the canvas is the file's screen, and a clear pixel keeps its color.
Photo ReadFirstGifFrame(std::string_view file) {
  const std::vector<GifFrame> frames = ReadFrames(file);
  if (frames.empty()) Fail<InputError>("the GIF file has no frames");
  const GifFrame& frame = frames[0];
  ByteReader screen(file.substr(6), "the GIF file");
  const int64_t width = std::max<int64_t>(screen.Read<uint16_t>(), frame.left + frame.width);
  const int64_t height = std::max<int64_t>(screen.Read<uint16_t>(), frame.top + frame.height);
  Photo photo(height, width, 4);
  const auto put = [&](int64_t y, int64_t x, size_t color) {
    uint16_t* out = photo.at(y, x);
    for (size_t i = 3 * color; i < 3 * color + 3; ++i) {
      *out++ = i < frame.palette.size() ? static_cast<uint8_t>(frame.palette[i])
               : frame.palette.empty()  ? color
                                        : 0;
    }
    *out = static_cast<int>(color) == frame.transparent ? 0 : 255;
  };
  for (int64_t i = 0; i < height * width; ++i) {
    put(i / width, i % width, std::max(frame.transparent, 0));
  }
  const std::vector<uint8_t> pixels = Expand(frame);
  const uint8_t* colors = pixels.data();
  for (const int64_t row : RowsOf(frame)) {
    for (int64_t x = 0; x < frame.width; ++x) put(frame.top + row, frame.left + x, *colors++);
  }
  return photo;
}

}  // namespace vivace
