#include "import/keras/functions/common.h"
#include "ops/array/sequence.h"

namespace vivace::keras {
namespace {

std::optional<DType> DTypeIfAsked(const Object& dtype) {
  return dtype.is_none() ? std::nullopt : std::optional(dtype.AsDType());
}

Object Constant(const Call& call) {
  const Value x = CastIfAsked(call[0].ToValue(DTypeIfAsked(call[1])), call[1]);
  if (call[2].is_none()) return x;
  return x.rank() == 0 ? BroadcastTo(x, call[2].ToShape()) : Reshape(x, call[2].ToShape());
}

// TensorFlow takes the hint for what is no tensor yet, unless that would drop fractions.
Object ConvertToTensor(const Call& call) {
  const bool takes_hint = !call[0].is_tensor() && !call[2].is_none() &&
                          (IsFloat(call[2].AsDType()) || !IsFloat(call.value(0).dtype()));
  return Constant({{call[0], call[1].Or(takes_hint ? call[2] : Object()), {}}});
}

Object IdentityMatrix(const Call& call) {
  const Value places = Iota(call[0].ToSize().ToValue());
  return Cast(Equal(ExpandDims(places, 1), places), call[1].Or("float32").AsDType());
}

// Each element's distance above the main diagonal, compared with k.
template <Value (*kCompare)(Value, Value)>
Object Diagonals(const Call& call) {
  const Value rows = ExpandDims(Iota(call[0].ToSize().ToValue()), 1);
  const Value above = Iota(call[1].Or(call[0]).ToSize().ToValue()) - rows;
  return Cast(kCompare(above, call[2].ToSize().ToValue()), call[3].Or("float32").AsDType());
}

template <int kValue>
Object Filled(const Call& call) {
  return Fill(call[0].ToShape(), kValue, call[1].Or("float32").AsDType());
}

template <int kValue>
Object FilledLike(const Call& call) {
  return Fill(ShapeOf(call.value(0)), kValue,
              DTypeIfAsked(call[1]).value_or(call.value(0).dtype()));
}

Object Full(const Call& call) {
  return BroadcastTo(Constant({{call[1], call[2], {}}}).ToValue(), call[0].ToShape());
}

Object FullLike(const Call& call) {
  const Value x = call.value(0);
  return Full({{ShapeOf(x), call[1], call[2].Or(std::string(NameOf(x.dtype())))}});
}

Object RangeFunction(const Call& call) {
  const Object step = call[2].Or(1);
  const Values ends = Promoted(call[1].is_none() ? Object::Items{0, call[0], step}
                                                 : Object::Items{call[0], call[1], step});
  return CastIfAsked(Range(ends[0], ends[1], ends[2]), call[3]);
}

// Keras 2's backend takes its default of int32 to mean no cast, and a negative count to mean none.
Object BackendRange(const Call& call) {
  const Object step = call[2].Or(1);
  const Values ends = Promoted(call[1].is_none() ? Object::Items{0, call[0], step}
                                                 : Object::Items{call[0], call[1], step});
  const Value range = Range(ends[0], call[1].is_none() ? Relu(ends[1]) : ends[1], ends[2]);
  return call[3] == "int32" ? range : CastIfAsked(range, call[3]);
}

Object OneHotFunction(const Call& call) {
  const Value indices = Cast(call.value(0), DType::kInt64);
  const Value hot =
      MoveAxis(OneHot(indices, call[1].ToSize().ToValue()), -1, call[4].Or(-1).AsAxis());
  if (call[2].is_none() && call[3].is_none()) return Cast(hot, call[5].Or("float32").AsDType());
  const Values pair = Promoted({call[2].Or(1), call[3].Or(0)});
  return CastIfAsked(Select(hot, pair[0], pair[1]), call[5]);
}

Object SequenceMask(const Call& call) {
  const Value lengths = Cast(call.value(0), DType::kInt64);
  const Value width = call[1].is_none() ? Maximum(ReduceAll(ReduceFn::kMax, lengths), Int(0))
                                        : call[1].ToSize().ToValue();
  return CastIfAsked(Less(Iota(width), ExpandDims(lengths, -1)), call[2]);
}

constexpr FunctionKind kFunctions[] = {
    {"tf.constant ops.array", "value|x dtype shape", Constant},
    {"convert_to_tensor", "value|x dtype dtype_hint|preferred_dtype", ConvertToTensor},
    {"ops.identity", "n dtype", IdentityMatrix},
    {"ops.eye", "N M k=0 dtype", Diagonals<Equal>},
    {"ops.tri", "N M k=0 dtype", Diagonals<LessEqual>},
    {"K.constant", "value dtype shape",
     [](const Call& call) {
       return Constant({{call[0], call[1].Or("float32"), call[2]}});
     }},
    {"zeros", "shape dtype", Filled<0>},
    {"ones", "shape dtype", Filled<1>},
    {"zeros_like", "x|input|tensor dtype", FilledLike<0>},
    {"ones_like", "x|input|tensor dtype", FilledLike<1>},
    {"tf.fill ops.full", "dims|shape value|fill_value dtype index_type", Full},
    {"ops.full_like", "x fill_value dtype", FullLike},
    {"tf.range arange", "start limit|stop delta|step dtype", RangeFunction},
    {"K.arange", "start stop step dtype", BackendRange},
    {"tf.one_hot K.one_hot", "indices depth|num_classes on_value off_value axis dtype",
     OneHotFunction},
    {"ops.one_hot", "x num_classes axis dtype",
     [](const Call& call) {
       return OneHotFunction({{call[0], call[1], {}, {}, call[2], call[3]}});
     }},
    {"tf.sequence_mask", "lengths maxlen dtype", SequenceMask},
    {"K.epsilon config.epsilon", "", [](const Call&) -> Object { return 1e-7; }},
    {"K.floatx config.floatx", "", [](const Call&) -> Object { return "float32"; }},
};

}  // namespace

FunctionTable CreationFunctions() { return kFunctions; }

}  // namespace vivace::keras
