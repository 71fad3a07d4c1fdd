#include "kernels/quantized/elementwise_loops.h"
#include "kernels/simd/bytes.h"

VIVACE_SIMD_BEGIN
namespace {

VIVACE_INLINE Vec LoadFloats(AllBytes, const float* x) { return Load(x); }
VIVACE_INLINE Vec LoadFloats(FirstBytes lanes, const float* x) {
  return FirstLanes(lanes.count()).Load(x);
}

void Quantize(const float* x, int64_t count, float scale, ByteCoding coding, uint8_t* y) {
  // Adding this rounds to a whole number, before an odd zero point can move a tie.
  constexpr float kRounder = 3 << 22;
  const float back = kRounder - static_cast<float>(coding.unsigned_zero());
  EncodeEach(count, Encoder(ByteRange::Full(coding.is_signed)), y,
             [&](int64_t i, auto lanes) VIVACE_LAMBDA {
               const Vec steps = LoadFloats(lanes, x + i) / scale;
               return (steps == steps ? steps : Vec{}) + kRounder - back;
             });
}

void Dequantize(const uint8_t* x, int64_t count, float scale, ByteCoding coding, float* y) {
  const Decoder decode(coding);
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) Store(decode(AllBytes().Load(x + i)) * scale, y + i);
  if (i == count) return;
  FirstLanes(count - i).Store(decode(FirstBytes(count - i).Load(x + i)) * scale, y + i);
}

void LookUp(const uint8_t* x, int64_t count, const uint8_t* table, uint8_t* y) {
  int64_t i = 0;
  // A shuffle reads a sixteenth of the table, so this pays only on wide vectors.
  if constexpr (kLanes >= 8) {
    for (; i + 4 * kLanes <= count; i += 4 * kLanes) {
      const auto indices = LoadAs<Bytes>(x + i);
      // The lower half of the table answers where the top bit is clear, and the upper half where it
      // is set. The other three high bits then choose among eight answers.
      const auto low = As<Bits>(indices & 0x8f);
      Bytes answers[8];
      VIVACE_UNROLL for (int part = 0; part < 8; ++part) {
        answers[part] =
            As<Bytes>(ShuffleBytes(RepeatBlock(table + 16 * part), low) |
                      ShuffleBytes(RepeatBlock(table + 16 * part + 128), low ^ 0x80808080));
      }
      VIVACE_UNROLL for (int bit = 1, half = 4; half > 0; ++bit, half /= 2) {
        const auto set = As<VectorOf<int8_t, 4 * kLanes>::Type>(As<Bits>(indices) << bit) < 0;
        VIVACE_UNROLL for (int part = 0; part < half; ++part) {
          answers[part] = set ? answers[part + half] : answers[part];
        }
      }
      StoreAs(answers[0], y + i);
    }
  }
  for (; i < count; ++i) y[i] = table[x[i]];
}

template <bool kProduct>
void CombineRows(const ByteArithmetic op, ByteMatrix a, ByteMatrix b, int64_t rows, int64_t columns,
                 uint8_t* y) {
  const Decoder decode_a(op.a);
  const Decoder decode_b(op.b);
  const Encoder encode(op.range);
  const Vec a_scale = Splat(op.a_scale);
  const Vec offset = Splat(op.offset + static_cast<float>(op.range.flip()));
  for (int64_t row = 0; row < rows; ++row, a.data += a.row_stride, b.data += b.row_stride) {
    const Quarter a_first = QuarterOf(*a.data + Bytes{});
    const Quarter b_first = QuarterOf(*b.data + Bytes{});
    EncodeEach(columns, encode, y + row * columns, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
      const Vec left = decode_a(a.column_stride != 0 ? lanes.Load(a.data + i) : a_first);
      const Vec right = decode_b(b.column_stride != 0 ? lanes.Load(b.data + i) : b_first);
      return kProduct ? MulAdd(left * right, a_scale, offset)
                      : MulAdd(left, a_scale, MulAdd(right, Splat(op.b_scale), offset));
    });
  }
}

void Combine(const ByteArithmetic& op, ByteMatrix a, ByteMatrix b, int64_t rows, int64_t columns,
             uint8_t* y) {
  (op.product ? CombineRows<true> : CombineRows<false>)(op, a, b, rows, columns, y);
}

