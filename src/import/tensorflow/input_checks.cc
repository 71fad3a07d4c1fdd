#include "import/tensorflow/input_checks.h"

#include <unordered_map>

#include "graph/infer.h"
#include "import/tensorflow/ops/families.h"
#include "ops/array/checks.h"
#include "ops/control/effects.h"

namespace vivace::tensorflow {
namespace {

// The inputs of a node. A check on shapes replaces the one that it guards, which should be data: a
// constant that went through one would no longer be packed. A check on values is an Assert.
class Checker {
 public:
  explicit Checker(const Call& call) : op(call), items_(call.items()) {}

  Value operator[](int i) const {
    op.item(i);  // Checks that there is one.
    return op.context().ValueOf(items_[i]);
  }
  Value Int64(int i) const { return Cast(AsIndex((*this)[i]), DType::kInt64); }
  Value size(int i, int axis) const { return SizeOf((*this)[i], axis); }

  void SameShape(int i, int j) {
    if ((*this)[i].is_constant() && std::holds_alternative<Value>(op.item(j))) std::swap(i, j);
    Set(i, WithSameShape((*this)[i], (*this)[j]));
  }
  void SameSize(int i, int axis, int j, int other_axis) {
    Set(i, WithSameSize((*this)[i], axis, (*this)[j], other_axis));
  }
  // For the first `count` axes of both.
  void SameSizes(int i, int j, int count) {
    for (int axis = 0; axis < count; ++axis) SameSize(i, axis, j, axis);
  }
  void Require(int i, Value condition, std::string message) {
    Set(i, Provided((*this)[i], condition, std::move(message)));
  }
  // That axis of input `i` has this size.
  void RequireSize(int i, int axis, Value wanted, std::string message) {
    const Value x = (*this)[i];
    if (x.ranked() && KnownContents(wanted) == Dims{x.dim(axis)}) return;
    Require(i, Equal(size(i, axis), wanted), std::move(message));
  }
  void Set(int i, Value value) { items_[i] = value; }

  Items Finish() { return std::move(items_); }

  const Call& op;

