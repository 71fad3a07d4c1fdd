#include "ops/math/fourier.h"

#include <algorithm>
#include <bit>
#include <complex>
#include <numbers>

#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/array/slice.h"
#include "ops/common.h"
#include "ops/math/binary.h"
#include "vivace/watch.h"

namespace vivace {
namespace {

using Term = std::complex<double>;

// Without the care for infinities that makes operator* a library call.
Term Times(Term a, Term b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

int64_t SmallestFactor(int64_t n) {
  for (int64_t factor = 2; factor * factor <= n; ++factor) {
    if (n % factor == 0) return factor;
  }
  return n;
}

// One pass of Stockham's algorithm: `stride` interleaved transforms, each of `radix` times `rest`
// terms, become `radix` times as many transforms of `rest` terms.
void Pass(const Term* from, const Term* roots, int64_t radix, int64_t rest, int64_t stride,
          Term* to) {
  const int64_t span = rest * stride;
  for (int64_t p = 0; p < rest; ++p) {
    for (int64_t q = 0; q < stride; ++q) {
      const Term* in = from + p * stride + q;
      Term* out = to + p * radix * stride + q;
      if (radix == 2) {
        out[0] = in[0] + in[span];
        out[stride] = Times(in[0] - in[span], roots[p * stride]);
        continue;
      }
      for (int64_t k = 0; k < radix; ++k) {
        Watch::Check();
        Term sum = 0;
        for (int64_t j = 0; j < radix; ++j) sum += Times(in[j * span], roots[j * k % radix * span]);
        out[k * stride] = Times(sum, roots[p * k * stride]);
      }
    }
  }
}

// Transforms `terms`, with the help of `spare`, and returns whichever of the two holds the result.
Term* Transform(Term* terms, Term* spare, const Term* roots, int64_t length) {
  for (int64_t rest = length; rest > 1; std::swap(terms, spare)) {
    const int64_t radix = SmallestFactor(rest);
    Pass(terms, roots, radix, rest / radix, length / rest, spare);
    rest /= radix;
  }
  return terms;
}

// Transforms of one length, in scratch memory. A pass costs as much as its radix for each term, so
// a length with a large prime factor is turned into a convolution, whose length is a power of two:
// Bluestein's algorithm.
class Plan {
 public:
  Plan(int64_t length, bool inverse, Frame& frame) : length_(length), size_(SizeFor(length)) {
    roots_ = frame.Scratch<Term>(size_ == length ? 3 * size_ : 5 * size_);
    const double turn = (inverse ? 2 : -2) * std::numbers::pi;
    const auto root = [&](int64_t i, int64_t count) {
      return std::polar(1.0, turn * static_cast<double>(i) / static_cast<double>(count));
    };
    for (int64_t i = 0; i < size_; ++i) roots_[i] = root(i, size_);
    if (size_ == length) return;
    std::fill_n(terms(), size_, 0);
    for (int64_t i = 0, square = 0; i < length; square = (square + 2 * i++ + 1) % (2 * length)) {
      chirp()[i] = root(square, 2 * length);
      terms()[i] = terms()[(size_ - i) % size_] =
          std::conj(chirp()[i]) / static_cast<double>(size_);
    }
    std::copy_n(Transform(terms(), spare(), roots_, size_), size_, filter());
  }

  Term* terms() const { return roots_ + size_; }

  // Transforms the terms, and returns where the result is.
  const Term* Run() const {
    if (size_ == length_) return Transform(terms(), spare(), roots_, size_);
    for (int64_t i = 0; i < size_; ++i)
      terms()[i] = i < length_ ? Times(terms()[i], chirp()[i]) : 0;
    const Term* spectrum = Transform(terms(), spare(), roots_, size_);
    // The transform of the conjugates is the conjugate of the opposite transform.
    for (int64_t i = 0; i < size_; ++i) terms()[i] = std::conj(Times(spectrum[i], filter()[i]));
    Term* result = Transform(terms(), spare(), roots_, size_);
    for (int64_t i = 0; i < length_; ++i) result[i] = Times(std::conj(result[i]), chirp()[i]);
    return result;
  }

 private:
  static int64_t SizeFor(int64_t length) {
    constexpr int64_t kLargestRadix = 31;
    int64_t largest = length;
    while (SmallestFactor(largest) < largest) largest /= SmallestFactor(largest);
    if (largest <= kLargestRadix) return length;
    return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(2 * length - 1)));
  }

