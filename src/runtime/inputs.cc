#include "runtime/inputs.h"

#include <algorithm>
#include <cmath>

#include "base/convert.h"
#include "base/visit.h"
#include "ops/array/gather.h"
#include "ops/math/unary.h"
#include "ops/nn/recurrent.h"

namespace vivace {
namespace {

// A node that looks the numbers of an input up in a table, as an embedding does.
struct Lookup {
  const Node* node;
  Dim rows;
  OutOfRange rule;
};

std::optional<Lookup> LookupIn(const Node& node, Value input) {
  const auto* gather = node.As<GatherOp>();
  const auto* fused = node.As<RecurrentOp>();
  if (gather == nullptr && (fused == nullptr || !node.input(RecurrentOp::kTable))) return {};
  Value ids = node.input(gather != nullptr ? 1 : RecurrentOp::kX);
  while (ids.node().As<CastOp>() || ids.node().op->traits().is_view) ids = ids.node().input(0);
  if (ids != input) return {};
  if (gather == nullptr)
    return Lookup{&node, node.input(RecurrentOp::kTable).dim(0), fused->out_of_range};
  const Value table = node.input(0);
  return Lookup{&node, table.ranked() ? table.dim(gather->axis) : Dim(), gather->out_of_range};
}

bool HoldsIds(Value input) {
  return std::ranges::any_of(input.node().graph->nodes,
                             [&](const auto& node) { return LookupIn(*node, input).has_value(); });
}

template <typename T>
void CheckIdsIn(std::span<const T> ids, const Lookup& lookup, const TensorSpec& spec) {
  const auto rows = static_cast<double>(lookup.rows.value());
  const double lowest = lookup.rule == OutOfRange::kCountFromEnd ? -rows : 0;
  for (const T id : ids) {
    const double whole = std::trunc(static_cast<double>(id));
    if (whole >= lowest && whole < rows) continue;
    // The lookup itself has quoted a number that float32 and int32 both hold.
    if (std::abs(whole) < 0x1p24) return;
    using Shown = std::conditional_t<std::is_integral_v<T>, T, double>;
    Fail<InputError>("index {} of input {} is out of range for {}: it must be from 0 to {}",
                     static_cast<Shown>(id), Quote(spec.name), Quote(lookup.node->origin),
                     lookup.rows - 1);
  }
}

void CheckHugeIds(const Function& function, std::span<const TensorView> inputs) {
  if (!function.graph || inputs.size() != function.graph->input_nodes.size()) return;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Value input = function.graph->input(i);
    const DType dtype = inputs[i].dtype();
    if (input.dtype() == DType::kString || dtype == DType::kString || dtype == DType::kComplex64 ||
        SizeOf(dtype) < 4) {
      continue;
    }
    for (const auto& node : function.graph->nodes) {
      const std::optional<Lookup> lookup = LookupIn(*node, input);
      if (!lookup || !lookup->rows.known()) continue;
      Visit<int64_t, int32_t, double, float, uint32_t, uint64_t>(dtype, [&]<typename T>(T) {
        CheckIdsIn(inputs[i].values<const T>(), *lookup, SpecOfTensor(function.signature, i));
      });
    }
  }
}

[[noreturn]] void ThrowWrongShape(const TensorSpec& spec, Value input, const Shape& shape) {
  if (spec.ragged_rank > 0) {
    Fail<InputError>(
        "ragged input {} has a part of shape {}, but the model takes {} with {} ragged "
        "axes",
        Quote(spec.name), shape, DescribeShape(spec.shape), spec.ragged_rank);
  }
  const Dims& dims = input.dims();
  std::string advice;
  if (shape.size() + 1 == dims.size() && Unify(dims.From(1), ToDims(shape))) {
    advice = " For a single example, add a batch axis: x[None].";
  } else if (shape.size() == 2 && dims.size() == 2 && Differ(dims[1], shape[1]) &&
             HoldsIds(input)) {
    advice = fmt::format(" Pad the rows with vivace.text.pad_sequences(rows, maxlen={}).", dims[1]);
  }
  Fail<InputError>("input {} has shape {}, but the model takes {}.{}", Quote(spec.name), shape,
                   DescribeShape(DeclaredShape(dims)), advice);
}

// Checks an open size of input `i` against the first place where its symbol appears.
void CheckSymbol(const Function& function, std::span<const TensorView> inputs, size_t i, int axis) {
  const Dim symbol = function.graph->input(i).dims()[axis];
  for (size_t j = 0; j <= i; ++j) {
    const std::optional<Dims>& dims = function.graph->input(j).info().dims;
    if (!dims) continue;
    const auto first =
        static_cast<int>(std::find(dims->begin(), dims->end(), symbol) - dims->begin());
    if (first == dims->size()) continue;
    if (inputs[j].dim(first) == inputs[i].dim(axis)) return;
    Fail<InputError>("input {} has shape {} and input {} has shape {}, but they must have {}",
                     Quote(SpecOfTensor(function.signature, j).name), inputs[j].shape(),
                     Quote(SpecOfTensor(function.signature, i).name), inputs[i].shape(),
                     axis == 0 ? "as many rows" : fmt::format("one size on axis {}", axis));
  }
}

void CheckSplits(const TensorSpec& spec, const TensorView& splits, int64_t count) {
  const auto fail = [&](const std::string& fault) {
    Fail<InputError>("the row splits of input {} {}", Quote(spec.name), fault);
  };
  if (splits.rank() != 1 || splits.size() == 0) fail(fmt::format("have shape {}", splits.shape()));
  const auto values = splits.values<const int64_t>();
  if (values.front() != 0) fail(fmt::format("start at {}, not at 0", values.front()));
  if (const auto fall = std::is_sorted_until(values.begin(), values.end()); fall != values.end()) {
    fail(fmt::format("fall from {} to {}", fall[-1], fall[0]));
  }
  if (values.back() != count)
    fail(fmt::format("end at {}, but there are {} values", values.back(), count));
}

template <typename From, typename To>
bool Fits(From x, bool exactly) {
  if constexpr (std::is_integral_v<From>) {
    return std::in_range<To>(x);
  } else {
    const double whole = std::trunc(x);
    return whole >= static_cast<double>(std::numeric_limits<To>::min()) &&
           whole < std::ldexp(1, std::numeric_limits<To>::digits) && (!exactly || whole == x);
  }
}

template <typename From>
void CheckRange(const TensorSpec& spec, std::span<const From> values, DType dtype) {
  Visit<int32_t, int64_t, uint8_t, int8_t, int16_t, uint16_t, uint32_t, uint64_t>(
      dtype, [&]<typename To>(To) {
        const bool quantized = spec.quantization.has_value();
        for (const From x : values) {
          if (Fits<From, To>(x, quantized)) continue;
          Fail<InputError>(
              "input {} has the value {}, which does not fit in {}{}", Quote(spec.name), x, dtype,
              quantized ? ". It is quantized: pass round(x / scale + zero_point)." : "");
        }
      });
}

}  // namespace

