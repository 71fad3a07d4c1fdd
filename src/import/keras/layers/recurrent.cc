#include "import/keras/keras1/keras1.h"
#include "import/keras/layers/cell.h"
#include "import/keras/layers/common.h"
#include "import/keras/ragged.h"
#include "ops/control/effects.h"

namespace vivace::keras {
namespace {

// The cuDNN layers have no cell of their own.
Layer& CellOf(Layer& layer) {
  return layer.FindChild("cell") != nullptr ? *layer.FindChild("cell") : layer;
}

// What a recurrent layer is called on, with the batch first and ragged rows padded.
struct Inputs {
  Inputs(const Layer& layer, const Arguments& arguments) {
    // Keras 2 passes initial states as further inputs.
    Object::Items given = arguments.Get(0, "sequences").Flatten();
    if (given.empty()) Fail<FormatError>("it is given no input");
    if (const Object initial = arguments.Get(1, "initial_state");
        !initial.is_none() && given.size() == 1) {
      for (const Object& state : initial.Flatten()) given.push_back(state);
    }
    for (size_t i = 1; i < given.size(); ++i) states.push_back(given[i].ToValue(layer.dtype()));
    x = given[0].tensor().value;
    splits = given[0].tensor().splits;
    // Keras 3 looks for a mask on the input only if that is the one tensor in the call.
    const bool overlooks =
        layer.version().AtLeast(3) && !states.empty() && !arguments.Get("mask").is_tensor();
    if (!overlooks) mask = MaskOf(arguments);
    if (splits.size() > 1 || (!splits.empty() && mask))
      Fail<UnsupportedError>("a ragged input must have one ragged axis and no mask");
    if (!splits.empty()) {
      const Padded padded = PadRows(x, splits[0]);
      x = padded.values;
      mask = padded.mask;
    } else if (layer.Option("time_major", false)) {
      x = MoveAxis(x, 0, 1);
      if (mask) mask = MoveAxis(mask, 0, 1);
    }
    if (mask && mask.rank() == 3) mask = Squeeze(mask, {2});
  }

