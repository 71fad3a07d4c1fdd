#include "output/result.h"

#include <algorithm>
#include <cmath>

#include "base/convert.h"
#include "base/fail.h"
#include "wording.h"

namespace vivace::cli {
namespace {

template <typename T>
T ElementAs(const TensorView& tensor, int64_t index) {
  T value = 0;
  Convert({tensor.dtype(), {}, tensor.bytes() + index * SizeOf(tensor.dtype())}, {{}, &value});
  return value;
}

std::string FloatJson(float x) {
  if (!std::isfinite(x)) return Json(double{x}).Dump();
  const std::string text = fmt::format("{}", x);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

// Item `index` of those at a depth. The ragged axes come first, and then those of the values.
void AppendItem(const Output& output, int depth, int64_t index, std::string& text) {
  const auto ragged = static_cast<int>(output.splits.size());
  const int axis = depth - ragged + 1;
  if (depth >= ragged && axis >= output.values.rank()) {
    text += output.ElementJson(index);
    return;
  }
  const auto start = [&](int64_t i) {
    return depth < ragged ? IndexAt(output.splits[depth], i) : i * output.values.dim(axis);
  };
  text += '[';
  for (int64_t i = start(index); i < start(index + 1); ++i) {
    if (i > start(index)) text += ", ";
    AppendItem(output, depth + 1, i, text);
  }
  text += ']';
}

}  // namespace

int64_t Output::rows() const {
  return !splits.empty() ? splits[0].size() - 1 : is_scalar() ? 1 : values.dim(0);
}

std::string Output::RowJson(int64_t row) const {
  std::string text;
  AppendItem(*this, 0, row, text);
  return text;
}

std::string Output::ElementJson(int64_t index) const {
  switch (values.dtype()) {
    case DType::kString:
      return JsonText(values.data<std::string_view>()[index]).Dump();
    case DType::kBool:
      return values.data<bool>()[index] ? "true" : "false";
    case DType::kUInt64:
      return std::to_string(values.data<uint64_t>()[index]);
    case DType::kFloat64:
      return Json(values.data<double>()[index]).Dump();
    case DType::kComplex64: {
      const Complex64 number = values.data<Complex64>()[index];
      return fmt::format("[{}, {}]", FloatJson(number.real), FloatJson(number.imag));
    }
    default:
      return IsFloat(values.dtype()) ? FloatJson(ElementAs<float>(values, index))
                                     : std::to_string(ElementAs<int64_t>(values, index));
  }
}

std::vector<double> Output::Reals() const {
  std::vector<double> reals = ToDoubles(values);
  if (const auto& given = spec.quantization; given && given->scales.size() == 1) {
    for (double& x : reals) x = given->scales[0] * (x - static_cast<double>(given->zero_points[0]));
  }
  return reals;
}

Result::Result(const Signature& signature, std::span<const TensorView> tensors,
               std::span<const Row> rows, int64_t first_row)
    : inputs(rows), first_row(first_row) {
  for (const TensorSpec& spec : signature.outputs) {
    outputs.push_back({spec, tensors[0], tensors.subspan(1, spec.ragged_rank)});
    tensors = tensors.subspan(1 + spec.ragged_rank);
  }
}

bool Result::has_rows() const {
  return !outputs.empty() && std::ranges::all_of(outputs, [&](const Output& output) {
    return output.rows() == outputs[0].rows();
  });
}

std::string Result::Caption(int64_t row) const {
  const bool named = std::ssize(inputs) == outputs[0].rows() && !inputs[row].caption.empty();
  return named ? inputs[row].caption : std::to_string(first_row + row + 1);
}

}  // namespace vivace::cli
