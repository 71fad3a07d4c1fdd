#include "kernels/recurrent/recurrent.h"

#include <fmt/core.h>

#include "kernels/harness.h"

namespace vivace {
namespace {

using Cell = RecurrentKernel::Cell;
using Options = RecurrentKernel::Options;
using Weights = RecurrentKernel::Weights;

constexpr Cell kCells[] = {Cell::kSimple, Cell::kLstm, Cell::kGru, Cell::kGruResetBefore};

int64_t Columns(const Options& o) {
  return o.units * (o.cell == Cell::kSimple ? 1 : o.cell == Cell::kLstm ? 4 : 3);
}

Doubles Affine(const Doubles& x, const float* matrix, const float* bias, int64_t columns) {
  Doubles y(columns);
  double* sums = y.data();
  if (bias) std::copy_n(bias, columns, sums);
  for (const double value : x) {
    for (int64_t n = 0; n < columns; ++n) sums[n] += value * *matrix++;
  }
  return y;
}

// One step of one row, as Keras's cells define it.
void Step(const Options& o, const Weights& w, const float* input, Doubles& h, Doubles& c) {
  const int64_t n = o.units;
  const Activation& gate = o.recurrent_activation;
  const Doubles x = Affine(Doubles(input, input + o.features), w.kernel, w.bias, Columns(o));
  const Doubles r = Affine(h, w.recurrent_kernel, w.recurrent_bias, Columns(o));
  const auto sum = [&](int which, int64_t i) { return x[which * n + i] + r[which * n + i]; };
  Doubles reset = h;
  if (o.cell == Cell::kGruResetBefore) {
    for (int64_t i = 0; i < n; ++i) reset[i] *= gate(sum(1, i));
    reset = Affine(reset, w.recurrent_kernel, nullptr, Columns(o));
  }
  for (int64_t i = 0; i < n; ++i) {
    if (o.cell == Cell::kSimple) {
      h[i] = o.activation(sum(0, i));
    } else if (o.cell == Cell::kLstm) {
      c[i] = gate(sum(1, i)) * c[i] + gate(sum(0, i)) * o.activation(sum(2, i));
      if (o.cell_clip > 0) c[i] = std::clamp<double>(c[i], -o.cell_clip, o.cell_clip);
      h[i] = gate(sum(3, i)) * o.activation(c[i]);
    } else {
      const double past = o.cell == Cell::kGru ? gate(sum(1, i)) * r[2 * n + i] : reset[2 * n + i];
      h[i] = gate(sum(0, i)) * h[i] + (1 - gate(sum(0, i))) * o.activation(x[2 * n + i] + past);
    }
  }
}

struct Expected {
  Doubles sequence, h, c;
};

Expected Reference(const Options& o, const Weights& w, const RecurrentKernel::Call& call,
                   const RecurrentKernel::Buffers& buffers) {
  const int64_t n = o.units;
  Expected all = {Doubles(call.batch * call.steps * n)};
  for (int64_t row = 0; row < call.batch; ++row) {
    Doubles h(n), c(n), output(n);
    if (buffers.initial_h) std::copy_n(buffers.initial_h + row * n, n, h.begin());
    if (buffers.initial_c) std::copy_n(buffers.initial_c + row * n, n, c.begin());
    for (int64_t step = 0; step < call.steps; ++step) {
      const int64_t at = row * call.steps + (w.reverse ? call.steps - 1 - step : step);
      if (call.mask == nullptr || call.mask[at]) {
        Step(o, w, call.input + (call.ids ? call.ids[at] : at) * o.features, h, c);
        output = h;
      } else if (o.zero_masked_output) {
        output.assign(n, 0);
      }
      std::copy(output.begin(), output.end(), all.sequence.begin() + at * n);
    }
    all.h.insert(all.h.end(), h.begin(), h.end());
    all.c.insert(all.c.end(), c.begin(), c.end());
  }
  return all;
}

struct Case {
  Options options;
  int64_t batch = 1;
  int64_t steps = 5;
  std::vector<bool> reverse = {false, true};
  bool ids = false;
  bool mask = false;
  bool initial_state = false;
  bool bias = true;
  bool sequence = true;
  float last_input = 1;
};

class RecurrentTest : public KernelTest {
 protected:
  void Check(const Case& c) {
    const Options& o = c.options;
    SCOPED_TRACE(fmt::format("cell {}, {} units, batch {}, {} steps", static_cast<int>(o.cell),
                             o.units, c.batch, c.steps));
    constexpr int kTableRows = 11;
    const Floats input = Random((c.ids ? kTableRows : c.batch * c.steps) * o.features, 2);
    if (input.size() > 0) input[input.size() - 1] = c.last_input;
    const Guarded<int32_t> ids(c.batch * c.steps);
    const Guarded<bool> mask(c.batch * c.steps);
    for (int32_t& id : ids) id = RandomBelow(kTableRows);
    for (bool& kept : mask) kept = RandomBelow(2);
    RecurrentKernel::Call call = {c.batch, c.steps, input.data(), c.ids ? ids.data() : nullptr,
                                  c.mask ? mask.data() : nullptr};
    std::vector<Weights> weights;
    std::vector<Expected> expected;
    for (const bool reverse : c.reverse) {
      RecurrentKernel::Buffers& buffers = call.directions[weights.size()];
      buffers.initial_h = Kept(c.initial_state, c.batch * o.units);
      buffers.initial_c = Kept(c.initial_state && o.cell == Cell::kLstm, c.batch * o.units);
      weights.push_back({Kept(true, o.features * Columns(o), 1 / std::sqrt(o.features)),
                         Kept(true, o.units * Columns(o), 1 / std::sqrt(o.units)),
                         Kept(c.bias, Columns(o)), Kept(c.bias && o.cell == Cell::kGru, Columns(o)),
                         reverse});
      expected.push_back(Reference(o, weights.back(), call, buffers));
    }

    const RecurrentKernel kernel(o, weights, isa());
    const std::vector<Floats> outputs = Outputs(c, kernel, call, 1);
    for (size_t d = 0; d < weights.size(); ++d) {
      EXPECT_TRUE(!c.sequence || Near(outputs[3 * d], expected[d].sequence, 5e-6));
      EXPECT_TRUE(Near(outputs[3 * d + 1], expected[d].h, 5e-6));
      EXPECT_TRUE(o.cell != Cell::kLstm || Near(outputs[3 * d + 2], expected[d].c, 5e-6));
    }
    const std::vector<Floats> threaded = Outputs(c, kernel, call, 3);
    EXPECT_TRUE(std::equal(outputs.begin(), outputs.end(), threaded.begin(), SameBits));
    kept_.clear();
  }

