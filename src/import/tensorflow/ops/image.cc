#include <map>

#include "import/tensorflow/ops/families.h"
#include "ops/array/rearrange.h"
#include "ops/control/effects.h"
#include "ops/control/list.h"
#include "ops/media/boxes.h"
#include "ops/media/picture.h"
#include "ops/media/resize.h"
#include "ops/media/warp.h"

namespace vivace::tensorflow {
namespace {

DecodeOptions::Frames FramesOf(const Call& op) {
  if (op.node().op == "DecodeWebP") return DecodeOptions::kAll;
  if (op.node().op != "DecodeImage") return DecodeOptions::kOnly;
  // A GIF or WebP would then have an axis more than any other picture, which no graph could allow
  // for.
  return op.Flag("expand_animations", true) ? DecodeOptions::kNone : DecodeOptions::kFirst;
}

Value Decoded(const Call& op, Value file, Value window = {}) {
  if (op.Flag("try_recover_truncated"))
    Fail<UnsupportedError>("it recovers files that are cut short");
  const int64_t channels = op.Int("channels", 0);
  const int64_t shrink = op.Int("ratio", 1);
  if (channels < 0 || channels > 4 || shrink < 1 || shrink > 8) {
    Fail<InputError>("it asks for {} channels at a ratio of {}", channels, shrink);
  }
  return DecodeImage(file, op.Type("dtype", DType::kUInt8),
                     {.channels = static_cast<int>(channels),
                      .shrink = static_cast<int>(shrink),
                      .fancy_upscaling = op.Flag("fancy_upscaling", true),
                      .accurate = op.Text("dct_method") == "INTEGER_ACCURATE",
                      .frames = FramesOf(op)},
                     window);
}

template <Sampling::Method kMethod>
Results ResizeBy(const Call& op) {
  const Sampling::Grid grid = op.Flag("align_corners")        ? Sampling::kAlignCorners
                              : op.Flag("half_pixel_centers") ? Sampling::kHalfPixel
                                                              : Sampling::kAsymmetric;
  return Resize(op.Ranked(0, 4), op[1], {kMethod, grid});
}

// As tf.image.resize uses it: the scale is the ratio of the sizes, and nothing moves.
Results ScaleAndTranslate(const Call& op) {
  static const std::map<std::string, Sampling::Method> kFilters = {
      {"box", Sampling::kBox},
      {"triangle", Sampling::kTriangle},
      {"keyscubic", Sampling::kKeysCubic},
      {"mitchellcubic", Sampling::kMitchellCubic},
      {"gaussian", Sampling::kGaussian},
      {"lanczos1", Sampling::kLanczos1},
      {"lanczos3", Sampling::kLanczos3},
      {"lanczos5", Sampling::kLanczos5}};
  const auto filter = kFilters.find(op.Text("kernel_type", "lanczos3"));
  if (filter == kFilters.end())
    Fail<UnsupportedError>("its filter is {}", Quote(op.Text("kernel_type")));
  const Value x = op.Ranked(0, 4);
  const Value ratio =
      Cast(op[1], DType::kFloat32) / Cast(Slice(ShapeOf(x), 0, 1, 3), DType::kFloat32);
  Assert(And(Equal(op[2], ratio), Equal(op[3], Like(ratio, 0))),
         "a picture can be resized, but not moved");
  return Resize(x, op[1], {filter->second, Sampling::kHalfPixel, op.Flag("antialias", true)});
}

Results Crop(const Call& op) {
  return CropAndResize(Cast(op[0], DType::kFloat32), op[1], op[2], op[3],
                       op.Text("method") == "nearest",
                       static_cast<float>(op.Float("extrapolation_value", 0)));
}

// Replaces a spatial axis by two: the positions of a window, and its taps.
Value Windows(const Call& op, Value x, int axis) {
  const auto entry = [&](std::string_view list) {
    const Shape sizes = op.Sizes(list);
    if (sizes.size() != 4 || sizes[axis] < 1) Fail<InputError>("its {} are {}", list, sizes);
    return sizes[axis];
  };
  return SlidingWindows(x, axis, entry("ksizes"),
                        {{entry("strides")}, {entry("rates")}, op.Text("padding") == "SAME"});
}

Results Patches(const Call& op) {
  const Value patches = MoveAxis(Windows(op, Windows(op, op.Ranked(0, 4), 2), 1), 2, 3);
  return Reshape(patches, {Slice(ShapeOf(patches), 0, 0, 3),
                           SizeOf(patches, 3) * SizeOf(patches, 4) * SizeOf(patches, 5)});
}

Results Suppress(const Call& op) {
  const auto optional = [&](int input) { return op.count() > input ? op[input] : Value(); };
  const Value overlap =
      op.count() > 3 ? op[3] : Scalar(op.Float("iou_threshold", 0.5), DType::kFloat32);
  auto [indices, scores] =
      NonMaxSuppression(op[0], op[1], {op[2], overlap, optional(4), optional(5)});
  const Value count = Cast(SizeOf(indices, 0), DType::kInt32);
  if (op.Flag("pad_to_max_output_size")) {
    indices = ResizeList(indices, op[2]);
    scores = ResizeList(scores, op[2]);
  }
  if (op.count() > 5) return {indices, Cast(scores, op[1].dtype()), count};
  return {indices, count};
}

Results SuppressCombined(const Call& op) {
  Value total = op.Int64(3);
  if (op.Flag("pad_per_class")) total = Minimum(total, op.Int64(2) * SizeOf(op[1], 2));
  const Detections found = SuppressByClass(op[0], op[1], {op[2], op[4], op[5]}, total);
  const Value boxes =
      op.Flag("clip_boxes", true) ? Activate(found.boxes, Activation::Clamp(0, 1)) : found.boxes;
  return {boxes, found.scores, found.classes, found.counts};
}

Results Project(const Call& op) {
  static const std::map<std::string, WarpOptions::Edges> kEdges = {
      {"CONSTANT", WarpOptions::kFill},
      {"NEAREST", WarpOptions::kNearest},
      {"REFLECT", WarpOptions::kReflect},
      {"WRAP", WarpOptions::kWrap}};
  const auto edges = kEdges.find(op.Text("fill_mode", "CONSTANT"));
  if (edges == kEdges.end()) Fail<InputError>("its fill_mode is {}", Quote(op.Text("fill_mode")));
  return Warp(op[0], op[1], op[2], op.count() > 3 ? op[3] : ZeroOf(DType::kFloat32),
              {op.Text("interpolation") == "BILINEAR", edges->second});
}

Results AsJpeg(const Call& op) {
  const auto density = [&](std::string_view name) {
    return static_cast<uint16_t>(op.Int(name, 300));
  };
  return EncodeAsJpeg(op[0], op.count() > 1 ? op[1] : Int(op.Int("quality", 95)),
                      {.progressive = op.Flag("progressive"),
                       .optimize_size = op.Flag("optimize_size"),
                       .halve_chroma = op.Flag("chroma_downsampling", true),
                       .density_per_cm = op.Text("density_unit") == "cm",
                       .x_density = density("x_density"),
                       .y_density = density("y_density"),
                       .xmp = op.Text("xmp_metadata")});
}

constexpr OpDef kOps[] = {
    {"EncodeJpeg EncodeJpegVariableQuality", AsJpeg},
    {"EncodePng",
     [](const Call& op) -> Results {
       return EncodeAsPng(op[0], static_cast<int>(op.Int("compression", -1)));
     }},
    {"ImageProjectiveTransformV2 ImageProjectiveTransformV3", Project},
    {"DecodeImage DecodeJpeg DecodePng DecodeBmp DecodeWebP",
     [](const Call& op) -> Results { return Decoded(op, op[0]); }},
    {"DecodeGif",
     [](const Call& op) -> Results {
       return DecodeImage(op[0], DType::kUInt8, {.channels = 3, .frames = DecodeOptions::kAll});
     }},
    {"DecodeAndCropJpeg", [](const Call& op) -> Results { return Decoded(op, op[0], op[1]); }},
    {"ResizeNearestNeighbor", ResizeBy<Sampling::kNearest>},
    {"ResizeBilinear", ResizeBy<Sampling::kLinear>},
    {"ResizeBicubic", ResizeBy<Sampling::kCubic>},
    {"ResizeArea", ResizeBy<Sampling::kArea>},
    {"ScaleAndTranslate", ScaleAndTranslate},
    {"CropAndResize", Crop},
    {"ExtractImagePatches", Patches},
    {"NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV4", Suppress,
     "selected_indices valid_outputs"},
    {"NonMaxSuppressionV5", Suppress, "selected_indices selected_scores valid_outputs"},
    {"CombinedNonMaxSuppression", SuppressCombined,
     "nmsed_boxes nmsed_scores nmsed_classes valid_detections"},
};

}  // namespace

OpTable ImageOps() { return kOps; }

}  // namespace vivace::tensorflow
