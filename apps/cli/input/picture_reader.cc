// A picture is one example, as Keras's load_img gives it, but upright.

#include <algorithm>
#include <cmath>

#include "base/blob.h"
#include "base/convert.h"
#include "base/fail.h"
#include "image/photo.h"
#include "input/reader.h"
#include "subject.h"

namespace vivace::cli {
namespace {

Tensor ChannelsFirst(const Tensor& picture) {
  const int64_t channels = picture.dim(2);
  const int64_t area = picture.dim(0) * picture.dim(1);
  Tensor planes =
      Tensor::Uninitialized(DType::kFloat32, {channels, picture.dim(0), picture.dim(1)});
  for (int64_t i = 0; i < picture.size(); ++i) {
    planes.data<float>()[i % channels * area + i / channels] = picture.data<float>()[i];
  }
  return planes;
}

// Turns samples from 0 to `full` into what the input takes.
void Rescale(std::span<float> samples, float full, const TensorSpec& spec,
             const std::string& range) {
  if (range.empty() && IsFloat(spec.dtype)) {
    throw UsageError(
        "the model takes floats, and does not say what range it was trained on. Pass "
        "--pixels 0:255, --pixels 0:1 or --pixels=-1:1.");
  }
  const float lowest = spec.dtype == DType::kInt8 ? -128 : 0;
  float black = lowest;
  float white = lowest + 255;
  if (!range.empty()) {
    black = range.starts_with('-') ? -1 : 0;
    white = range.ends_with("255") ? 255 : 1;
  }
  for (float& sample : samples) {
    sample = black + sample * (white - black) / full;
    if (const auto& given = spec.quantization; given && !range.empty()) {
      sample = sample / given->scales[0] + static_cast<float>(given->zero_points[0]);
    }
    if (!IsFloat(spec.dtype)) sample = std::round(sample);
    if (SizeOf(spec.dtype) == 1) sample = std::clamp(sample, lowest, lowest + 255);
  }
}

Tensor ExampleOf(const std::string& bytes, const TensorSpec& spec, const InputOptions& options) {
  if (spec.dtype == DType::kString) return Tensor::OfStrings({}, {&bytes, 1});
  const auto is_channels = [](int64_t size) { return size >= 1 && size <= 4; };
  Shape wanted = spec.shape.value_or(Shape{1, kAnySize, kAnySize, 3});
  if (wanted.size() == 3) wanted.push_back(1);
  const bool planar = wanted.size() == 4 && !is_channels(wanted[3]) && is_channels(wanted[1]);
  if (planar) wanted = {wanted[0], wanted[2], wanted[3], wanted[1]};
  if (wanted.size() != 4 || !is_channels(wanted[3]) || wanted[1] == 0 || wanted[2] == 0) {
    Fail<InputError>("input {} takes {}, which is not a picture", Quote(spec.name),
                     DescribeShape(spec.shape));
  }
  Photo photo = ReadPhoto(bytes, static_cast<int>(wanted[3]));
  const Shape shape = {wanted[1] == kAnySize ? photo.height : wanted[1],
                       wanted[2] == kAnySize ? photo.width : wanted[2], wanted[3]};
  photo = Resized(std::move(photo), shape[0], shape[1], options.interpolation);
  Tensor picture = Tensor::Uninitialized(DType::kFloat32, shape);
  std::ranges::copy(photo.samples, picture.data<float>());
  Rescale(picture.values<float>(), static_cast<float>(photo.white), spec, options.pixels);
  return Converted(planar ? ChannelsFirst(picture) : picture, spec.dtype);
}

class PictureReader final : public Reader {
 public:
  explicit PictureReader(const InputFile& file) : file_(file) {}

  bool Next(std::span<Tensor> examples) override {
    if (std::exchange(done_, true)) return false;
    examples[0] = ExampleOf(Blob::OpenFile(file_.path).ReadAll(), file_.specs[0], file_.options);
    return true;
  }
  std::string place() const override { return {}; }
  std::string caption() const override { return file_.path; }
  double progress() const override { return done_ ? 1 : 0; }

 private:
  InputFile file_;
  bool done_ = false;
};

}  // namespace

std::unique_ptr<Reader> OpenPicture(const InputFile& file) {
  file.CheckOneInput();
  return std::make_unique<PictureReader>(file);
}

}  // namespace vivace::cli
