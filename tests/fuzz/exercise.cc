#include "fuzz/exercise.h"

#include <algorithm>
#include <numeric>

#include "base/convert.h"
#include "fuzz/seeds.h"
#include "fuzz/targets.h"

namespace vivace::fuzz {
namespace {

// Numbers below `size`, which are sound as indices too.
Tensor MadeUp(DType dtype, const Shape& shape, int64_t size) {
  Tensor tensor = Tensor::Uninitialized(dtype, shape);
  if (dtype == DType::kString) {
    constexpr std::string_view kTexts[] = {"The cat, the hat", "12", "", "caf\xc3\xa9 \xff"};
    for (int64_t i = 0; i < tensor.size(); ++i) tensor.data<std::string_view>()[i] = kTexts[i % 4];
    return tensor;
  }
  const Tensor numbers = Tensor::Uninitialized(DType::kInt32, shape);
  for (int64_t i = 0; i < tensor.size(); ++i)
    numbers.data<int32_t>()[i] = static_cast<int32_t>((i + 1) % size);
  Convert(numbers, tensor);
  return tensor;
}

}  // namespace

std::vector<Tensor> InputsFor(const Signature& signature, const Source& given, int64_t size) {
  std::vector<Tensor> inputs;
  for (const TensorSpec& spec : signature.inputs) {
    if (const int part = given.Find(std::string(kInputPart) + spec.name); part >= 0) {
      inputs.push_back(given.parts[part].value);
      continue;
    }
    Shape shape = spec.shape ? spec.shape->From(spec.ragged_rank) : Shape{kAnySize};
    std::replace(shape.begin(), shape.end(), kAnySize, size);
    if (ElementCount(shape) > 1 << 16) throw InputError("too large to be worth the time");
    inputs.push_back(MadeUp(spec.dtype, shape, size + 1));
    std::vector<int64_t> splits(size + 1);
    std::iota(splits.begin(), splits.end(), 0);
    inputs.insert(inputs.end(), spec.ragged_rank, Tensor::Of<int64_t>({size + 1}, splits));
  }
  return inputs;
}

bool Exercise(const Model& model, const Source& given) {
  constexpr int kMostSignatures = 12;
  bool succeeded = false;
  for (int i = 0; i < std::min<int64_t>(std::ssize(model.signatures()), kMostSignatures); ++i) {
    for (const int64_t size : {3, 1, 0}) {
      succeeded |= Attempt([&] {
        const std::vector<Tensor> inputs = InputsFor(model.signatures()[i], given, size);
        const std::vector<TensorView> views(inputs.begin(), inputs.end());
        i == 0 && size == 3 ? model.Predict(views, {.batch_size = 2}) : model.Run(views, i);
      });
    }
  }
  return succeeded;
}

void LoadAndExercise(std::string_view bytes, const Source& given) {
  const bool optimize = std::hash<std::string_view>()(bytes) % 4 != 0;
  const Model model = Model::LoadBytes(bytes, {.threads = 1, .optimize = optimize});
  model.Summary();
  if (!Exercise(model, given)) throw InputError("no call succeeded");
}

}  // namespace vivace::fuzz
