#include "ops/random/random.h"

#include "import/tensorflow/ops/families.h"
#include "ops/math/complex.h"

namespace vivace::tensorflow {
namespace {

constexpr int kPhilox = 1;
constexpr int kAnyAlgorithm = 3;

// Most distributions come as three ops, which differ in where their stream comes from. That takes
// `kInputs` inputs after the first. The seeds in a stateful op's attributes give way to the user's.
struct Stateful {
  static constexpr int kInputs = 0;
  // What an init op draws is the same at each load, so that a pickled model is the same model.
  static RandomStream Of(const Call& op, int /*first*/ = 1) {
    if (!op.context().initializing()) return FreshStream();
    return StreamOfSeed(Ints({static_cast<int64_t>(Fingerprint64(op.node().name)), 0}));
  }
};

struct Seeded {
  static constexpr int kInputs = 1;
  static RandomStream Of(const Call& op, int first = 1) { return StreamOfSeed(op[first]); }
};

struct Keyed {
  static constexpr int kInputs = 3;
  static RandomStream Of(const Call& op, int first = 1) {
    if (const int64_t algorithm = op.KnownInt(first + 2);
        algorithm != kPhilox && algorithm != kAnyAlgorithm) {
      Fail<UnsupportedError>("its generator is not Philox");
    }
    return {op[first], Slice(op[first + 1], 0, 0, 2)};
  }
};

template <typename Stream, Value (*kDraw)(const RandomStream&, Value, DType)>
Results Plain(const Call& op) {
  return kDraw(Stream::Of(op), op[0], op.Type("dtype", DType::kFloat32));
}

template <typename Stream>
Results Bits(const Call& op) {
  return RandomBits(Stream::Of(op), op[0], op.Type("dtype", DType::kUInt64));
}

template <typename Stream>
Results Bounded(const Call& op) {
  return UniformIntegers(Stream::Of(op), op[0], op[1 + Stream::kInputs], op[2 + Stream::kInputs]);
}

template <typename Stream>
Results Classes(const Call& op) {
  return Cast(Categorical(Stream::Of(op, 2), op[0], op[1]), op.Type("output_dtype", DType::kInt64));
}

template <typename Stream>
Results Shuffled(const Call& op) {
  return Shuffle(Stream::Of(op), op[0]);
}

template <typename Stream>
Results GammaOfShape(const Call& op) {
  return Gamma(Stream::Of(op), op[0], op[1 + Stream::kInputs]);
}

// The stateful ops are given the shape of the samples for each parameter.
Value ShapeOfSamples(const Call& op) { return Concat({op.Int64(0), ShapeOf(op[1])}, 0); }

Results KeyAndCounter(const Call& op) {
  const RandomStream stream = StreamOfSeed(op[0]);
  return {stream.key, stream.counter, Scalar(kPhilox, DType::kInt32)};
}

// The state of a tf.random.Generator, which is left as it is.
Results FreshState(const Call& /*op*/) {
  const RandomStream stream = FreshStream();
  return Bitcast(Concat({stream.counter, stream.key}, 0), DType::kInt64);
}

constexpr OpDef kOps[] = {
    {"RandomUniform", Plain<Stateful, Uniform>},
    {"StatelessRandomUniform", Plain<Seeded, Uniform>},
    {"StatelessRandomUniformV2", Plain<Keyed, Uniform>},
    {"RandomStandardNormal", Plain<Stateful, Normal>},
    {"StatelessRandomNormal", Plain<Seeded, Normal>},
    {"StatelessRandomNormalV2", Plain<Keyed, Normal>},
    {"TruncatedNormal", Plain<Stateful, TruncatedNormal>},
    {"StatelessTruncatedNormal", Plain<Seeded, TruncatedNormal>},
    {"StatelessTruncatedNormalV2", Plain<Keyed, TruncatedNormal>},
    {"RandomUniformInt", Bounded<Stateful>},
    {"StatelessRandomUniformInt", Bounded<Seeded>},
    {"StatelessRandomUniformIntV2", Bounded<Keyed>},
    {"StatelessRandomUniformFullInt", Bits<Seeded>},
    {"StatelessRandomUniformFullIntV2", Bits<Keyed>},
    {"Multinomial", Classes<Stateful>},
    {"StatelessMultinomial", Classes<Seeded>},
    {"RandomShuffle", Shuffled<Stateful>},
    {"StatelessShuffle", Shuffled<Keyed>},
    {"RandomGamma",
     [](const Call& op) -> Results { return Gamma(Stateful::Of(op), ShapeOfSamples(op), op[1]); }},
    {"StatelessRandomGammaV2", GammaOfShape<Seeded>},
    {"StatelessRandomGammaV3", GammaOfShape<Keyed>},
    {"RandomPoissonV2",
     [](const Call& op) -> Results {
       return Poisson(Stateful::Of(op), ShapeOfSamples(op), op[1], op.Type("dtype", DType::kInt64));
     }},
    {"StatelessRandomPoisson",
     [](const Call& op) -> Results {
       return Poisson(Seeded::Of(op), op[0], op[2], op.Type("dtype"));
     }},
    {"StatefulRandomBinomial",
     [](const Call& op) -> Results {
       return Binomial(Stateful::Of(op), op[2], op[3], op[4], op.Type("dtype", DType::kInt64));
     }},
    {"StatelessRandomBinomial",
     [](const Call& op) -> Results {
       return Binomial(Seeded::Of(op), op[0], op[2], op[3], op.Type("dtype", DType::kInt64));
     }},
    {"StatelessRandomGetKeyCounter StatelessRandomGetKeyCounterAlg", KeyAndCounter,
     "key counter alg"},
    {"StatelessRandomGetAlg",
     [](const Call&) -> Results { return Scalar(kPhilox, DType::kInt32); }},
    {"RngReadAndSkip", FreshState},
};

}  // namespace

OpTable RandomOps() { return kOps; }

}  // namespace vivace::tensorflow