void CheckCount(const Signature& signature, size_t count) {
  if (count == TensorCount(signature.inputs)) return;
  std::string names;
  for (const TensorSpec& spec : signature.inputs) {
    names += (names.empty() ? ": " : ", ") + Quote(spec.name);
    if (spec.ragged_rank > 0) names += " (ragged: its values, then its row splits)";
  }
  Fail<InputError>("{} inputs were given, but the model takes {}{}", count,
                   TensorCount(signature.inputs), names);
}

void CheckShapes(const Function& function, std::span<const TensorView> inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Value input = function.graph->input(i);
    if (!input.ranked()) continue;
    const Dims& dims = input.dims();
    bool fits = dims.size() == inputs[i].rank();
    for (int axis = 0; fits && axis < dims.size(); ++axis) {
      fits = !Differ(dims[axis], inputs[i].dim(axis));
    }
    if (!fits) ThrowWrongShape(SpecOfTensor(function.signature, i), input, inputs[i].shape());
    for (int axis = 0; axis < dims.size(); ++axis) {
      if (!dims[axis].known()) CheckSymbol(function, inputs, i, axis);
    }
  }
}

void CheckRowSplits(const Signature& signature, std::span<const TensorView> inputs) {
  for (const TensorSpec& spec : signature.inputs) {
    int64_t count = inputs[0].rank() > 0 ? inputs[0].dim(0) : 0;
    for (int level = spec.ragged_rank; level > 0; --level) {
      CheckSplits(spec, inputs[level], count);
      count = inputs[level].size() - 1;
    }
    inputs = inputs.subspan(1 + spec.ragged_rank);
  }
}

void RethrowQuotingIds(const Module& module, int signature, std::span<const TensorView> inputs,
                       std::string_view model) {
  try {
    if (static_cast<size_t>(signature) < module.functions.size())
      CheckHugeIds(module.functions[signature], inputs);
    throw;
  } catch (const InputError&) {
    RethrowWithContext(model);
  }
}

void ConvertInput(const TensorSpec& spec, const TensorView& from, const TensorView& to) {
  const bool loses_part = from.dtype() == DType::kComplex64 && to.dtype() != DType::kComplex64;
  if (from.dtype() == DType::kString || to.dtype() == DType::kString || loses_part) {
    Fail<InputError>("input {} is {}, but the model takes {}", Quote(spec.name), from.dtype(),
                     to.dtype());
  }
  if (IsInteger(to.dtype()) && from.dtype() != DType::kBool) {
    if (from.dtype() == DType::kFloat16 || from.dtype() == DType::kBFloat16) {
      CheckRange<double>(spec, ToDoubles(from), to.dtype());
    } else {
      Visit<int64_t, int32_t, double, float, uint8_t, int8_t, int16_t, uint16_t, uint32_t,
            uint64_t>(from.dtype(),
                      [&]<typename T>(T) { CheckRange(spec, from.values<const T>(), to.dtype()); });
    }
  }
  Convert(from, to);
}

const TensorSpec& SpecOfTensor(const Signature& signature, size_t tensor) {
  for (const TensorSpec& spec : signature.inputs) {
    if (tensor <= static_cast<size_t>(spec.ragged_rank)) return spec;
    tensor -= 1 + spec.ragged_rank;
  }
  Fail<Error>("a signature has fewer inputs than its graph");
}

std::string DescribeShape(const std::optional<Shape>& declared) {
  if (!declared) return "any shape";
  std::string text = "(";
  for (int axis = 0; axis < declared->size(); ++axis) {
    const int64_t size = (*declared)[axis];
    if (axis > 0) text += ", ";
    text += size != kAnySize ? std::to_string(size) : axis == 0 ? "batch" : "any";
  }
  return text + (declared->size() == 1 ? ",)" : ")");
}

}  // namespace vivace
