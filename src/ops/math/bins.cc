#include "ops/math/bins.h"

#include <algorithm>
#include <utility>

#include "ops/math/arithmetic.h"
#include "ops/text/common.h"

namespace vivace {
namespace {

struct BucketizeOp : ElementwiseOp {
  static constexpr OpTraits kTraits = {.name = "Bucketize"};
  std::vector<float> boundaries;

  std::string Attributes() const {
    std::string text;
    for (const float boundary : boundaries) text += fmt::format("{} ", boundary);
    return text;
  }
  void Evaluate(Frame& frame) const {
    auto* out = frame.out<int32_t>();
    VisitNumber(frame.input(0).dtype(), [&]<typename T>(T) {
      // As in TensorFlow, an integer is rounded to float to be compared.
      for (const std::common_type_t<T, float> x : frame.input(0).values<const T>()) {
        *out++ = std::upper_bound(boundaries.begin(), boundaries.end(), x) - boundaries.begin();
      }
    });
  }
};

struct BincountOp {
  enum { kIds, kRowSplits, kSize, kWeights };
  static constexpr OpTraits kTraits = {.name = "Bincount", .shape_inputs = 1 << kSize};
  DType dtype;
  bool binary;

  std::string Attributes() const { return fmt::format("{}{}", dtype, binary ? ", binary" : ""); }
  static void Infer(Inference& shapes) {
    const Dims ids = shapes.dims(kIds);
    if (ids.size() > 2) Fail<InputError>("ids of shape {} have too many axes to count", ids);
    if (shapes.has_input(kWeights) && Differ(Product(shapes.dims(kWeights)), 0)) {
      shapes.Expect(kWeights, ids, "the weights");
    }
    shapes.Expect(kSize, {}, "the number of bins");
    Dims result = shapes.contents(kSize);
    if (shapes.has_input(kRowSplits)) {
      result.Insert(0, RowSplitsLength(shapes, kIds) - 1);
    } else if (ids.size() == 2) {
      result.Insert(0, ids[0]);
    }
    shapes.Set(0, result);
  }
  static bool KeepsRowsApart(const Node& node) {
    return node.input(kIds).rank() == 2 && CarriesBatch(node, kIds);
  }

  void Evaluate(Frame& frame) const {
    const TensorView& ids = frame.input(kIds);
    const TensorView& output = frame.output();
    const int64_t rows = output.rank() == 2 ? output.dim(0) : 1;
    const int64_t size = output.dim(-1);
    const auto* splits =
        frame.has_input(kRowSplits) ? CheckedRowSplits(frame, kIds).data() : nullptr;
    const bool weighted = frame.has_input(kWeights) && frame.input(kWeights).size() > 0;
    VisitNumber(dtype, [&]<typename T>(T) {
      const T* weights = weighted ? frame.in<T>(kWeights) : nullptr;
      T* bins = output.data<T>();
      std::fill_n(bins, output.size(), T{0});
      for (int64_t row = 0, at = 0; row < rows; ++row, bins += size) {
        const int64_t end = splits != nullptr ? splits[row + 1] : at + ids.size() / rows;
        for (; at < end; ++at) {
          const int64_t id = IndexAt(ids, at);
          if (id < 0) Fail<InputError>("the id {} is negative, so it cannot be counted", id);
          if (id >= size) continue;
          bins[id] = binary ? 1 : arithmetic::Add<T>(bins[id], weighted ? weights[at] : 1);
        }
      }
    });
  }
};

}  // namespace

Value Bucketize(Value x, std::vector<float> boundaries) {
  if (!std::is_sorted(boundaries.begin(), boundaries.end())) {
    Fail<InputError>("the boundaries of its buckets are not in order");
  }
  return Emit(BucketizeOp{{}, std::move(boundaries)}, {Widened(x)}, DType::kInt32);
}

Value Bincount(Value ids, Value size, const BincountOptions& options) {
  return Bincount(RaggedRows{ids}, size, options);
}

Value Bincount(const RaggedRows& ids, Value size, const BincountOptions& options) {
  RequireDType(options.weights, options.dtype, "a weight");
  const DType wide = Widened(Scalar(0, options.dtype)).dtype();
  const Values inputs = {AsIndex(ids.values), ids.row_splits ? AsInt64(ids.row_splits) : Value(),
                         AsIndex(size), Widened(options.weights)};
  return Cast(Emit(BincountOp{wide, options.binary}, inputs, wide), options.dtype);
}

}  // namespace vivace
