#include "ops/media/picture.h"

#include <algorithm>
#include <cmath>

#include "ops/array/gather.h"
#include "ops/array/shape.h"
#include "ops/text/common.h"

namespace vivace {
namespace {

struct DecodeImageOp {
  static constexpr OpTraits kTraits = {.name = "DecodeImage", .sized_by_data = true};
  DType dtype;
  DecodeOptions options;

  std::string Attributes() const {
    return fmt::format("{}, channels={}, shrink={}, fancy={}, accurate={}, frames={}", dtype,
                       options.channels, options.shrink, options.fancy_upscaling, options.accurate,
                       int{options.frames});
  }

  void Infer(Inference& shapes) const {
    shapes.Expect(1, {4}, "the window");
    Dims dims = {Dim(), Dim(), options.channels > 0 ? Dim(options.channels) : Dim()};
    if (options.frames == DecodeOptions::kAll) dims.Insert(0, Dim());
    shapes.Set(0, dims);
  }

  void Evaluate(Frame& frame) const {
    const std::string_view file = OnlyString(frame.input(0), "the picture's file");
    const bool direct = dtype == DType::kUInt8 || (dtype == DType::kUInt16 && IsPng(file));
    TensorView samples;
    DecodeOptions asked = options;
    if (frame.has_input(1)) std::copy_n(frame.in<int64_t>(1), 4, asked.window.emplace().begin());
    DecodePicture(file, asked, [&](const Shape& shape) {
      const TensorView& out = frame.Allocate(0, shape);
      if (direct) return out.bytes();
      samples = {IsPng(file) ? DType::kUInt16 : DType::kUInt8, shape,
                 frame.Scratch<uint16_t>(out.size())};
      return samples.bytes();
    });
    if (direct) return;
    Convert(samples, frame.output());
    if (dtype == DType::kUInt16) {
      for (uint16_t& sample : frame.output().values<uint16_t>()) sample <<= 8;
    } else {
      const float scale = 1.0F / (IsPng(file) ? 65535.0F : 255.0F);
      for (float& sample : frame.output().values<float>()) sample *= scale;
    }
  }
};

// Where one of `count` samples between two edges of a box falls along an axis of `size` pixels.
struct Sample {
  Sample(float from, float to, int64_t i, int64_t count, int64_t size, bool nearest) {
    const auto last = static_cast<float>(size - 1);
    const float step = (to - from) * last / static_cast<float>(std::max<int64_t>(count - 1, 1));
    float place =
        count > 1 ? from * last + static_cast<float>(i) * step : 0.5F * (from + to) * last;
    inside = place >= 0 && place <= last;
    if (!inside) return;
    if (nearest) place = std::round(place);
    low = std::min(static_cast<int64_t>(place), size - 1);
    high = std::min(static_cast<int64_t>(std::ceil(place)), size - 1);
    share = place - static_cast<float>(low);
  }

  float Blend(float at_low, float at_high) const { return at_low + (at_high - at_low) * share; }

  bool inside;
  int64_t low = 0;
  int64_t high = 0;
  float share = 0;
};

struct CropAndResizeOp {
  enum { kPictures, kBoxes, kSources, kSize };
  static constexpr OpTraits kTraits = {.name = "CropAndResize", .shape_inputs = 1 << kSize};
  bool nearest;
  float outside;

  std::string Attributes() const { return fmt::format("nearest={}, {}", nearest, outside); }

  static void Infer(Inference& shapes) {
    const Dims pictures = shapes.Expect(kPictures, Dims::Filled(4, Dim()), "the pictures");
    const Dim count = shapes.Expect(kBoxes, {Dim(), 4}, "the boxes")[0];
    shapes.Expect(kSources, {count}, "the pictures of the boxes");
    const Dims size = shapes.contents(kSize);
    shapes.Set(0, {count, size[0], size[1], pictures[3]});
  }

