#include "ops/media/audio.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "formats/wav.h"
#include "ops/array/gather.h"
#include "ops/array/layout.h"
#include "ops/array/sequence.h"
#include "ops/array/shape.h"
#include "ops/math/binary.h"
#include "ops/math/complex.h"
#include "ops/math/fourier.h"
#include "ops/math/matmul.h"
#include "ops/math/reduce.h"
#include "ops/text/common.h"

namespace vivace {
namespace {

struct DecodeWavOp {
  static constexpr OpTraits kTraits = {.name = "DecodeWav", .sized_by_data = true};
  int64_t channels;
  int64_t frames;

  std::string Attributes() const { return fmt::format("{}, {}", channels, frames); }

  void Infer(Inference& shapes) const {
    shapes.Set(0, DimsOfDeclared({frames, channels}));
    shapes.Set(1, {});
  }

  void Evaluate(Frame& frame) const try {
    const Wav wav = ReadWav(OnlyString(frame.input(0), "the WAV file"));
    *frame.Allocate(1, {}).data<int32_t>() = wav.rate;
    const Shape shape = {frames < 0 ? wav.frames : frames, channels < 0 ? wav.channels : channels};
    auto* out = frame.Allocate(0, shape).data<float>();
    for (int64_t i = 0; i < shape[0]; ++i) {
      for (int64_t channel = 0; channel < shape[1]; ++channel) {
        *out++ = i < wav.frames ? wav.At(i, std::min(channel, wav.channels - 1)) : 0;
      }
    }
  } catch (const FormatError& error) {
    throw InputError(error.what());
  }
};

double Mel(double hertz) { return 1127 * std::log1p(hertz / 700); }

// The weights of triangles that are evenly spaced in mels: (frequencies, bands). Inputs: the sample
// rate, and the number of frequencies.
struct MelWeightsOp : MfccOptions {
  static constexpr OpTraits kTraits = {.name = "MelWeights", .shape_inputs = 0b10};

  std::string Attributes() const { return fmt::format("{}, {}, {}", lowest, highest, bands); }

  void Infer(Inference& shapes) const {
    shapes.Expect(0, {}, "the sample rate");
    shapes.Set(0, {shapes.contents(1)[0], bands});
  }

  void Evaluate(Frame& frame) const {
    const int64_t frequencies = frame.output().dim(0);
    const auto rate = static_cast<double>(IndexAt(frame.input(0), 0));
    const double step = rate / 2 / static_cast<double>(frequencies - 1);
    if (frequencies < 2 || rate <= 0 || highest / step >= static_cast<double>(frequencies)) {
      Fail<InputError>("{} frequencies at a rate of {} do not reach {} Hz", frequencies, rate,
                       highest);
    }
    auto* weights = frame.out<float>();
    std::fill_n(weights, frame.output().size(), 0.0F);
    const double spacing = (Mel(highest) - Mel(lowest)) / static_cast<double>(bands + 1);
    const auto last = static_cast<int64_t>(highest / step);
    for (auto i = static_cast<int64_t>(1.5 + lowest / step); i <= last; ++i) {
      const double position = (Mel(static_cast<double>(i) * step) - Mel(lowest)) / spacing;
      const auto rising = static_cast<int64_t>(position);
      const auto share = static_cast<float>(position - static_cast<double>(rising));
      if (rising < bands) weights[i * bands + rising] = share;
      if (rising > 0 && rising <= bands) weights[i * bands + rising - 1] = 1 - share;
    }
  }
};

Value Counting(int64_t count) { return Cast(Iota(Int(count)), DType::kFloat64); }

}  // namespace

Audio DecodeWav(Value file, int64_t channels, int64_t frames) {
  const Values audio = EmitMany(DecodeWavOp{channels, frames}, {RequireStrings(file)},
                                {DType::kFloat32, DType::kInt32});
  return {audio[0], audio[1]};
}

Value Spectrogram(Value samples, int64_t window, int64_t stride, bool squared) {
  if (window < 2 || window > INT32_MAX || stride < 1 || stride > INT32_MAX) {
    Fail<InputError>("there are no windows of {} at a stride of {}", window, stride);
  }
  const Value signal = Transpose(samples, {1, 0});
  const Value count = Maximum(SizeOf(signal, 1) + Int(stride - window), Int(0)) / Int(stride);
  const Value places = ExpandDims(Iota(count) * Int(stride), 1) + Iota(Int(window));
  const Value angles = Counting(window) * (2 * std::numbers::pi / static_cast<double>(window));
  const Value hann = Cast(0.5 - 0.5 * Unary(UnaryFn::kCos, angles), DType::kFloat32);
  const Value spectrum = RealFourier(Gather(signal, places, {.axis = 1}) * hann,
                                     Ints({static_cast<int64_t>(std::bit_ceil<uint64_t>(window))}));
  const Value power = Sum(Square(Bitcast(spectrum, DType::kFloat32)), {-1});
  return squared ? power : Sqrt(power);
}

Value Mfcc(Value spectrogram, Value rate, const MfccOptions& options) {
  if (!(options.lowest >= 0 && options.lowest < options.highest) || options.coefficients < 1 ||
      options.coefficients > options.bands || options.bands > INT32_MAX) {
    Fail<InputError>("{} bands from {} to {} Hz do not give {} coefficients", options.bands,
                     options.lowest, options.highest, options.coefficients);
  }
  const Value weights =
      Emit(MelWeightsOp{options}, {AsIndex(rate), SizeOf(spectrogram, -1)}, DType::kFloat32);
  const Value energy = Maximum(MatMul(Sqrt(spectrogram), weights), Scalar(1e-12, DType::kFloat32));
  const auto bands = static_cast<double>(options.bands);
  const Value angles =
      ExpandDims(Counting(options.bands) + 0.5, 1) * Counting(options.coefficients);
  const Value cosines = Unary(UnaryFn::kCos, angles * (std::numbers::pi / bands));
  return MatMul(Log(energy), Cast(cosines * std::sqrt(2 / bands), DType::kFloat32));
}

}  // namespace vivace