  Term* spare() const { return roots_ + 2 * size_; }
  Term* chirp() const { return roots_ + 3 * size_; }
  Term* filter() const { return roots_ + 4 * size_; }

  int64_t length_;
  int64_t size_;
  Term* roots_;
};

// Along the last axis, which is cut or filled with zeros to the length in input 1.
struct FourierOp {
  static constexpr OpTraits kTraits = {.name = "Fourier", .shape_inputs = 0b10};
  bool inverse;
  bool real;  // The signal is real, and the spectrum is given by its first half.

  std::string Attributes() const { return fmt::format("inverse={}, real={}", inverse, real); }
  static bool KeepsRowsApart(const Node& node) { return WorksWithinRows(node, -1); }

  void Infer(Inference& shapes) const {
    Dims dims = shapes.dims(0);
    const Dim length = shapes.contents(1)[0];
    if (length.known() && length.value() < 0) Fail<InputError>("the length is {}", length);
    dims[ResolveAxis(-1, dims.size())] = real && !inverse && length != 0 ? length / 2 + 1 : length;
    shapes.Set(0, dims);
  }

  void Evaluate(Frame& frame) const {
    if (frame.output().size() == 0) return;
    const int64_t length = IndexAt(frame.input(1), 0);
    const int64_t width = frame.output().dim(-1);
    const Plan plan(length, inverse, frame);
    const double scale = inverse ? 1 / static_cast<double>(length) : 1;
    for (int64_t row = 0; row < frame.output().size() / width; ++row) {
      Load(frame.input(0), row, length, plan.terms());
      const Term* result = plan.Run();
      for (int64_t i = 0; i < width; ++i) {
        const std::complex<float> term(result[i] * scale);
        if (real && inverse) {
          frame.out<float>()[row * width + i] = term.real();
        } else {
          frame.out<Complex64>()[row * width + i] = {term.real(), term.imag()};
        }
      }
    }
  }

  void Load(const TensorView& x, int64_t row, int64_t length, Term* terms) const {
    const int64_t count = std::min(x.dim(-1), real && inverse ? length / 2 + 1 : length);
    std::fill_n(terms, length, 0);
    if (real && !inverse) {
      std::copy_n(x.data<float>() + row * x.dim(-1), count, terms);
      return;
    }
    const Complex64* z = x.data<Complex64>() + row * x.dim(-1);
    for (int64_t i = 0; i < count; ++i) {
      terms[i] = {z[i].real, z[i].imag};
      if (real && i > 0) terms[length - i] = std::conj(terms[i]);
    }
  }
};

Value Along(int axis, FourierOp op, Value x, Value length) {
  RequireDType(x, op.real && !op.inverse ? DType::kFloat32 : DType::kComplex64, "the input");
  if (axis != -1) return MoveAxis(Along(-1, op, MoveAxis(x, axis, -1), length), -1, axis);
  return Emit(op, {x, AsIndex(length)},
              op.real && op.inverse ? DType::kFloat32 : DType::kComplex64);
}

// Transforms the axes before the last that `lengths` has entries for.
Value AlongOuterAxes(Value z, Value lengths, bool inverse) {
  for (int axis = -static_cast<int>(lengths.size(0)); axis < -1; ++axis) {
    z = Along(axis, {inverse, false}, z, At(lengths, 0, axis));
  }
  return z;
}

}  // namespace

Value Fourier(Value z, int axes, bool inverse) {
  for (int axis = -axes; axis < 0; ++axis) z = Along(axis, {inverse, false}, z, SizeOf(z, axis));
  return z;
}

Value RealFourier(Value x, Value lengths) {
  lengths = EnsureShape(lengths, {kAnySize});
  return AlongOuterAxes(Along(-1, {false, true}, x, At(lengths, 0, -1)), lengths, false);
}

Value InverseRealFourier(Value z, Value lengths) {
  lengths = EnsureShape(lengths, {kAnySize});
  return Along(-1, {true, true}, AlongOuterAxes(z, lengths, true), At(lengths, 0, -1));
}

}  // namespace vivace
