#include "import/keras/layers/image.h"

#include "import/keras/functions/common.h"
#include "ops/resize.h"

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
    {"tf.depth_to_space", "input block_size data_format", DepthToSpace},
    {"tf.space_to_depth", "input block_size data_format", SpaceToDepth},
};

}  // namespace

FunctionTable ImageFunctions() { return kFunctions; }

}  // namespace vivace::keras
