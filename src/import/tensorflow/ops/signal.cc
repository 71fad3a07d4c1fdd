#include "import/tensorflow/ops/families.h"
#include "ops/math/fourier.h"
#include "ops/media/audio.h"

namespace vivace::tensorflow {
namespace {

template <int kAxes, bool kInverse>
Results Transform(const Call& op) {
  return Fourier(op[0], kAxes, kInverse);
}

template <int kAxes, Value (*kTransform)(Value, Value)>
Results Real(const Call& op) {
  return kTransform(op[0], EnsureShape(op[1], {kAxes}));
}

Results Wav(const Call& op) {
  const Audio audio =
      DecodeWav(op[0], op.Int("desired_channels", -1), op.Int("desired_samples", -1));
  return {audio.samples, audio.rate};
}

Results AudioSpectrogram(const Call& op) {
  return Spectrogram(op[0], op.Int("window_size"), op.Int("stride"), op.Flag("magnitude_squared"));
}

Results Cepstrum(const Call& op) {
  return Mfcc(op.Ranked(0, 3), op[1],
              {op.Float("lower_frequency_limit", 20), op.Float("upper_frequency_limit", 4000),
               op.Int("filterbank_channel_count", 40), op.Int("dct_coefficient_count", 13)});
}

constexpr OpDef kOps[] = {
    {"FFT", Transform<1, false>},
    {"FFT2D", Transform<2, false>},
    {"FFT3D", Transform<3, false>},
    {"IFFT", Transform<1, true>},
    {"IFFT2D", Transform<2, true>},
    {"IFFT3D", Transform<3, true>},
    {"RFFT", Real<1, RealFourier>},
    {"RFFT2D", Real<2, RealFourier>},
    {"RFFT3D", Real<3, RealFourier>},
    {"IRFFT", Real<1, InverseRealFourier>},
    {"IRFFT2D", Real<2, InverseRealFourier>},
    {"IRFFT3D", Real<3, InverseRealFourier>},
    {"DecodeWav", Wav, "audio sample_rate"},
    {"AudioSpectrogram", AudioSpectrogram},
    {"Mfcc", Cepstrum},
};

}  // namespace

OpTable SignalOps() { return kOps; }

}  // namespace vivace::tensorflow
