// Custom ops: the end of an SSD detector, audio features, MediaPipe's, and those borrowed from
// TensorFlow.

#include <cmath>

#include "base/byte_reader.h"
#include "graph/builder.h"
#include "import/tensorflow/import.h"
#include "import/tflite/flex_buffer.h"
#include "import/tflite/op_table.h"
#include "ops/math/binary.h"
#include "ops/math/unary.h"
#include "ops/media/audio.h"
#include "ops/media/detection.h"
#include "ops/nn/convolution.h"
#include "ops/nn/unpool.h"
#include "ops/text/example.h"

namespace vivace::tflite {
namespace {

FlexBuffer FlexOptions(const Operation& op) { return {op.info().custom_options, "its options"}; }

Values DetectionPostProcess(Operation& op) {
  const FlexBuffer buffer = FlexOptions(op);
  const flexbuffers::Map options = buffer.root().AsMap();
  const flexbuffers::Reference per_class = options["detections_per_class"];
  const Detector detector = {.classes = options["num_classes"].AsInt32(),
                             .scales = {options["y_scale"].AsFloat(), options["x_scale"].AsFloat(),
                                        options["h_scale"].AsFloat(), options["w_scale"].AsFloat()},
                             .score_threshold = options["nms_score_threshold"].AsFloat(),
                             .overlap = options["nms_iou_threshold"].AsFloat(),
                             .most = options["max_detections"].AsInt32(),
                             .classes_per_box = options["max_classes_per_detection"].AsInt32(),
                             .by_class = options["use_regular_nms"].AsBool(),
                             .most_per_class = per_class.IsNull() ? 100 : per_class.AsInt32()};
  const Value offsets = op.Real(0);
  const Value scores = op.Real(1);
  return Detect(offsets, scores, op.Real(2), detector);
}

Value AudioSpectrogram(Operation& op) {
  const FlexBuffer buffer = FlexOptions(op);
  const flexbuffers::Map options = buffer.root().AsMap();
  return Spectrogram(op.Input(0), options["window_size"].AsInt64(), options["stride"].AsInt64(),
                     options["magnitude_squared"].AsBool());
}

// TensorFlow Lite reads the frequencies as whole numbers.
Value Cepstrum(Operation& op) {
  const FlexBuffer buffer = FlexOptions(op);
  const flexbuffers::Map options = buffer.root().AsMap();
  return Mfcc(op.Input(0), Reshape(op.Input(1), Ints({})),
              {.lowest = std::trunc(options["lower_frequency_limit"].AsDouble()),
               .highest = std::trunc(options["upper_frequency_limit"].AsDouble()),
               .bands = options["filterbank_channel_count"].AsInt64(),
               .coefficients = options["dct_coefficient_count"].AsInt64()});
}

// MediaPipe's options are C structs of 32-bit numbers. Each starts with the padding and strides.
Window ReadWindow(ByteReader& options) {
  constexpr int32_t kSame = 1;
  const bool same = options.Read<int32_t>() == kSame;
  const auto width = options.Read<int32_t>();
  return Window{.strides = {options.Read<int32_t>(), width}, .same = same}.Completed(2);
}

Shape ReadTaps(ByteReader& options) {
  const auto width = options.Read<int32_t>();
  return {options.Read<int32_t>(), width};
}

Value TransposeConvolutionWithBias(Operation& op) {
  ByteReader options(op.info().custom_options, "its options");
  const Window window = ReadWindow(options);
  const Value x = op.Input(0);
  const Value filter = op.Weights(1, {1, 2, 0, 3});
  const auto size = [&](int axis) {
    const Value spread = SizeOf(x, 1 + axis) * Int(window.strides[axis]);
    return window.same ? spread : spread + Int(filter.size(axis) - window.strides[axis]);
  };
  return ConvolveTransposed(x, filter, MakeShape({size(0), size(1)}), window) + op.Input(2);
}

Values MaxPoolingWithArgmax(Operation& op) {
  ByteReader options(op.info().custom_options, "its options");
  const Window window = ReadWindow(options);
  const Maxima maxima = MaxPoolWithTaps(op.Input(0), ReadTaps(options), window);
  const auto activation = static_cast<schema::FusedActivation>(options.Read<int32_t>());
  // The numbers of the taps are floats, a little above the whole number.
  return {Activate(maxima.values, activation), Cast(maxima.taps, DType::kFloat32) + 0.1};
}

Value MaxUnpooling(Operation& op) {
  ByteReader options(op.info().custom_options, "its options");
  const Window window = ReadWindow(options);
  const Shape taps = ReadTaps(options);
  if (window.strides != taps) {
    Fail<UnsupportedError>("its strides are {}, but must be its size, {}", window.strides, taps);
  }
  return Unpool({op.Input(0), Cast(op.Input(1), DType::kInt32)}, taps);
}

// TensorFlow Serving's own. Its inputs are those of TensorFlow's op, whose attributes it leaves
// out.
Values ParseExamples(Operation& op) {
  constexpr int kKeys = 3;
  constexpr int kDefaults = 5;
  const Tensor keys = op.Constant(kKeys);
  if (keys.dtype() != DType::kString || keys.size() != op.output_count() ||
      op.input_count() != kDefaults + keys.size()) {
    Fail<UnsupportedError>("it has features that are not dense");
  }
  std::vector<Feature> features;
  for (int i = 0; i < op.output_count(); ++i) {
    const Shape& shape = op.OutputInfo(i).shape;
    if (shape.size() == 0) Fail<UnsupportedError>("the shape of its output {} is not known", i);
    features.push_back(
        {std::string(keys.data<std::string_view>()[i]), op.OutputType(i), false, shape.From(1)});
  }
  return ParseDenseFeatures(op.Input(0), std::move(features), op.Inputs(kDefaults));
}

constexpr OpKind kOps[] = {
    {"AudioSpectrogram", AudioSpectrogram},
    {"Convolution2DTransposeBias", TransposeConvolutionWithBias},
    {"MaxPoolingWithArgmax2D", MaxPoolingWithArgmax},
    {"MaxUnpooling2D", MaxUnpooling},
    {"Mfcc", Cepstrum},
    {"ParseExampleV2", ParseExamples},
    {"TFLite_Detection_PostProcess", DetectionPostProcess},
};

}  // namespace

OpTable CustomOps() { return kOps; }

// Its options are the TensorFlow op's name and its NodeDef.
Values FlexOp(Operation& op) {
  const FlexBuffer buffer = FlexOptions(op);
  const flexbuffers::String node = buffer.root().AsVector()[1].AsString();
  return ImportTensorFlowOp({node.c_str(), node.size()}, op.Inputs());
}

}  // namespace vivace::tflite