 private:
  const float* Kept(bool wanted, int64_t size, double scale = 1) {
    return wanted ? kept_.emplace_back(Random(size, scale)).data() : nullptr;
  }

  // The sequence, h and c of each direction.
  static std::vector<Floats> Outputs(const Case& c, const RecurrentKernel& kernel,
                                     RecurrentKernel::Call call, int threads) {
    std::vector<Floats> outputs;
    const auto add = [&](bool wanted, int64_t steps) {
      float* data = outputs.emplace_back(c.batch * steps * c.options.units).data();
      return wanted ? data : nullptr;
    };
    for (size_t d = 0; d < c.reverse.size(); ++d) {
      call.directions[d].sequence = add(c.sequence, c.steps);
      call.directions[d].final_h = add(true, 1);
      call.directions[d].final_c = add(c.options.cell == Cell::kLstm, 1);
    }
    const Guarded<std::byte> scratch(kernel.ScratchBytes(c.batch, c.steps, threads));
    kernel.Run(call, scratch.data(), threads);
    return outputs;
  }

  std::vector<Floats> kept_;
};
ON_EVERY_ISA(RecurrentTest);

TEST_P(RecurrentTest, MatchesAPlainLoopAtAwkwardSizes) {
  const std::vector<bool> directions[] = {{false}, {true}, {false, true}, {false, false}};
  for (Cell cell : kCells) {
    for (int units : {1, 3, 8, 12, 16, 17, 32, 37}) {
      for (int batch : {1, 1, 2, 7, 29}) {
        Case c = {{cell, 1 + RandomBelow(20), units}, batch, batch == 1 ? 53 : 4};
        c.reverse = directions[RandomBelow(4)];
        for (bool* flag : {&c.ids, &c.mask, &c.initial_state, &c.bias, &c.sequence,
                           &c.options.zero_masked_output}) {
          *flag = RandomBelow(2);
        }
        Check(c);
      }
    }
  }
}

TEST_P(RecurrentTest, LargeBatchesOfNarrowLayersMatchAPlainLoop) {
  for (Cell cell : kCells) {
    for (int units : {1, 5, 16}) {
      for (int batch : {7, 31, 32, 70}) {
        Check({.options = {cell, 1 + RandomBelow(11), units},
               .batch = batch,
               .steps = 1 + RandomBelow(4),
               .ids = RandomBelow(2) == 0,
               .initial_state = RandomBelow(2) == 0,
               .bias = RandomBelow(2) == 0,
               .sequence = RandomBelow(2) == 0});
      }
    }
  }
}

TEST_P(RecurrentTest, SingleRowsOfWideLayersMatchAPlainLoop) {
  for (Cell cell : {Cell::kLstm, Cell::kGru}) {
    for (int units : {47, 57, 64}) {
      for (int steps : {1, 2, 5}) {
        Check({.options = {cell, 3, units},
               .steps = steps,
               .mask = steps == 5,
               .initial_state = true});
      }
    }
  }
}

TEST_P(RecurrentTest, WideLayersAndLongCallsMatchOnAnyNumberOfThreads) {
  for (Cell cell : kCells) {
    Check({.options = {cell, 70, 131}, .steps = 51});
    Check({.options = {cell, 9, 101}, .batch = 27, .steps = 3, .mask = true});
  }
  Check({.options = {Cell::kLstm, 5, 12}, .batch = 1, .steps = 1100, .ids = true, .mask = true});
  Check({.options = {Cell::kLstm, 5, 12}, .batch = 101, .steps = 11, .ids = true});
}

TEST_P(RecurrentTest, TakesAnyActivationsAndACellClip) {
  const Activation pairs[][2] = {{{Activation::kTanh}, Activation::HardSigmoid(0.2)},
                                 {{Activation::kTanh}, {Activation::kSigmoid}},
                                 {{Activation::kRelu}, {Activation::kSigmoid}},
                                 {{Activation::kSoftsign}, Activation::Clamp(0.1, 0.9)}};
  for (Cell cell : kCells) {
    for (const auto& pair : pairs) {
      for (int batch : {1, 5, 32}) {
        Check({.options = {cell, 6, 13, pair[0], pair[1], 0.3f}, .batch = batch});
      }
    }
  }
}

TEST_P(RecurrentTest, EmptyCallsReturnTheInitialState) {
  Check({.options = {Cell::kLstm, 3, 5}, .batch = 0});
  for (int batch : {1, 9, 32}) {
    Check({.options = {Cell::kLstm, 3, 5}, .batch = batch, .steps = 0, .initial_state = true});
  }
}

TEST_P(RecurrentTest, NanAndInfinityStayInTheirRowAndAfterTheirStep) {
  for (Cell cell : kCells) {
    for (float special : {kNan, kInf}) {
      for (int batch : {1, 5, 31})
        Check({.options = {cell, 4, 5}, .batch = batch, .last_input = special});
    }
  }
}

TEST_P(RecurrentTest, SaturatedGatesHoldTheCellExactly) {
  constexpr int kSteps = 100'000;
  const float zeros[4] = {};
  const float shut_input_and_open_forget[4] = {-30, 30, 1, 0};
  const Weights weights[] = {{zeros, zeros, shut_input_and_open_forget}};
  const RecurrentKernel kernel({Cell::kLstm, 1, 1}, weights, isa());
  const std::vector<float> input(kSteps);
  const Guarded<std::byte> scratch(kernel.ScratchBytes(1, kSteps, 1));
  float c = 0.3f;
  RecurrentKernel::Call call = {1, kSteps, input.data()};
  call.directions[0] = {.initial_c = &c, .final_c = &c};
  kernel.Run(call, scratch.data(), 1);
  EXPECT_EQ(c, 0.3f);
}

TEST_P(RecurrentTest, ScratchIsBounded) {
  const Floats values = Random(4 * 8 * 8);
  const Weights weights[] = {{values.data(), values.data()}};
  const RecurrentKernel kernel({Cell::kLstm, 8, 8}, weights, isa());
  EXPECT_LT(kernel.ScratchBytes(1'000'000, 100'000, 2), 100'000u);
}

}  // namespace
}  // namespace vivace
