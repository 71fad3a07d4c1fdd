// The public C++ API, on the demo's model: an embedding, a masked BiLSTM, a mean and a softmax.

#include "vivace/model.h"

#include <atomic>
#include <cstdlib>
#include <thread>

#include "base/convert.h"
#include "base/memory.h"
#include "support/errors.h"
#include "support/graphs.h"

namespace {

std::atomic<int64_t> allocations = 0;

void* Allocate(size_t size, size_t alignment) {
  ++allocations;
  void* block = nullptr;
  if (posix_memalign(&block, alignment, size) != 0) throw std::bad_alloc();
  return block;
}

}  // namespace

void* operator new(size_t size) { return Allocate(size, alignof(std::max_align_t)); }
void* operator new(size_t size, std::align_val_t alignment) {
  return Allocate(size, static_cast<size_t>(alignment));
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t /*size*/) noexcept { std::free(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept { std::free(block); }

namespace vivace {
namespace {

Model LoadDemo(int threads = 0) {
  return Model::Load("../examples/language/language.h5", {.threads = threads});
}

Tensor Text(int64_t rows, int64_t length, int seed = 0) {
  const Tensor letters = Random({rows, length}, seed);
  for (float& letter : letters.values<float>()) letter = 110 + 12 * letter;
  return Converted(letters, DType::kInt32);
}

std::vector<double> Answer(const Model& model, const Tensor& x) {
  return ToDoubles(model.Run({x})[0]);
}

TEST(Session, AWarmCallAllocatesNothing) {
  if (kExactMemory) GTEST_SKIP() << "each piece of scratch memory is an allocation in this build";
  Session session = LoadDemo().NewSession();
  const Tensor inputs[] = {Text(1, 30), Text(64, 50), Converted(Text(2, 9), DType::kFloat64)};
  const auto call_each = [&] {
    for (const TensorView& x : inputs) session.Run({x});
  };
  const int64_t cold = allocations;
  call_each();
  call_each();
  const int64_t warm = allocations;
  for (int i = 0; i < 10; ++i) call_each();
  EXPECT_EQ(allocations, warm);
  EXPECT_GT(warm, cold);
}

TEST(Model, EightThreadsGetTheAnswersThatOneGets) {
  const Model alone = LoadDemo(1);
  std::vector<Tensor> inputs;
  std::vector<std::vector<double>> expected;
  for (int i = 0; i < 12; ++i) {
    inputs.push_back(Text(1 + i * i / 2, 5 + 3 * i, i));
    expected.push_back(Answer(alone, inputs.back()));
  }
  const Model shared = LoadDemo();
  std::vector<std::jthread> threads;
  for (size_t t = 0; t < 8; ++t) {
    threads.emplace_back([&, t] {
      for (size_t i = t; i < t + 60; ++i)
        EXPECT_EQ(Answer(shared, inputs[i % 12]), expected[i % 12]);
    });
  }
}

TEST(Model, ACallSeesOldWeightsOrNewNeverAMixture) {
  const Model model = LoadDemo();
  const Tensor x = Text(1, 20);
  const std::vector<Tensor> old_weights = model.GetWeights();
  std::vector<Tensor> new_weights;
  for (const Tensor& weight : old_weights) new_weights.push_back(Random(weight.shape()));
  const std::vector<Tensor> sets[] = {old_weights, new_weights};
  const std::vector<double> old_answer = Answer(model, x);
  model.SetWeights(sets[1]);
  const std::vector<double> new_answer = Answer(model, x);
  ASSERT_NE(old_answer, new_answer);

  const std::jthread trainer([&](const std::stop_token& stop) {
    for (int i = 0; !stop.stop_requested(); ++i) model.SetWeights(sets[i % 2]);
  });
  for (int i = 0; i < 2000; ++i)
    ASSERT_THAT(Answer(model, x), testing::AnyOf(old_answer, new_answer));
}

TEST(Model, SurvivesSerializing) {
  const Model model = LoadDemo();
  std::string bytes = model.Serialize();
  EXPECT_EQ(Answer(Model::LoadBytes(bytes), Text(2, 20)), Answer(model, Text(2, 20)));
  bytes[bytes.size() / 2] ^= 1;
  EXPECT_FAILS(FormatError, "checksum", Model::LoadBytes(bytes));
}

TEST(Model, StillWorksAfterABadCall) {
  const Model model = LoadDemo();
  const std::vector<double> expected = Answer(model, Text(1, 3));
  EXPECT_FAILS(InputError, "index 300 is out of range",
               Answer(model, Tensor::Of({1, 3}, {1, 300, 2})));
  EXPECT_FAILS(InputError, "input \"text\" has shape (3,)",
               Answer(model, Tensor::Of({3}, {1, 2, 3})));
  EXPECT_FAILS(InputError, "0 inputs were given", model.Run({}));
  EXPECT_FAILS(InputError, "no signature \"other\"", model.FindSignature("other"));
  EXPECT_EQ(Answer(model, Text(1, 3)), expected);
}

}  // namespace
}  // namespace vivace
