#include "import/keras/layers/image.h"

#include <algorithm>

#include "import/keras/functions/common.h"
#include "ops/media/resize.h"

namespace vivace::keras {
namespace {

Object ResizeFunction(const Call& call) {
  if (call[3].AsBool()) Fail<UnsupportedError>("preserve_aspect_ratio is not computed");
  const Value x = call.value(0);
  const Value y = ResizeImages(x.rank() == 3 ? ExpandDims(x, 0) : x, call[1].ToShape(),
                               call[2].AsString(), call[4].AsBool());
  return x.rank() == 3 ? Squeeze(y, {0}) : y;
}

Object ResizeOfOps(const Call& call) {
  if (call[4].AsBool() || call[5].AsBool() || call[8] == "channels_first") {
    Fail<UnsupportedError>("it is computed only for channels_last, with no cropping or padding");
  }
  return ResizeFunction({{call[0], call[1], call[2], {}, call[3]}});
}

// The ops of TensorFlow 1.
template <Sampling::Method kMethod>
Object OldResize(const Call& call) {
  const auto grid = call[2].AsBool()   ? Sampling::kAlignCorners
                    : call[4].AsBool() ? Sampling::kHalfPixel
                                       : Sampling::kAsymmetric;
  return Resize(call.value(0), call[1].ToShape(), {kMethod, grid});
}

int64_t BlockSize(const Call& call) {
  if (!(call[2].Or("NHWC") == "NHWC")) Fail<UnsupportedError>("it is computed only for NHWC");
  if (call[1].AsInt() < 1) Fail<FormatError>("block_size is {}", call[1].AsInt());
  return call[1].AsInt();
}

Object DepthToSpace(const Call& call) {
  const Value x = call.value(0);
  const int64_t block = BlockSize(call);
  const int64_t depth = x.size(3) / block / block;
  const Value tiles = Reshape(x, {SizeOf(x, 0), SizeOf(x, 1), SizeOf(x, 2), block, block, depth});
  return Reshape(MoveAxis(tiles, 3, 2),
                 {SizeOf(x, 0), SizeOf(x, 1) * Int(block), SizeOf(x, 2) * Int(block), depth});
}

Object SpaceToDepth(const Call& call) {
  const Value x = call.value(0);
  const int64_t block = BlockSize(call);
  const Value height = SizeOf(x, 1) / Int(block);
  const Value width = SizeOf(x, 2) / Int(block);
  const Value tiles = Reshape(x, {SizeOf(x, 0), height, block, width, block, x.size(3)});
  return Reshape(MoveAxis(tiles, 2, 3),
                 {SizeOf(x, 0), height, width, (x.dim(3) * block * block).value()});
}

Object ToGrayscale(const Call& call) {
  const Value x = call.value(0);
  if (!IsFloat(x.dtype())) Fail<UnsupportedError>("it is computed only for floats");
  const Value weights = Literal(Tensor::Of<float>({3}, {0.2989F, 0.587F, 0.114F}));
  return Sum(x * Cast(weights, x.dtype()), {-1}, /*keep_axes=*/true);
}

Object FromGrayscale(const Call& call) {
  const Value x = ExpandDims(Squeeze(call.value(0), {-1}), -1);  // Which checks for one channel.
  return Concat({x, x, x}, -1);
}

Object StandardizeImage(const Call& call) {
  const Value x = Cast(call.value(0), DType::kFloat32);
  const Value centered = x - Mean(x, {-3, -2, -1}, /*keep_axes=*/true);
  const Value deviation = Sqrt(Mean(Square(centered), {-3, -2, -1}, /*keep_axes=*/true));
  const Value count = Cast(SizeOf(x, -3) * SizeOf(x, -2) * SizeOf(x, -1), DType::kFloat32);
  return centered / Maximum(deviation, Rsqrt(count));
}

Object NormalizeLocalResponse(const Call& call) {
  const Value x = call.value(0);
  const int64_t depth = x.size(3);
  const int64_t radius = std::clamp<int64_t>(call[1].AsInt(), 0, std::min<int64_t>(depth, 1 << 10));
  if (radius < std::min(call[1].AsInt(), depth)) Fail<UnsupportedError>("its radius is too large");
  const Value padding = Ints({0, 0, 0, radius});
  const Value squares = Pad(Square(x), padding, padding);
  Value sum = Slice(squares, 3, 0, depth);
  for (int64_t i = 1; i <= 2 * radius; ++i) sum = sum + Slice(squares, 3, i, i + depth);
  return x *
         Pow(sum * call[3].AsDouble() + call[2].AsDouble(), Scalar(-call[4].AsDouble(), x.dtype()));
}

constexpr std::string_view kOldResize = "images size align_corners name half_pixel_centers";

constexpr FunctionKind kFunctions[] = {
    {"tf.image.resize", "images size method=\"bilinear\" preserve_aspect_ratio antialias",
     ResizeFunction},
    {"ops.image.resize",
     "images size interpolation=\"bilinear\" antialias crop_to_aspect_ratio pad_to_aspect_ratio "
     "fill_mode fill_value data_format",
     ResizeOfOps},
    {"tf.image.resize_bilinear raw.ResizeBilinear", kOldResize, OldResize<Sampling::kLinear>},
    {"tf.image.resize_bicubic raw.ResizeBicubic", kOldResize, OldResize<Sampling::kCubic>},
    {"tf.image.resize_nearest_neighbor raw.ResizeNearestNeighbor", kOldResize,
     OldResize<Sampling::kNearest>},
    {"tf.image.rgb_to_grayscale", "images", ToGrayscale},
    {"tf.image.grayscale_to_rgb", "images", FromGrayscale},
    {"tf.image.per_image_standardization", "image", StandardizeImage},
    {"tf.local_response_normalization tf.lrn", "input depth_radius=5 bias=1 alpha=1 beta=0.5",
     NormalizeLocalResponse},
    {"tf.depth_to_space", "input block_size data_format", DepthToSpace},
    {"tf.space_to_depth", "input block_size data_format", SpaceToDepth},
};

}  // namespace

FunctionTable ImageFunctions() { return kFunctions; }

}  // namespace vivace::keras