  Value x;
  Value mask;
  Values states;
  Values splits;
};

// The variables of a stateful layer. Replaces `states` by what the layer starts from.
std::vector<int> ReadStates(Layer& layer, const std::vector<Dims>& state_dims, Value x,
                            Values& states) {
  std::vector<int> ids;
  Values carried;
  Value is_set = Scalar(0, DType::kBool);
  for (Dims dims : state_dims) {
    dims.Insert(0, x.dim(0));
    const std::optional<Shape> shape = KnownShape(dims);
    if (!shape)
      Fail<FormatError>("it is stateful, but the shape of its state is not fixed: {}", dims);
    ids.push_back(layer.StateVariable(ids.size(), *shape));
    carried.push_back(ReadVariable(ids.back(), layer.context().module.variables[ids.back()]));
    if (!states.empty())
      is_set = Or(is_set, ReduceAll(ReduceFn::kMax, Cast(carried.back(), DType::kBool)));
  }
  if (states.empty()) {
    states = carried;
  } else if (layer.version().AtLeast(2, 3) && !layer.version().AtLeast(3) &&
             !layer.version().standalone) {
    // These use the given states only until the layer has some of its own.
    for (size_t i = 0; i < states.size(); ++i) states[i] = Select(is_set, carried[i], states[i]);
  }
  return ids;
}

// `last` is the output at the final step.
SweepResult Run(Layer& layer, const Inputs& inputs, bool zero_where_masked) {
  Layer& cell = CellOf(layer);
  const CellKind& kind = CellKindOf(cell);
  Sweep sweep{inputs.x, inputs.mask, inputs.states, layer.Option("go_backwards", false)};
  if (zero_where_masked && inputs.splits.empty()) sweep.masked_output = MaskedOutput::kZero;
  const std::vector<Dims> state_dims = kind.state_dims(cell, sweep.x);
  if (!sweep.states.empty() && sweep.states.size() != state_dims.size()) {
    Fail<FormatError>("it has {} states, but is given {}", state_dims.size(), sweep.states.size());
  }
  std::vector<int> ids;
  if (layer.Option("stateful", false)) ids = ReadStates(layer, state_dims, sweep.x, sweep.states);

  SweepResult result = kind.run(cell, sweep);
  for (size_t i = 0; i < ids.size(); ++i) {
    WriteVariable(ids[i], layer.context().module.variables[ids[i]], result.states[i]);
  }
  if (layer.version().standalone && !layer.version().AtLeast(2, 3) && sweep.mask) {
    // Until the first real step, these put out their initial state and not zeros.
    if (sweep.states.empty()) return result;
    const Value started =
        Scan(ReduceFn::kMax, Cast(sweep.mask, DType::kInt32), 1, {.reverse = sweep.reverse});
    result.sequence = Select(ExpandDims(Cast(started, DType::kBool), -1), result.sequence,
                             ExpandDims(sweep.states[0], 1));
  } else if (sweep.mask && (sweep.masked_output == MaskedOutput::kZero || !sweep.states.empty())) {
    result.last = At(result.sequence, 1, sweep.reverse ? 0 : -1);
  }
  return result;
}

// A sequence in the form in which the layer got its input. With `reverse`, back to front.
Object SequenceOutput(const Layer& layer, const Arguments& arguments, const Inputs& inputs,
                      Value sequence, bool reverse) {
  if (reverse) sequence = Reverse(sequence, 1);
  if (!inputs.splits.empty()) {
    const Value mask = reverse ? Reverse(inputs.mask, 1) : inputs.mask;
    return KerasTensor{.value = UnpadRows({sequence, mask}), .splits = inputs.splits};
  }
  if (layer.Option("time_major", false)) sequence = MoveAxis(sequence, 0, 1);
  return KerasTensor{sequence, layer.version().drops_sequence_masks ? Value() : MaskOf(arguments)};
}

Object Rnn(Layer& layer, const Arguments& arguments) {
  const Inputs inputs(layer, arguments);
  const SweepResult result = Run(layer, inputs, layer.Option("zero_output_for_mask", false));
  Object::Items outputs = {result.last};
  if (layer.Option("return_sequences", false)) {
    outputs[0] = SequenceOutput(layer, arguments, inputs, result.sequence,
                                layer.Option("go_backwards", false));
  }
  if (!layer.Option("return_state", false)) return outputs[0];
  outputs.insert(outputs.end(), result.states.begin(), result.states.end());
  return Object::List(outputs);
}

Values Merge(const Object& mode, Value forward, Value backward) {
  if (mode.is_none()) return {forward, backward};
  if (mode == "concat") return {Concat({forward, backward}, -1)};
  if (mode == "sum") return {forward + backward};
  if (mode == "mul") return {forward * backward};
  if (mode == "ave") return {(forward + backward) * 0.5};
  Fail<FormatError>("merge_mode is {}", Quote(mode.AsString()));
}

Object Bidirectional(Layer& layer, const Arguments& arguments) {
  Layer& ahead = *layer.FindChild("forward_layer");
  Layer& behind = *layer.FindChild("backward_layer");
  const bool sequences = ahead.Option("return_sequences", false);
  const bool zeroes = sequences && !layer.version().standalone && layer.version().AtLeast(2, 2);
  Inputs inputs(ahead, arguments);
  const Values states = inputs.states;
  const auto middle = states.begin() + std::ssize(states) / 2;
  inputs.states.assign(states.begin(), middle);
  const SweepResult forward = Run(ahead, inputs, zeroes);
  inputs.states.assign(middle, states.end());
  const SweepResult backward = Run(behind, inputs, zeroes);

  Object::Items outputs;
  const Object mode = layer.Option("merge_mode");
  if (sequences) {
    for (const Value sequence : Merge(mode, forward.sequence, backward.sequence)) {
      outputs.push_back(
          SequenceOutput(ahead, arguments, inputs, sequence, ahead.Option("go_backwards", false)));
    }
  } else {
    outputs = Object::List(Merge(mode, forward.last, backward.last)).items();
  }
  if (ahead.Option("return_state", false)) {
    outputs.insert(outputs.end(), forward.states.begin(), forward.states.end());
    outputs.insert(outputs.end(), backward.states.begin(), backward.states.end());
  }
  return outputs.size() == 1 ? outputs[0] : Object::List(outputs);
}

// A cell that is called as a layer, on one step and its states.
Object CellLayer(Layer& layer, const Arguments& arguments) {
  Sweep sweep{ExpandDims(InputOf(arguments), 1)};
  for (const Object& state : arguments.Get(1, "states").Flatten())
    sweep.states.push_back(state.ToValue());
  const CellKind& kind = CellKindOf(layer);
  if (sweep.states.size() != kind.state_dims(layer, sweep.x).size())
    Fail<FormatError>("it is given {} states", sweep.states.size());
  const SweepResult result = kind.run(layer, sweep);
  return Object::Tuple({result.last, Object::List(result.states)});
}

Json Entry(std::string class_name, Json config) {
  return Json(
      Json::Object{{"class_name", Json(std::move(class_name))}, {"config", std::move(config)}});
}

void BuildCell(Layer& layer) {
  if (DeclareKeras1Gates(layer)) return;
  layer.AddWeight("kernel");
  layer.AddWeight("recurrent_kernel");
  if (layer.Option("use_bias", true)) layer.AddWeight("bias");
}

// An LSTM has all the options of its cell.
void BuildWithOwnCell(Layer& layer) {
  layer.AddChild("cell", Entry(layer.class_name() + "Cell", layer.config()));
}

void BuildConvLstm(Layer& layer) { layer.AddChild("cell", Entry("ConvLSTMCell", layer.config())); }

void BuildRnn(Layer& layer) {
  if (layer.Option("num_constants", 0) != 0) Fail<UnsupportedError>("its cell takes constants");
  layer.AddChild("cell", layer.config().At("cell"));
}

void BuildStack(Layer& layer) {
  for (const Json& cell : layer.config().At("cells").AsArray()) layer.AddChild("cells", cell, true);
}

void BuildBidirectional(Layer& layer) {
  const Layer& forward = layer.AddChild("forward_layer", layer.config().At("layer"));
  Json backward = layer.config()["backward_layer"];
  if (backward.is_null()) {
    Json::Object config = forward.config().AsObject();
    config.emplace_back("go_backwards", Json(!forward.Option("go_backwards", false)));
    backward = Entry(forward.class_name(), Json(std::move(config)));
  }
  layer.AddChild("backward_layer", backward);
}

constexpr LayerKind kLayers[] = {
    {"Bidirectional", Bidirectional, kNeedsFloats, BuildBidirectional},
    {"ConvLSTM1D", Rnn, kNeedsFloats, BuildConvLstm},
    {"ConvLSTM2D", Rnn, kNeedsFloats, BuildConvLstm},
    {"ConvLSTM3D", Rnn, kNeedsFloats, BuildConvLstm},
    {"ConvLSTMCell", CellLayer, 0, BuildCell},
    {"CuDNNGRU", Rnn, kNeedsFloats, BuildCell},
    {"CuDNNLSTM", Rnn, kNeedsFloats, BuildCell},
    {"GRU", Rnn, kNeedsFloats, BuildWithOwnCell},
    {"GRUCell", CellLayer, 0, BuildCell},
    {"LSTM", Rnn, kNeedsFloats, BuildWithOwnCell},
    {"LSTMCell", CellLayer, 0, BuildCell},
    {"RNN", Rnn, kNeedsFloats, BuildRnn},
    {"SimpleRNN", Rnn, kNeedsFloats, BuildWithOwnCell},
    {"SimpleRNNCell", CellLayer, 0, BuildCell},
    {"StackedRNNCells", CellLayer, 0, BuildStack},
};

}  // namespace

LayerTable RecurrentLayers() { return kLayers; }

}  // namespace vivace::keras
