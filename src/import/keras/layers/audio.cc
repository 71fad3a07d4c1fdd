#include <algorithm>
#include <cmath>
#include <numbers>

#include "import/keras/layers/common.h"
#include "ops/array/sequence.h"
#include "ops/math/matmul.h"
#include "ops/nn/convolution.h"

namespace vivace::keras {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

Value Counting(int64_t count) { return Cast(Iota(Int(count)), DType::kFloat64); }
Value AtLeast(Value x, double floor) { return Maximum(x, Scalar(floor, x.dtype())); }

Value Spectrum(const Layer& layer, FunctionRef<Value(const char*)> transform) {
  const std::string mode = layer.Option("mode", "log");
  if (mode == "real" || mode == "imag")
    return transform(mode == "real" ? "real_kernel" : "imag_kernel");
  const Value real = transform("real_kernel");
  const Value imaginary = transform("imag_kernel");
  if (mode == "angle") return Binary(BinaryFn::kAtan2, imaginary, real);
  if (mode == "stft") return Concat({real, imaginary}, -1);
  const Value power = Square(real) + Square(imaginary);
  if (mode == "psd") return power + Pad(Slice(power, -1, 1, -1), Ints({0, 0, 1}), Ints({0, 0, 1}));
  const Value magnitude = Sqrt(AtLeast(power, 1e-7));
  return mode == "magnitude" ? magnitude : Log(AtLeast(magnitude, 1e-7));
}

Value StftSpectrogram(Layer& layer, Value input) {
  RequireRank(input, 3);
  const bool channels_first = IsChannelsFirst(layer);
  const Value x = channels_first ? input : MoveAxis(input, 2, 1);
  const int64_t length = layer.Count("frame_length");
  const Window window{
      .strides = {layer.Option("frame_step").Or(std::max<int64_t>(length / 2, 1)).AsInt()},
      .same = layer.Option("padding", "valid") == "same"};
  const Value spectrum = Spectrum(layer, [&](const char* kernel) {
    return Convolve(ExpandDims(JoinAxes(x, 2), -1), layer.Weight(kernel, Dims{length, 1, Dim()}),
                    window);
  });
  const Value y = PartAxes(spectrum, x, 2);  // (batch, channels, frames, frequencies)
  if (layer.Option("expand_dims", false)) return channels_first ? y : MoveAxis(y, 1, -1);
  const Value frames =
      Reshape(MoveAxis(y, 1, 2), {SizeOf(y, 0), SizeOf(y, 2), y.size(1) * y.size(3)});
  return RestoreChannels(layer, frames);
}

void BuildStftSpectrogram(Layer& layer) {
  if (layer.Option("mode", "log") != "imag") layer.AddWeight("real_kernel");
  if (layer.Option("mode", "log") != "real") layer.AddWeight("imag_kernel");
}

// A periodic window of sequence_length, in the middle of fft_length.
Value Taper(const Layer& layer, int64_t fft_length) {
  const int64_t length =
      layer.Option("sequence_length").is_none() ? fft_length : layer.Count("sequence_length");
  const Object name = layer.Option("window");
  if (!name.is_none() && !(name == "hann" || name == "hamming"))
    Fail<UnsupportedError>("its window is not hann or hamming");
  const double level = name.is_none() ? 1 : name == "hann" ? 0.5 : 0.54;
  // TensorFlow's windows of odd length are symmetric even when asked to be periodic.
  const Value phase =
      Counting(length) * (kTurn / static_cast<double>(std::max<int64_t>(length - length % 2, 1)));
  const int64_t before = (fft_length - length) / 2;
  return Pad(level - (1 - level) * Unary(UnaryFn::kCos, phase), Ints({before}),
             Ints({fft_length - length - before}));
}

// (frequencies, bands): triangles that are evenly spaced in mels.
Value MelBands(const Layer& layer, int64_t frequencies) {
  const auto mels = [](Value hertz) { return Unary(UnaryFn::kLog1p, hertz / 700) * 1127; };
  const double highest = layer.Option("sampling_rate", 16000.0) / 2;
  const Value low = mels(Scalar(layer.Option("min_freq", 20.0), DType::kFloat64));
  const Value high = mels(Scalar(layer.Option("max_freq", highest), DType::kFloat64));
  const int64_t bands = layer.Count("num_mel_bins");
  const Value width = (high - low) / static_cast<double>(bands + 1);
  const Value places =
      (mels(Counting(frequencies) * (highest / static_cast<double>(frequencies - 1))) - low) /
      width;
  return Relu(1 - Abs(ExpandDims(places, 1) - (Counting(bands) + 1)));
}

Value MelSpectrogram(Layer& layer, Value x) {
  RequireRank(x, 2);
  const int64_t length = layer.Count("fft_length");
  const int64_t frequencies = length / 2 + 1;
  const Value margins = Ints({0, length / 2});
  const Value signal = ExpandDims(Pad(x, margins, margins, PadMode::kReflect), -1);
  const Value phases = ExpandDims(Counting(length), 1) * Counting(frequencies) *
                       (kTurn / static_cast<double>(length));
  const auto component = [&](UnaryFn wave) {
    const Value kernel = Unary(wave, phases) * ExpandDims(Taper(layer, length), 1);
    return Square(Convolve(signal, Cast(ExpandDims(kernel, 1), x.dtype()),
                           {.strides = {layer.Count("sequence_stride")}}));
  };
  Value y = component(UnaryFn::kCos) + component(UnaryFn::kSin);
  if (const double exponent = layer.Option("mag_exp", 2.0); exponent != 2)
    y = Pow(y, Scalar(exponent / 2, y.dtype()));
  y = MatMul(y, Cast(MelBands(layer, frequencies), y.dtype()));
  if (layer.Option("power_to_db", true)) {
    const double floor = layer.Option("min_power", 1e-10);
    y = Log(AtLeast(y, floor)) * (10 / std::numbers::ln10) -
        10 * std::log10(std::max(std::abs(layer.Option("ref_power", 1.0)), floor));
    y = Maximum(y, ReduceAll(ReduceFn::kMax, y) - layer.Option("top_db", 80.0));
  }
  return MoveAxis(y, -1, -2);
}

constexpr LayerKind kLayers[] = {
    {"MelSpectrogram", MelSpectrogram, kNeedsFloats,
     [](Layer& layer) { layer.RecognizeBy("num_mel_bins"); }},
    {"STFTSpectrogram", StftSpectrogram, kNeedsFloats, BuildStftSpectrogram},
};

}  // namespace

LayerTable AudioLayers() { return kLayers; }

}  // namespace vivace::keras