  void Evaluate(Frame& frame) const {
    const Shape& in = frame.input(kPictures).shape();
    const Shape& shape = frame.output().shape();
    if (frame.output().size() == 0) return;
    auto* out = frame.out<float>();
    for (int64_t i = 0; i < shape[0]; ++i) {
      const float* box = frame.in<float>(kBoxes) + i * 4;
      const int64_t source = CheckedIndex(IndexAt(frame.input(kSources), i), in[0]);
      const auto pixel = [&](int64_t y, int64_t x) {
        return frame.in<float>(kPictures) + ((source * in[1] + y) * in[2] + x) * in[3];
      };
      for (int64_t row = 0; row < shape[1]; ++row) {
        const Sample y(box[0], box[2], row, shape[1], in[1], nearest);
        for (int64_t column = 0; column < shape[2]; ++column, out += in[3]) {
          const Sample x(box[1], box[3], column, shape[2], in[2], nearest);
          if (!x.inside || !y.inside) {
            std::fill_n(out, in[3], outside);
            continue;
          }
          const float* corners[] = {pixel(y.low, x.low), pixel(y.low, x.high), pixel(y.high, x.low),
                                    pixel(y.high, x.high)};
          for (int64_t c = 0; c < in[3]; ++c) {
            out[c] = y.Blend(x.Blend(corners[0][c], corners[1][c]),
                             x.Blend(corners[2][c], corners[3][c]));
          }
        }
      }
    }
  }
};

struct EncodeJpegOp {
  static constexpr OpTraits kTraits = {.name = "EncodeJpeg"};
  JpegOptions options;

  std::string Attributes() const {
    return fmt::format("{} {} {} {} {} {} {}", options.progressive, options.optimize_size,
                       options.halve_chroma, options.density_per_cm, options.x_density,
                       options.y_density, Spelled(options.xmp));
  }
  static void Infer(Inference& shapes) {
    shapes.Set(0, shapes.Expect(1, {}, "the quality"));
    shapes.Ranked(0, 3, "the picture");
  }
  void Evaluate(Frame& frame) const {
    JpegOptions own = options;
    own.quality = static_cast<int>(std::clamp<int64_t>(*frame.in<int64_t>(1), -1, 101));
    *frame.out<std::string_view>() = frame.text().Copy(EncodeJpeg(frame.input(0), own));
  }
};

struct EncodePngOp {
  static constexpr OpTraits kTraits = {.name = "EncodePng"};
  int compression;

  std::string Attributes() const { return std::to_string(compression); }
  static void Infer(Inference& shapes) {
    Dims dims = shapes.dims(0);
    if (dims.size() < 3) Fail<InputError>("a picture cannot have shape {}", dims);
    for (int i = 0; i < 3; ++i) dims.Erase(dims.size() - 1);
    shapes.Set(0, dims);
  }
  void Evaluate(Frame& frame) const {
    const TensorView& all = frame.input(0);
    std::byte* next = all.bytes();
    for (std::string_view& file : frame.output().values<std::string_view>()) {
      const TensorView picture(all.dtype(), all.shape().From(all.rank() - 3), next);
      file = frame.text().Copy(EncodePng(picture, compression));
      next += picture.byte_size();
    }
  }
};

}  // namespace

Value EncodeAsJpeg(Value picture, Value quality, JpegOptions options) {
  RequireDType(picture, DType::kUInt8, "the picture");
  return Emit(EncodeJpegOp{std::move(options)}, {picture, AsInt64(quality)}, DType::kString);
}

Value EncodeAsPng(Value pictures, int compression) {
  if (pictures.dtype() != DType::kUInt16) RequireDType(pictures, DType::kUInt8, "the picture");
  return Emit(EncodePngOp{compression}, {pictures}, DType::kString);
}

Value DecodeImage(Value file, DType dtype, const DecodeOptions& options, Value window) {
  const bool known_type =
      dtype == DType::kUInt8 || dtype == DType::kUInt16 || dtype == DType::kFloat32;
  if (!known_type || options.channels < 0 || options.channels > 4) {
    Fail<InputError>("a picture cannot have {} channels of {}", options.channels, dtype);
  }
  DecodeImageOp op = {dtype, options};
  op.options.wide = dtype != DType::kUInt8;
  return Emit(op, {RequireStrings(file), window ? AsInt64(window) : window}, dtype);
}

Value CropAndResize(Value pictures, Value boxes, Value sources, Value size, bool nearest,
                    float outside) {
  RequireDType(pictures, DType::kFloat32, "the pictures");
  RequireDType(boxes, DType::kFloat32, "the boxes");
  return Emit(CropAndResizeOp{nearest, outside},
              {pictures, boxes, AsIndex(sources), EnsureShape(AsIndex(size), {2})},
              DType::kFloat32);
}

}  // namespace vivace
