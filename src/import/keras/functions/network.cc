// The functions of keras.ops that layers are made of.

#include <algorithm>
#include <cmath>

#include "import/keras/functions/common.h"
#include "ops/array/sequence.h"
#include "ops/math/matmul.h"
#include "ops/nn/convolution.h"
#include "ops/nn/normalize.h"
#include "ops/nn/pooling.h"

namespace vivace::keras {
namespace {

// One number stands for all the axes.
Shape ForEachAxis(const Object& given, Value x) {
  std::vector<int64_t> counts = given.AsInts();
  if (counts.size() == 1 && x.rank() > 2) counts.assign(x.rank() - 2, int64_t{counts[0]});
  if (std::ssize(counts) != x.rank() - 2 ||
      std::ranges::any_of(counts, [](int64_t n) { return n < 1 || n > INT32_MAX; })) {
    Fail<FormatError>("it needs a size above zero for each of {} axes", x.rank() - 2);
  }
  return {counts.begin(), counts.end()};
}

// Arguments 2 to 4 are the strides, the padding and the data format.
Value Slide(const Call& call, const Object& strides, const Object& dilations,
            FunctionRef<Value(Value, const Window&)> apply) {
  const bool channels_first = call[4] == "channels_first";
  const Value x = channels_first ? MoveAxis(call.floats(0), 1, -1) : call.floats(0);
  Window window{ForEachAxis(strides, x), ForEachAxis(dilations, x)};
  window.same = call[3] == "same";
  if (!window.same && call[3] != "valid") Fail<UnsupportedError>("its padding is not computed");
  const Value y = apply(x, window);
  return channels_first ? MoveAxis(y, -1, 1) : y;
}

template <bool kDepthwise>
Object Convolution(const Call& call) {
  return Slide(call, call[2], call[5], [&](Value x, const Window& window) {
    const Value kernel = Cast(call.floats(1), x.dtype());
    return kDepthwise ? ConvolveDepthwise(x, kernel, window) : Convolve(x, kernel, window);
  });
}

template <Value (*kPool)(Value, const Shape&, const Window&)>
Object Pooling(const Call& call) {
  return Slide(call, call[2].Or(call[1]), 1, [&](Value x, const Window& window) {
    return kPool(x, ForEachAxis(call[1], x), window);
  });
}

Object Moments(const Call& call) {
  const Value x = call.floats(0);
  const Shape axes = call[1].AsAxes();
  const Value mean = Mean(x, axes, true);
  const bool keep = call[2].AsBool();
  return Object::Tuple({keep ? mean : Squeeze(mean, axes), Mean(Square(x - mean), axes, keep)});
}

Object BatchNormalization(const Call& call) {
  const Value x = call.floats(0);
  std::vector<Size> sizes(x.rank(), 1);
  sizes[ResolveAxis(call[3].AsAxis(), x.rank())] = -1;
  const auto spread = [&](int i) { return Reshape(call.floats(i), sizes); };
  Value scale = Rsqrt(spread(2) + call[6].AsDouble());
  if (!call[5].is_none()) scale = scale * spread(5);
  const Value shift = Neg(spread(1) * scale);
  return x * scale + (call[4].is_none() ? shift : shift + spread(4));
}

// A parameter has a size for each of the axes, in rising order.
Value OverAxes(Value parameter, Value x, const Shape& axes) {
  if (parameter.rank() == x.rank()) return parameter;
  std::vector<Size> sizes(x.rank(), 1);
  for (const int64_t axis : axes)
    sizes[ResolveAxis(axis, x.rank())] = SizeOf(x, static_cast<int>(axis));
  return Reshape(parameter, sizes);
}

Object LayerNormalization(const Call& call) {
  const Shape axes = call[3].AsAxes();
  Value y = Standardize(call.floats(0), axes, call[4].Or(1e-7).AsDouble());
  if (!call[1].is_none()) y = y * OverAxes(call.floats(1), y, axes);
  return call[2].is_none() ? y : y + OverAxes(call.floats(2), y, axes);
}

Object RmsNormalization(const Call& call) {
  const Value x = call.floats(0);
  const Value y = x * Rsqrt(Mean(Square(x), call[2].AsAxes(), true) + call[3].Or(1e-7).AsDouble());
  return call[1].is_none() ? y : y * call.floats(1);
}

// Its operands are (batch, steps, heads, features).
Object DotProductAttention(const Call& call) {
  enum { kQuery, kKey, kValue, kBias, kMask, kScale, kIsCausal, kFlash, kSoftCap };
  const Value query = call.floats(kQuery);
  const auto for_each_head = [&](int i) {
    const int64_t sharing = (query.dim(2) / call.floats(i).dim(2)).value();
    return sharing > 1 ? Repeat(call.floats(i), 2, sharing) : call.floats(i);
  };
  const double scale =
      call[kScale].is_none() ? 1 / std::sqrt(query.size(3)) : call[kScale].AsDouble();
  Value scores = Einsum("bthf,bshf->bhts", {query * scale, for_each_head(kKey)});
  if (!call[kSoftCap].is_none()) Fail<UnsupportedError>("attn_logits_soft_cap is not computed");
  if (!call[kBias].is_none()) scores = scores + call.floats(kBias);
  Value mask = call[kMask].is_none() ? Value() : Cast(call.value(kMask), DType::kBool);
  if (call[kIsCausal].AsBool()) {
    const Value causal = LessEqual(Iota(SizeOf(scores, 3)), ExpandDims(Iota(SizeOf(scores, 2)), 1));
    mask = mask ? And(mask, causal) : causal;
  }
  if (mask) scores = Select(mask, scores, Scalar(-1e30, scores.dtype()));
  return Einsum("bhts,bshf->bthf", {Softmax(scores), for_each_head(kValue)});
}

constexpr std::string_view kOfConvolution =
    "inputs kernel strides=1 padding=\"valid\" data_format dilation_rate=1";
constexpr std::string_view kOfPool = "inputs pool_size strides padding=\"valid\" data_format";

constexpr FunctionKind kFunctions[] = {
    {"ops.conv", kOfConvolution, Convolution<false>},
    {"ops.depthwise_conv", kOfConvolution, Convolution<true>},
    {"ops.max_pool", kOfPool, Pooling<MaxPool>},
    {"ops.average_pool", kOfPool, Pooling<AveragePool>},
    {"ops.moments", "x axes keepdims synchronized", Moments},
    {"ops.batch_normalization", "x mean variance axis offset scale epsilon=1e-3",
     BatchNormalization},
    {"ops.layer_normalization", "x gamma beta axis=-1 epsilon", LayerNormalization},
    {"ops.rms_normalization", "x scale axis=-1 epsilon", RmsNormalization},
    {"ops.dot_product_attention",
     "query key value bias mask scale is_causal flash_attention attn_logits_soft_cap",
     DotProductAttention},
};

}  // namespace

FunctionTable NetworkFunctions() { return kFunctions; }

}  // namespace vivace::keras
