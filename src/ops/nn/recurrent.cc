#include "ops/nn/recurrent.h"

#include <algorithm>

#include "ops/array/gather.h"
#include "ops/common.h"
#include "ops/math/unary.h"
#include "vivace/watch.h"

namespace vivace {
namespace {

// One direction of the reference loop, a row at a time, in double precision.
template <typename T>
class Sweep {
 public:
  Sweep(const RecurrentOp& op, Frame& frame, int direction)
      : op_(op),
        frame_(frame),
        direction_(direction),
        features_(frame.input(op.InputOf(direction, op.kKernel)).dim(0)),
        units_(frame.input(op.InputOf(direction, op.kRecurrentKernel)).dim(0)),
        width_(units_ * op.cell.gates()),
        h_(frame.Scratch<double>(3 * units_ + 2 * width_)) {}

  void Run(int64_t row) {
    Start(In(op_.kInitialH), row, h_);
    Start(In(op_.kInitialC), row, c_);
    const int64_t steps = frame_.input(op_.kX).dim(1);
    const bool* mask = frame_.in<bool>(op_.kMask);
    bool started = false;
    for (int64_t i = 0; i < steps; ++i) {
      Watch::Check();
      const int64_t at = row * steps + (op_.reverse[direction_] ? steps - 1 - i : i);
      const T* x = Features(at);
      const bool active = mask == nullptr || mask[at];
      if (active) Step(x);
      started = started || active;
      if (!op_.sequences) continue;
      T* out = Out(op_.kSequence) + at * units_;
      const bool shown = op_.masked_output == MaskedOutput::kZero ? active : started;
      for (int64_t u = 0; u < units_; ++u) out[u] = shown ? static_cast<T>(h_[u]) : 0;
    }
    std::copy_n(h_, units_, Out(op_.kH) + row * units_);
    if (op_.cell.kind == Cell::kLstm) std::copy_n(c_, units_, Out(op_.kC) + row * units_);
  }

 private:
  const T* In(int role) const { return frame_.in<T>(op_.InputOf(direction_, role)); }
  T* Out(int role) const { return frame_.out<T>(op_.OutputOf(direction_, role)); }

  void Start(const T* initial, int64_t row, double* state) const {
    for (int64_t u = 0; u < units_; ++u) state[u] = initial ? initial[row * units_ + u] : 0;
  }

  const T* Features(int64_t at) const {
    if (!frame_.has_input(op_.kTable)) return frame_.in<T>(op_.kX) + at * features_;
    const int64_t row = CheckedIndex(IndexAt(frame_.input(op_.kX), at),
                                     frame_.input(op_.kTable).dim(0), op_.out_of_range);
    return frame_.in<T>(op_.kTable) + row * features_;
  }

  template <typename V>
  void Project(const V* vector, int64_t length, const T* matrix, const T* bias, double* out) const {
    for (int64_t j = 0; j < width_; ++j) out[j] = bias ? bias[j] : 0;
    for (int64_t k = 0; k < length; ++k) {
      const double factor = vector[k];
      for (int64_t j = 0; j < width_; ++j) out[j] += factor * matrix[k * width_ + j];
    }
  }

  double Sum(int gate, int64_t u) const {
    return from_x_[gate * units_ + u] + from_h_[gate * units_ + u];
  }
  double Gate(int gate, int64_t u) const { return op_.cell.gate_activation(Sum(gate, u)); }

  void Step(const T* x) {
    const Cell& cell = op_.cell;
    Project(x, features_, In(op_.kKernel), In(op_.kBias), from_x_);
    Project(h_, units_, In(op_.kRecurrentKernel), In(op_.kRecurrentBias), from_h_);
    if (cell.kind == Cell::kGru || cell.kind == Cell::kGruResetAfter) return StepGru();
    for (int64_t u = 0; u < units_; ++u) {
      if (cell.kind == Cell::kSimple) {
        h_[u] = cell.activation(Sum(0, u));
        continue;
      }
      c_[u] = Gate(1, u) * c_[u] + Gate(0, u) * cell.activation(Sum(2, u));
      if (cell.clip > 0) c_[u] = Activation::Clamp(-cell.clip, cell.clip)(c_[u]);
      h_[u] = Gate(3, u) * cell.activation(c_[u]);
    }
  }

  void StepGru() {
    double* update = c_;
    for (int64_t u = 0; u < units_; ++u) {
      update[u] = Gate(0, u);
      reset_h_[u] = Gate(1, u) * h_[u];
      from_h_[2 * units_ + u] *= Gate(1, u);
    }
    if (op_.cell.kind == Cell::kGru) {
      Project(reset_h_, units_, In(op_.kRecurrentKernel), nullptr, from_h_);
    }
    for (int64_t u = 0; u < units_; ++u) {
      h_[u] = update[u] * h_[u] + (1 - update[u]) * op_.cell.activation(Sum(2, u));
    }
  }

