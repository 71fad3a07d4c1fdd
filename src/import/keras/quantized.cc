#include "import/keras/quantized.h"

#include <algorithm>

#include "import/keras/layers/common.h"
#include "import/keras/parts.h"
#include "ops/array/gather.h"
#include "ops/math/matmul.h"
#include "ops/quantized/quantize.h"

namespace vivace::keras {
namespace {

bool IsInt8(const Layer& layer) { return layer.quantization() == "int8"; }
bool IsGrouped(const Layer& layer) { return !IsInt8(layer) && layer.quantization() != "int4/-1"; }

// A byte holds two neighbours along the last axis, the first in its low bits.
Value Unpacked(Value packed, int64_t count, DType dtype) {
  const Value bytes = Cast(packed, dtype);
  const Value high = Floor(bytes / 16);
  const Value low = bytes - Floor((bytes + 8) / 16) * 16;
  std::vector<Size> sizes = SizesOf(packed, 0, packed.rank() - 1);
  sizes.emplace_back(packed.size(-1) * 2);
  return Slice(Reshape(Stack({low, high}, -1), sizes), -1, 0, count);
}

Value Ungrouped(const Layer& layer, Value codes, Value scale, Value zero, int axis) {
  const Value groups = Cast(layer.Weight("g_idx"), DType::kInt32);
  const auto spread = [&](Value x) {
    return Gather(Cast(x, codes.dtype()), groups, {.axis = axis});
  };
  return (codes - spread(zero)) * spread(scale);
}

// The letters of an equation, with the ellipsis left out.
class Equation {
 public:
  explicit Equation(std::string_view text) {
    const size_t comma = text.find(',');
    const size_t arrow = text.find("->");
    if (comma >= arrow || arrow == std::string_view::npos)
      Fail<FormatError>("its equation {} is not of two operands", Quote(text));
    input_ = text.substr(0, comma);
    kernel_ = text.substr(comma + 1, arrow - comma - 1);
    output_ = text.substr(arrow + 2);
    from_end_ = input_.starts_with("...");
    std::erase(input_, '.');
    std::erase(output_, '.');
  }

  Shape SummedInputAxes() const {
    Shape axes;
    for (const char letter : input_) {
      if (IsSummed(letter)) axes.push_back(InputAxis(letter));
    }
    return axes;
  }

  // The kernel's shape, and that of the matrix in which its elements are stored in the same order.
  std::pair<Shape, Shape> KernelShapes(Value x, const std::vector<int64_t>& output_sizes) const {
    Shape shape;
    Shape rows;
    Shape columns;
    for (const char letter : kernel_) {
      const bool is_given = input_.find(letter) != std::string::npos;
      const size_t from_end = output_.size() - output_.find(letter);
      if (!is_given && (IsSummed(letter) || from_end > output_sizes.size()))
        Fail<FormatError>("its equation does not fit its output_shape");
      shape.push_back(is_given ? x.size(InputAxis(letter))
                               : output_sizes[output_sizes.size() - from_end]);
      (IsSummed(letter) ? rows : columns).push_back(shape.back());
    }
    return {shape, {ElementCount(rows), ElementCount(columns)}};
  }

 private:
  bool IsSummed(char letter) const { return output_.find(letter) == std::string::npos; }
  int InputAxis(char letter) const {
    return static_cast<int>(input_.find(letter) - (from_end_ ? input_.size() : 0));
  }