 private:
  Items items_;
};

int RankOrZero(Value x) { return x.ranked() ? x.rank() : 0; }
Value IsPositive(Value x) { return Greater(x, Like(x, 0)); }
Value IsWithin(Value x, Value end) { return And(GreaterEqual(x, Int(0)), Less(x, end)); }

template <int kInput>
void Positive(Checker& in) {
  Assert(IsPositive(in[kInput]), fmt::format("input {} must be above 0", kInput));
}

void AllOfOneShape(Checker& in) {
  for (int i = 1; i < in.op.count(); ++i) in.SameShape(0, i);
}

void ClipBounds(Checker& in) {
  for (const int bound : {1, 2}) {
    if (RankOrZero(in[bound]) > 0) in.SameShape(0, bound);
  }
}

// The condition is a scalar, has an element for each row, or has the shape of the choices.
void Choices(Checker& in) {
  in.SameShape(1, 2);
  if (RankOrZero(in[0]) == 1) in.SameSize(0, 0, 1, 0);
  if (RankOrZero(in[0]) > 1) in.SameShape(0, 1);
}

void PerChannel(Checker& in, int axis, std::initializer_list<int> vectors) {
  for (const int vector : vectors) in.SameSize(0, axis, vector, 0);
}

int ChannelAxis(const Call& op) { return op.Text("data_format").starts_with("NC") ? 1 : -1; }

void BatchNorm(Checker& in) {
  PerChannel(in, ChannelAxis(in.op), {1, 2});
  if (!in.op.Flag("is_training", true)) PerChannel(in, ChannelAxis(in.op), {3, 4});
}

void Band(Checker& in) {
  for (const int side : {1, 2}) {
    if (IsLiteral(in[side], -1) || IsLiteral(in[side], 0)) continue;
    in.Require(0, LessEqual(in.Int64(side), in.size(0, side - 3)),
               "its band is wider than the matrix");
  }
}

// Of the one diagonal that the converter takes.
int64_t OffsetAt(const Call& op, int input) {
  const std::vector<int64_t> range =
      op.count() > input ? op.KnownInts(input) : std::vector<int64_t>();
  return range.empty() ? 0 : std::clamp<int64_t>(range[0], -INT32_MAX, INT32_MAX);
}

void NewDiagonal(Checker& in) {
  const int64_t offset = OffsetAt(in.op, 1);
  for (const int side : {2, 3}) {
    if (IsLiteral(in[side], -1)) continue;
    const Value least = in.size(0, -1) + Int(std::max<int64_t>(side == 2 ? -offset : offset, 0));
    in.Require(0, Or(Equal(in.Int64(side), Int(-1)), GreaterEqual(in.Int64(side), least)),
               "the matrix is too small for its diagonal");
  }
}

void SetDiagonal(Checker& in) {
  const int64_t offset = OffsetAt(in.op, 2);
  const Value length = Minimum(in.size(0, -2) + Int(std::min<int64_t>(offset, 0)),
                               in.size(0, -1) - Int(std::max<int64_t>(offset, 0)));
  in.SameSizes(0, 1, RankOrZero(in[1]) - 1);
  in.Require(0, Equal(in.size(1, -1), length), "the diagonal does not fit the matrix");
  if (offset != 0) in.Require(0, IsPositive(length), "the matrix has no such diagonal");
}

void HalvesAlike(Checker& in) {
  const int half = RankOrZero(in[0]) / 2;
  for (int axis = 0; axis < half; ++axis) in.SameSize(0, axis, 0, half + axis);
}

void Triples(Checker& in) {
  in.SameShape(0, 1);
  in.RequireSize(0, -1, Int(3), "its vectors must have 3 elements");
}

// Input 0 lists the sizes of the result.
void Transposed(Checker& in) {
  const int rank = in.op.Sizes("strides").size();
  if (in[0].shape() != Shape{rank}) return;
  in.RequireSize(2, 0, At(in.Int64(0), 0, 0), "the result's shape has another batch size");
  in.Require(2, Equal(At(in.Int64(0), 0, ChannelAxis(in.op)), in.size(1, -2)),
             "the result's shape and the filter differ in their channels");
}

void NotEmpty(Checker& in, std::initializer_list<int> axes) {
  for (const int axis : axes) in.Require(0, IsPositive(in.size(0, axis)), "its input is empty");
}

void Crops(Checker& in) {
  NotEmpty(in, {1, 2});
  Positive<3>(in);
}

void Sequences(Checker& in) {
  NotEmpty(in, {0});
  in.SameSize(0, 1, 1, 0);
  Assert(LessEqual(in.Int64(1), in.size(0, 0)), "a sequence is longer than the input");
}

template <int kAxes, bool kInverse>
void FourierLengths(Checker& in) {
  for (int axis = -kAxes; axis < 0; ++axis) {
    Value least = At(in.Int64(1), 0, axis);
    if (kInverse && axis == -1) least = least / Int(2) + 1;
    in.Require(0, Or(GreaterEqual(in.size(0, axis), least), Equal(in.size(0, axis), Int(0))),
               "its input is shorter than the transform");
  }
}

// The inputs from `kX` on are x, the state, the output before, the kernel, three peepholes and the
// bias.
template <int kX>
void LstmBlock(Checker& in) {
  if (kX == 1) Assert(GreaterEqual(in.Int64(0), Int(0)), "the number of steps is negative");
  in.SameShape(kX + 1, kX + 2);
  for (int peephole = kX + 4; peephole < kX + 7 && kX == 1; ++peephole)
    in.SameSize(kX + 1, 1, peephole, 0);
  const Value gates = in.size(kX + 1, 1) * Int(4);
  in.Require(kX, And(Equal(in.size(kX + 3, 1), gates), Equal(in.size(kX + 7, 0), gates)),
             "its weights do not fit its state");
}

void GruBlock(Checker& in) {
  for (int weight = 2; weight < 6; ++weight) {
    in.Require(0, Equal(in.size(weight, -1), in.size(1, 1) * Int(weight % 2 == 0 ? 2 : 1)),
               "its weights do not fit its state");
  }
}

void Permutation(Checker& in) {
  const Value places = Iota(in.size(0, 0));
  Assert(Equal(Gather(ScatterRows(places, in[0], places), in[0]), places),
         "a position occurs twice in the permutation");
}

void FlatIndices(Checker& in) {
  in.Require(0, IsPositive(SizeOf(Flat(in[0]), 0)), "it is given no indices");
  Positive<1>(in);
  Assert(IsWithin(in.Int64(0), Reduce(ReduceFn::kProduct, in.Int64(1), {0})),
         "an index is out of range");
}

void SortedSegments(Checker& in) {
  const Value ids = in.Int64(2);
  Assert(GreaterEqual(ids, Int(0)), "a segment id is negative");
  Assert(LessEqual(Slice(ids, 0, 0, -1), Slice(ids, 0, 1)), "its segment ids are out of order");
}

void ListScatter(Checker& in) {
  in.SameSize(0, 0, 1, 0);
  if (in[2].literal() == nullptr || in[2].rank() != 1) return;
  Shape declared = in.op.KnownSizes(2);
  declared.Insert(0, kAnySize);
  in.Set(0, EnsureShape(in[0], declared));
}

void RangeBounds(Checker& in) {
  for (int i = 0; i < 3; ++i) {
    const int next = (i + 1) % 3;
    if (RankOrZero(in[i]) > 0 && RankOrZero(in[next]) > 0) in.SameShape(i, next);
  }
}

void SparseAt(Checker& in, int indices, int stride) {
  const int shape = indices + 2 * stride;
  in.SameSize(indices, 0, indices + stride, 0);
  in.SameSize(indices, 1, shape, 0);
  Assert(GreaterEqual(in.Int64(shape), Int(0)), "a sparse tensor has a negative size");
}

void OneSparse(Checker& in) { SparseAt(in, 0, 1); }

void SparseWithin(Checker& in) {
  OneSparse(in);
  Assert(IsWithin(in.Int64(0), in.Int64(2)), "a sparse index is out of range");
}

void SparseToDense(Checker& in) {
  if (RankOrZero(in[2]) > 0 && RankOrZero(in[0]) > 0) in.SameSize(0, 0, 2, 0);
  if (!in.op.Flag("validate_indices", true) || RankOrZero(in[0]) == 0) return;
  Value places = in.Int64(0);
  if (places.rank() == 2) {
    const Value strides =
        Scan(ReduceFn::kProduct, in.Int64(1), 0, {.exclusive = true, .reverse = true});
    places = Sum(places * strides, {1});
  }
  Assert(Less(Slice(places, 0, 0, -1), Slice(places, 0, 1)),
         "its sparse indices are out of order or repeated. Sort them, as tf.sparse.reorder does");
}

void SparseSlice(Checker& in) {
  OneSparse(in);
  in.SameShape(3, 2);
  in.SameShape(4, 2);
  Assert(GreaterEqual(in.Int64(4), Int(0)), "a slice has a negative size");
}

void SparseProduct(Checker& in) {
  SparseWithin(in);
  in.RequireSize(0, 1, Int(2), "its sparse operand must be a matrix");
  Assert(Equal(At(in.Int64(2), 0, in.op.Flag("adjoint_a") ? 0 : 1),
               in.size(3, in.op.Flag("adjoint_b") ? 1 : 0)),
         "the inner sizes of its matrices differ");
}

void SparsePlusDense(Checker& in) {
  OneSparse(in);
  Assert(Equal(in.Int64(2), ShapeOf(in[3])), "its operands differ in shape");
}

struct Rule {
  std::string_view names;  // As in OpDef.
  void (*check)(Checker& in);
};

constexpr Rule kRules[] = {
    {"AddN AccumulateNV2 ApproximateEqual ReluGrad Relu6Grad LeakyReluGrad EluGrad SeluGrad "
     "SoftplusGrad SoftsignGrad TanhGrad SigmoidGrad SqrtGrad RsqrtGrad ReciprocalGrad",
     AllOfOneShape},
    {"AssignAddVariableOp AssignAdd AssignSubVariableOp AssignSub",
     [](Checker& in) { in.SameShape(1, 0); }},
    {"ClipByValue", ClipBounds},
    {"Select", Choices},
    {"FakeQuantWithMinMaxVarsPerChannel",
     [](Checker& in) {
       PerChannel(in, -1, {1, 2});
     }},
    {"InTopK InTopKV2 SparseSoftmaxCrossEntropyWithLogits",
     [](Checker& in) { in.SameSizes(0, 1, 1); }},
    {"HistogramFixedWidth",
     [](Checker& in) { Assert(Less(At(in[1], 0, 0), At(in[1], 0, 1)), "its range is empty"); }},
    {"LinSpace", Positive<2>},
    {"DecodePaddedRaw", Positive<1>},

    {"BatchMatMul", [](Checker& in) { in.SameSizes(0, 1, RankOrZero(in[0]) - 2); }},
    {"MatrixBandPart", Band},
    {"MatrixDiagV2 MatrixDiagV3", NewDiagonal},
    {"MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3", SetDiagonal},
    {"DiagPart", HalvesAlike},
    {"Cross", Triples},
    {"MatrixTriangularSolve", [](Checker& in) { in.SameSize(1, -2, 0, -1); }},

    {"SplitV",
     [](Checker& in) { Assert(GreaterEqual(in.Int64(1), Int(-1)), "a part has a negative size"); }},
    {"XlaDynamicUpdateSlice",
     [](Checker& in) {
       in.RequireSize(2, 0, SizeOf(ShapeOf(in[0]), 0), "it needs a position for each axis");
     }},
    {"InvertPermutation", Permutation},
    {"UnravelIndex", FlatIndices},
    {"DynamicPartition", [](Checker& in) { in.SameSizes(0, 1, RankOrZero(in[1])); }},
    {"SparseSegmentSumWithNumSegments SparseSegmentMeanWithNumSegments "
     "SparseSegmentSqrtNWithNumSegments",
     SortedSegments},
    {"TensorListScatter TensorListScatterV2", ListScatter},
    {"TensorListScatterIntoExistingList TensorArrayScatterV3",
     [](Checker& in) { in.SameSizes(2, 1, 1); }},

    {"BiasAdd BiasAddV1", [](Checker& in) { PerChannel(in, ChannelAxis(in.op), {1}); }},
    {"FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", BatchNorm},
    {"Conv2DBackpropInput Conv3DBackpropInputV2", Transposed},
    {"Dilation2D", [](Checker& in) { in.SameSize(0, -1, 1, -1); }},
    {"MaxPoolWithArgmax",
     [](Checker& in) {
       NotEmpty(in, {0, 1, 2, 3});
     }},
    {"CTCGreedyDecoder", Sequences},
    {"LSTMBlockCell", LstmBlock<0>},
    {"BlockLSTM", LstmBlock<1>},
    {"GRUBlockCell", GruBlock},

    {"ResizeNearestNeighbor ResizeBilinear ResizeBicubic ResizeArea ScaleAndTranslate",
     [](Checker& in) { NotEmpty(in, {3}); }},
    {"CropAndResize", Crops},
    {"CombinedNonMaxSuppression", [](Checker& in) { Positive<2>(in), Positive<3>(in); }},
    {"RFFT", FourierLengths<1, false>},
    {"RFFT2D", FourierLengths<2, false>},
    {"RFFT3D", FourierLengths<3, false>},
    {"IRFFT", FourierLengths<1, true>},
    {"IRFFT2D", FourierLengths<2, true>},
    {"IRFFT3D", FourierLengths<3, true>},

    {"RaggedRange", RangeBounds},
    {"SparseToDense", SparseToDense},
    {"SparseReorder SparseReduceSum SparseDenseCwiseAdd SparseDenseCwiseMul", OneSparse},
    {"SparseDenseCwiseDiv",
     [](Checker& in) {
       OneSparse(in);
       Assert(NotEqual(in[3], Like(in[3], 0)), "its divisor holds a zero");
     }},
    {"SparseConcat",
     [](Checker& in) {
       for (int i = 0; i < in.op.count() / 3; ++i) SparseAt(in, i, in.op.count() / 3);
     }},
    {"SparseSlice", SparseSlice},
    {"SparseBincount", SparseWithin},
    {"SparseTensorDenseMatMul", SparseProduct},
    {"SparseTensorDenseAdd", SparsePlusDense},
};

}  // namespace

std::optional<Items> CheckInputs(const Call& op) {
  static const auto kByName = [] {
    std::unordered_map<std::string_view, const Rule*> rules;
    for (const Rule& rule : kRules) {
      for (const std::string_view name : NamesOf({rule.names})) rules[name] = &rule;
    }
    return rules;
  }();
  const auto rule = kByName.find(op.node().op);
  if (rule == kByName.end()) return std::nullopt;
  Checker checker(op);
  rule->second->check(checker);
  return checker.Finish();
}

}  // namespace vivace::tensorflow