  const RecurrentOp& op_;
  Frame& frame_;
  int direction_;
  int64_t features_;
  int64_t units_;
  int64_t width_;
  double* h_;
  double* c_ = h_ + units_;
  double* reset_h_ = c_ + units_;
  double* from_x_ = reset_h_ + units_;
  double* from_h_ = from_x_ + width_;
};

}  // namespace

std::string RecurrentOp::Attributes() const {
  constexpr const char* kKinds[] = {"lstm", "gru", "gru_reset_after", "simple"};
  std::string text = fmt::format("{}, {}, {}", kKinds[cell.kind], ToString(cell.activation),
                                 ToString(cell.gate_activation));
  if (cell.clip > 0) text += fmt::format(", clip={}", cell.clip);
  if (cell.exact_gates) text += ", exact_gates";
  if (out_of_range == OutOfRange::kCountFromEnd) text += ", from_end";
  for (const bool backward : reverse) text += backward ? ", backward" : ", forward";
  if (masked_output == MaskedOutput::kZero) text += ", zero_masked";
  return sequences ? text + ", sequences" : text;
}

void RecurrentOp::Infer(Inference& shapes) const {
  Dims x = shapes.Expect(kX, Dims::Filled(shapes.has_input(kTable) ? 2 : 3, Dim()), "the sequence");
  if (shapes.has_input(kTable)) x.push_back(shapes.Ranked(kTable, 2, "the table")[1]);
  shapes.Expect(kMask, {x[0], x[1]}, "the mask");
  const Dim units = shapes.Ranked(InputOf(0, kRecurrentKernel), 2, "the recurrent kernel")[0];
  const Dim width = units * cell.gates();
  for (int d = 0; d < directions(); ++d) {
    shapes.Expect(InputOf(d, kKernel), {x[2], width}, "the kernel");
    shapes.Expect(InputOf(d, kRecurrentKernel), {units, width}, "the recurrent kernel");
    shapes.Expect(InputOf(d, kBias), {width}, "the bias");
    shapes.Expect(InputOf(d, kRecurrentBias), {width}, "the recurrent bias");
    shapes.Expect(InputOf(d, kInitialH), {x[0], units}, "the initial state");
    shapes.Expect(InputOf(d, kInitialC), {x[0], units}, "the initial cell state");
    shapes.Set(OutputOf(d, kSequence), {x[0], sequences ? x[1] : 0, units});
    shapes.Set(OutputOf(d, kH), {x[0], units});
    shapes.Set(OutputOf(d, kC), {x[0], cell.kind == Cell::kLstm ? units : 0});
  }
}

void RecurrentOp::Evaluate(Frame& frame) const {
  VisitFloat(frame.output().dtype(), [&]<typename T>(T) {
    for (int direction = 0; direction < directions(); ++direction) {
      Sweep<T> sweep(*this, frame, direction);
      for (int64_t row = 0; row < frame.input(kX).dim(0); ++row) sweep.Run(row);
    }
  });
}

bool RecurrentOp::KeepsRowsApart(const Node& node) const {
  for (int d = 0; d < directions(); ++d) {
    for (int role = kKernel; role < kInitialH; ++role) {
      if (CarriesBatch(node, InputOf(d, role))) return false;
    }
  }
  return !CarriesBatch(node, kTable);
}

RecurrentResult Recurrent(const Cell& cell, Value x, const Direction& direction, Value mask,
                          MaskedOutput masked_output) {
  RequireDType(mask, DType::kBool, "the mask");
  if (!direction.kernel || !direction.recurrent_kernel ||
      (direction.recurrent_bias && cell.kind != Cell::kGruResetAfter) ||
      (direction.c && cell.kind != Cell::kLstm)) {
    Fail<InputError>("the weights or states given are not those of its cell");
  }
  Values inputs = {WidenedFloat(x), Value(), mask};
  for (const Value value : {direction.kernel, direction.recurrent_kernel, direction.bias,
                            direction.recurrent_bias, direction.h, direction.c}) {
    RequireSameDType(x, value);
    inputs.push_back(Widened(value));
  }
  const DType wide = inputs[0].dtype();
  const RecurrentOp op{cell, {direction.reverse}, mask ? masked_output : MaskedOutput::kPrevious};
  const Values outputs = EmitMany(op, inputs, {wide, wide, wide});
  return {Cast(outputs[0], x.dtype()), Cast(outputs[1], x.dtype()), Cast(outputs[2], x.dtype())};
}

}  // namespace vivace
