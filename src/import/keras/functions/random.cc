#include "ops/random/random.h"

#include "import/keras/functions/common.h"
#include "import/keras/layers/noise.h"

namespace vivace::keras {
namespace {

// An integer seed makes a function of Keras 3 give the same numbers in every call. In tf.random and
// Keras 2 it only starts a sequence, as the user's seed does here.
template <bool kKeras3>
RandomStream StreamOf(const Object& seed) {
  if (!kKeras3 || seed.kind() != Object::kInt) return FreshStream();
  return StreamOfSeed(Ints({seed.AsInt(), 0}));
}

template <bool kKeras3, Value (*kDraw)(const RandomStream&, Value, DType)>
Object Scaled(const Call& call) {
  const DType dtype = call[3].Or("float32").AsDType();
  const Value noise = kDraw(StreamOf<kKeras3>(call[4]), call[0].ToShape(), dtype);
  return noise * call[2].ToValue(dtype) + call[1].ToValue(dtype);
}

template <bool kKeras3>
Object Between(const Call& call) {
  const DType dtype = call[3].Or("float32").AsDType();
  const Value low = Cast(call[1].ToValue(dtype), dtype);
  const Value high = Cast(call[2].Or(1).ToValue(dtype), dtype);
  const RandomStream stream = StreamOf<kKeras3>(call[4]);
  if (!IsFloat(dtype)) return UniformIntegers(stream, call[0].ToShape(), low, high);
  return Uniform(stream, call[0].ToShape(), dtype) * (high - low) + low;
}

template <bool kKeras3>
Object Classes(const Call& call) {
  return CastIfAsked(Categorical(StreamOf<kKeras3>(call[3]), call.value(0), call.value(1)),
                     call[2]);
}

Object Bernoulli(const Call& call) {
  const Value noise = Uniform(FreshStream(), call[0].ToShape(), DType::kFloat32);
  return Cast(Less(noise, call.floats(1)), call[2].Or("float32").AsDType());
}

Object Dropped(const Call& call) { return Dropout(call.floats(0), call[1].AsDouble(), call[2]); }

Object DroppedInKeras3(const Call& call) {
  if (call[3].kind() == Object::kInt) Fail<UnsupportedError>("its mask is fixed by a seed");
  return Dropped(call);
}

constexpr std::string_view kMoments = "shape mean=0.0 stddev=1.0 dtype seed";

constexpr FunctionKind kFunctions[] = {
    {"tf.random.normal K.random_normal", kMoments, Scaled<false, Normal>},
    {"random.normal", kMoments, Scaled<true, Normal>},
    {"tf.random.truncated_normal tf.truncated_normal K.truncated_normal", kMoments,
     Scaled<false, TruncatedNormal>},
    {"random.truncated_normal", kMoments, Scaled<true, TruncatedNormal>},
    {"tf.random.uniform K.random_uniform", "shape minval=0 maxval dtype seed", Between<false>},
    {"random.uniform", "shape minval=0 maxval dtype seed", Between<true>},
    {"random.randint", "shape minval maxval dtype=\"int32\" seed", Between<true>},
    {"tf.random.categorical", "logits num_samples dtype seed", Classes<false>},
    {"random.categorical", "logits num_samples dtype=\"int32\" seed", Classes<true>},
    {"K.random_bernoulli K.random_binomial", "shape p=0.0 dtype seed", Bernoulli},
    {"K.dropout", "x level noise_shape seed", Dropped},
    {"random.dropout", "inputs rate noise_shape seed", DroppedInKeras3},
};

}  // namespace

FunctionTable RandomFunctions() { return kFunctions; }

}  // namespace vivace::keras