void Blend(const float* a, float a_weight, const float* b, float b_weight, float offset,
           int64_t count, ByteRange range, uint8_t* y) {
  const Vec start = Splat(offset + static_cast<float>(range.flip()));
  EncodeEach(count, Encoder(range), y, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
    return MulAdd(LoadFloats(lanes, a + i), Splat(a_weight),
                  MulAdd(LoadFloats(lanes, b + i), Splat(b_weight), start));
  });
}

void SumWindows(const ByteWindows& given, ByteCoding coding, float scale, float offset,
                ByteRange range) {
  const ByteWindows windows = given;
  const Encoder encode(range);
  const Bits flip = uint32_t{coding.flip()} + Bits{};
  const auto start =
      static_cast<uint32_t>(-windows.rows * windows.columns * coding.unsigned_zero());
  offset += static_cast<float>(range.flip());
  for (int64_t i = 0; i < windows.count; ++i) {
    const auto sum_channels = [&](int64_t channel, auto lanes) VIVACE_LAMBDA {
      Bits sum = start + Bits{};
      for (int64_t row = 0; row < windows.rows; ++row) {
        const uint8_t* x = windows.x + i * windows.step + row * windows.row_stride + channel;
        for (int64_t column = 0; column < windows.columns; ++column, x += windows.channels) {
          sum += Spreader::Widen(lanes.Load(x)) ^ flip;
        }
      }
      return MulAdd(ToFloats(sum), Splat(scale), Splat(offset));
    };
    EncodeEach(windows.channels, encode, windows.y + i * windows.channels, sum_channels);
  }
}

// There are at least kCount channels. The last vector of them may overlap the one before.
template <int kCount>
void MaxWindowsBy(const ByteWindows windows, uint8_t flip) {
  using Channels = typename VectorOf<uint8_t, kCount>::Type;
  for (int64_t i = 0; i < windows.count; ++i) {
    for (int64_t first = 0; first < windows.channels; first += kCount) {
      const int64_t channel = std::min(first, windows.channels - kCount);
      Channels most = {};
      for (int64_t row = 0; row < windows.rows; ++row) {
        const uint8_t* x = windows.x + i * windows.step + row * windows.row_stride + channel;
        for (int64_t column = 0; column < windows.columns; ++column, x += windows.channels) {
          const Channels next = LoadAs<Channels>(x) ^ flip;
          most = next > most ? next : most;
        }
      }
      StoreAs(most ^ flip, windows.y + i * windows.channels + channel);
    }
  }
}

void MaxWindows(const ByteWindows& windows, ByteCoding coding) {
  if (windows.channels >= 4 * kLanes) return MaxWindowsBy<4 * kLanes>(windows, coding.flip());
  if (windows.channels >= 16) return MaxWindowsBy<16>(windows, coding.flip());
  if (windows.channels >= 8) return MaxWindowsBy<8>(windows, coding.flip());
  MaxWindowsBy<1>(windows, coding.flip());
}

// A lane holds a byte above its place counted backwards, so one maximum finds both.
void ArgMax(const uint8_t* x, int64_t rows, int64_t columns, ByteCoding coding, int64_t* y) {
  constexpr uint32_t kPlaces = (1 << 23) - 1;
  const uint32_t marks = uint32_t{coding.flip()} << 23 | kPlaces;
  for (int64_t row = 0; row < rows; ++row, x += columns) {
    uint32_t best = 0;
    if (columns < kLanes) {
      for (uint32_t i = 0; i < columns; ++i) best = std::max(best, (x[i] << 23 | i) ^ marks);
    } else {
      Ints most = {};
      for (int64_t first = 0; first < columns; first += kLanes) {
        const auto i = static_cast<uint32_t>(std::min(first, columns - kLanes));
        const auto next =
            As<Ints>((Spreader::Widen(AllBytes().Load(x + i)) << 23 | (LaneNumbers() + i)) ^ marks);
        most = next > most ? next : most;
      }
      best = MaxOfLanes(most);
    }
    y[row] = ~best & kPlaces;
  }
}

constexpr ByteElementwiseLoops kLoops = {Quantize, Dequantize, LookUp,     Combine,
                                         Blend,    SumWindows, MaxWindows, ArgMax};

}  // namespace
VIVACE_SIMD_END

VIVACE_EXPORT_LOOPS(ByteElementwiseLoops)