  std::string input_;
  std::string kernel_;
  std::string output_;
  bool from_end_;
};

// How the layer rounds its input.
struct Rounding {
  double lowest = -127;
  double highest = 127;
  double epsilon = 1e-7;
};

std::optional<Rounding> RoundingOf(const Layer& layer) {
  const Json& config = layer.config()["quantization_config"];
  if (config.is_null()) return IsInt8(layer) ? std::optional(Rounding()) : std::nullopt;
  const Json& quantizer = config["config"]["activation_quantizer"];
  if (quantizer.is_null()) return std::nullopt;
  const Json& options = quantizer["config"];
  if (quantizer["class_name"] != "AbsMaxQuantizer" || options["output_dtype"] != "int8") {
    Fail<UnsupportedError>("it rounds its input with {}", quantizer.Excerpt());
  }
  const Object::Items range = Object::FromJson(options.At("value_range")).items();
  if (range.size() != 2) Fail<FormatError>("its value_range is not a pair");
  return Rounding{range[0].AsDouble(), range[1].AsDouble(), options.At("epsilon").AsDouble()};
}

Value Int4Kernel(const Layer& layer, const Shape& shape, const Shape& matrix) {
  const Value packed = layer.Weight("kernel", Dims{matrix[0], (matrix[1] + 1) / 2});
  const Value codes = Unpacked(packed, matrix[1], layer.dtype());
  const Value scale = layer.Weight("scale");
  const Value kernel =
      IsGrouped(layer) ? Ungrouped(layer, codes, scale, layer.Weight("zero"), 0) : codes / scale;
  return Reshape(kernel, Ints({shape.begin(), shape.end()}));
}

}  // namespace

void DeclareScales(const Layer& layer, std::vector<std::shared_ptr<Layer::Slot>>& slots) {
  // A plain "int4" is from an older Keras, which packed it otherwise.
  if (!IsInt8(layer) && !layer.quantization().starts_with("int4/")) {
    Fail<UnsupportedError>("Keras quantized it to {}. Save the model before calling quantize",
                           Quote(layer.quantization()));
  }
  RoundingOf(layer);
  slots[0]->trainable = false;
  const auto add = [&](const char* name) {
    slots.push_back(std::make_shared<Layer::Slot>(Layer::Slot{name, false}));
  };
  add("scale");
  if (IsGrouped(layer)) {
    add("zero");
    add("g_idx");
  }
  if (layer.context().module.source.Text(parts::kLayout) == parts::kByPath) return;
  if (layer.Option("lora_rank", 0) != 0)
    Fail<UnsupportedError>("it is quantized and has LoRA factors. Save it as .keras");
  std::stable_partition(slots.begin(), slots.end(),
                        [](const auto& slot) { return slot->trainable; });
}

Value QuantizedProduct(const Layer& layer, std::string_view equation, Value x,
                       const std::vector<int64_t>& output_sizes) {
  const Equation letters(equation);
  const auto [shape, matrix] = letters.KernelShapes(x, output_sizes);
  const std::optional<Rounding> rounding = RoundingOf(layer);
  Value kernel;
  Value divisor = Scalar(1, layer.dtype());
  if (IsInt8(layer)) {
    const Value codes = layer.Weight("kernel", ToDims(shape));
    // An integer kernel multiplies rows that already span the bytes exactly.
    const bool spans_bytes =
        rounding && rounding->highest == INT8_MAX && rounding->lowest <= -INT8_MAX;
    kernel =
        Cast(spans_bytes ? DequantizeDynamic(codes, {.scales = {1}, .zero_points = {0}}) : codes,
             layer.dtype());
    divisor = layer.Weight("scale");
  } else {
    kernel = Int4Kernel(layer, shape, matrix);
  }
  if (rounding) {
    const Value largest = Reduce(ReduceFn::kMax, Abs(x), letters.SummedInputAxes(), true);
    const Value scale = Scalar(rounding->highest, x.dtype()) / (largest + rounding->epsilon);
    x = Activate(Unary(UnaryFn::kRound, x * scale),
                 Activation::Clamp(rounding->lowest, rounding->highest));
    // The product with a single 1 gives the scales the axes of the result.
    const Value one = Fill(Ints(std::vector<int64_t>(shape.size(), 1)), 1, x.dtype());
    divisor = Einsum(equation, {scale, one}) * divisor;
  }
  return Einsum(equation, {x, kernel}) / divisor;
}

Value QuantizedRows(const Layer& layer, FunctionRef<Value(Value)> rows_of) {
  const int64_t width = layer.Count("output_dim");
  const Dims stored = {layer.Count("input_dim"), IsInt8(layer) ? width : (width + 1) / 2};
  const Value rows = rows_of(layer.Weight("embeddings", stored));
  const Value codes =
      IsInt8(layer) ? Cast(rows, layer.dtype()) : Unpacked(rows, width, layer.dtype());
  const Value scale = rows_of(layer.Weight("scale"));
  return IsGrouped(layer) ? Ungrouped(layer, codes, scale, rows_of(layer.Weight("zero")), -1)
                          : codes / ExpandDims(scale, -1);
}

}  // namespace vivace::keras
