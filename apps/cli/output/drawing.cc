#include "output/drawing.h"

#include <stb/stb_easy_font.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/blob.h"
#include "base/fail.h"
#include "image/encode.h"
#include "image/photo.h"

namespace vivace::cli {
namespace {

using Colour = std::array<uint8_t, 3>;
constexpr Colour kColours[] = {{255, 196, 0},  {0, 229, 255},  {255, 110, 199},
                               {118, 255, 60}, {255, 138, 80}, {185, 160, 255}};
constexpr Colour kInk = {0, 0, 0};

class Canvas {
 public:
  explicit Canvas(const std::string& path) {
    const Photo photo = ReadPhoto(Blob::OpenFile(path).ReadAll(), 3);
    height_ = static_cast<int>(photo.height);
    width_ = static_cast<int>(photo.width);
    pixels_.resize(photo.height * photo.width);
    for (size_t i = 0; i < photo.samples.size(); ++i) {
      pixels_[i / 3][i % 3] = static_cast<uint8_t>(photo.samples[i]);
    }
    pen_ = 1 + std::max(width_, height_) / 500;
  }

  void Draw(const Detection& detection) {
    const auto place = [](double share, int size) {
      return share > 0 ? static_cast<int>(std::min(share, 1.0) * size) : 0;
    };
    const int top = place(detection.top, height_);
    const int left = place(detection.left, width_);
    const int bottom = place(detection.bottom, height_);
    const int right = place(detection.right, width_);
    const Colour colour = kColours[detection.number % std::size(kColours)];
    Fill(left, top, right, top + pen_ + 1, colour);
    Fill(left, bottom - pen_ - 1, right, bottom, colour);
    Fill(left, top, left + pen_ + 1, bottom, colour);
    Fill(right - pen_ - 1, top, right, bottom, colour);
    Tag(fmt::format("{:.40} {:.0f}%", detection.label, detection.score * 100), left, top, colour);
  }

  std::string Png() { return EncodePng({DType::kUInt8, {height_, width_, 3}, pixels_.data()}); }

 private:
  void Fill(int left, int top, int right, int bottom, Colour colour) {
    for (int y = std::max(top, 0); y < std::min(bottom, height_); ++y) {
      for (int x = std::max(left, 0); x < std::min(right, width_); ++x) {
        pixels_[static_cast<size_t>(y) * width_ + x] = colour;
      }
    }
  }

  // Text on a patch of colour, which stands on (left, bottom) if there is room.
  void Tag(std::string text, int left, int bottom, Colour colour) {
    constexpr int kHeight = 12;
    std::replace_if(
        text.begin(), text.end(), [](char c) { return c < ' ' || c > '~'; }, '?');
    const int width = (stb_easy_font_width(text.data()) + 4) * pen_;
    left = std::max(0, std::min(left, width_ - width));
    const int top = std::max(0, bottom - kHeight * pen_);
    Fill(left, top, left + width, top + kHeight * pen_, colour);

    // The font is made of rectangles, each given as four corners.
    struct Corner {
      float x, y, z, colour;
    };
    std::vector<std::array<Corner, 4>> strokes(16 * text.size());
    strokes.resize(stb_easy_font_print(2, 2, text.data(), nullptr, strokes.data(),
                                       static_cast<int>(strokes.size() * sizeof(strokes[0]))));
    const auto scaled = [&](float units) { return static_cast<int>(units) * pen_; };
    for (const auto& corners : strokes) {
      Fill(left + scaled(corners[0].x), top + scaled(corners[0].y), left + scaled(corners[2].x),
           top + scaled(corners[2].y), kInk);
    }
  }

  std::vector<Colour> pixels_;
  int width_ = 0;
  int height_ = 0;
  int pen_ = 1;
};

}  // namespace

std::string DrawDetections(const std::string& path, std::span<const Detection> detections) {
  Canvas canvas(path);
  // The most confident come first, and are drawn last.
  std::for_each(detections.rbegin(), detections.rend(), [&](const auto& one) { canvas.Draw(one); });
  return canvas.Png();
}

}  // namespace vivace::cli
