#include "input/elements.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/convert.h"
#include "base/visit.h"
#include "subject.h"
#include "text/numbers.h"
#include "text/split.h"
#include "wording.h"

namespace vivace::cli {
namespace {

void AddNested(const Json& value, const Shape& shape, int axis, Elements& elements) {
  if (axis == shape.size()) return elements.AddJson(value);
  if (!value.is_array() || std::ssize(value.AsArray()) != shape[axis]) {
    Fail<InputError>("{} stands where a list of {} should, as in the lists before it",
                     value.Excerpt(), shape[axis]);
  }
  for (const Json& item : value.AsArray()) AddNested(item, shape, axis + 1, elements);
}

bool Matches(const Shape& declared, const Shape& shape) {
  return std::equal(
      declared.begin(), declared.end(), shape.begin(), shape.end(),
      [](int64_t wanted, int64_t size) { return wanted == kAnySize || wanted == size; });
}

// The declared shape that holds `count` elements, if at most one of its sizes is open.
std::optional<Shape> Folded(Shape declared, int64_t count) {
  if (std::count(declared.begin(), declared.end(), kAnySize) > 1) return std::nullopt;
  if (int64_t* open = std::find(declared.begin(), declared.end(), kAnySize);
      open != declared.end()) {
    *open = 1;
    *open = count / std::max<int64_t>(ElementCount(declared), 1);
  }
  return ElementCount(declared) == count ? std::optional(declared) : std::nullopt;
}

}  // namespace

void Elements::AddText(std::string_view text, NumberStyle& style) {
  if (dtype_ == DType::kString) {
    CheckUtf8(text);
    strings_.emplace_back(text);
    return;
  }
  const std::string number = style.Plain(text);
  if (number.empty()) Fail<InputError>("the value is missing");
  if (const auto whole = ParseNumber<int64_t>(number)) return AddWhole(*whole);
  if (const auto real = ParseNumber<double>(number)) return AddReal(*real);
  const std::string word = Lowercase(number);
  if (word == "true" || word == "false") return AddWhole(word == "true" ? 1 : 0);
  Fail<InputError>("{} is not a number", Quote(text));
}

void Elements::AddJson(const Json& value) {
  if (dtype_ == DType::kString) {
    if (!value.is_string()) Fail<InputError>("{} is not a string", value.Excerpt());
    strings_.push_back(value.AsString());
  } else if (value.is_bool()) {
    AddWhole(value.AsBool() ? 1 : 0);
  } else if (value.is_int()) {
    AddWhole(value.AsInt());
  } else if (value.is_number()) {
    AddReal(value.AsDouble());
  } else {
    Fail<InputError>("{} is not a number{}", value.Excerpt(),
                     value.is_string() ? ". Remove its quotes, or for text pass --tokenizer." : "");
  }
}

void Elements::AddReal(double number) {
  if (dtype_ != DType::kBool && !IsInteger(dtype_)) {
    if (dtype_ != DType::kFloat64 && std::isfinite(number) &&
        std::abs(number) > std::numeric_limits<float>::max()) {
      Fail<InputError>("{} does not fit in {}", number, dtype_);
    }
    return reals_.push_back(number);
  }
  // Past 2^53 a double is no longer the number that was written.
  if (std::trunc(number) != number || std::abs(number) > 0x1p53) {
    Fail<InputError>("{} does not fit in {}", number, dtype_);
  }
  AddWhole(static_cast<int64_t>(number));
}

void Elements::AddWhole(int64_t number) {
  bool fits = number == 0 || number == 1;
  if (IsInteger(dtype_)) {
    Visit<int32_t, int64_t, uint8_t, int8_t, int16_t, uint16_t, uint32_t, uint64_t>(
        dtype_, [&]<typename T>(T) { fits = std::in_range<T>(number); });
  } else if (dtype_ != DType::kBool) {
    return reals_.push_back(static_cast<double>(number));
  }
  if (!fits) Fail<InputError>("{} does not fit in {}", number, dtype_);
  wholes_.push_back(number);
}

Tensor Elements::Finish(const Shape& shape) const {
  if (dtype_ == DType::kString) return Tensor::OfStrings(shape, strings_);
  Tensor tensor = Tensor::Uninitialized(dtype_, shape);
  Convert(reals_.empty() ? TensorView(shape, wholes_.data()) : TensorView(shape, reals_.data()),
          tensor);
  return tensor;
}

Tensor TensorOfJson(const Json& value, DType dtype) {
  Shape shape;
  for (const Json* first = &value; first != nullptr && first->is_array();) {
    shape.push_back(std::ssize(first->AsArray()));
    first = shape.back() > 0 ? first->AsArray().data() : nullptr;
  }
  Elements elements(dtype);
  AddNested(value, shape, 0, elements);
  return elements.Finish(shape);
}

void CheckUtf8(std::string_view text) {
  if (WellFormed(text) == text) return;
  Fail<InputError>("{} is not UTF-8. Save the file as UTF-8.", Quote(text));
}

bool IsOneExample(const TensorSpec& spec, int rank) {
  if (!spec.shape || rank + 1 != spec.shape->size()) return false;
  return rank == 0 || spec.shape->back() != 1;  // As for Keras, a batch may lack a last axis of 1.
}

Tensor FitExample(const TensorSpec& spec, const Tensor& example) {
  if (!spec.shape) return example;
  const Shape declared = Tail(*spec.shape);
  const Shape& shape = example.shape();
  if (Matches(declared, shape)) return example;

  Shape longer = shape;
  longer.push_back(1);
  std::vector<Shape> readings = {longer};
  if (!shape.empty() && shape.back() == 1) readings.push_back(shape.Sub(0, shape.size() - 1));
  if (!shape.empty() && shape[0] == 1) readings.push_back(shape.From(1));
  if (const auto folded = Folded(declared, example.size()); folded && shape.size() <= 1) {
    readings.push_back(*folded);
  }
  for (const Shape& reading : readings) {
    if (Matches(declared, reading)) return example.Reshaped(reading);
  }
  Fail<InputError>("the row has shape {}, but input {} takes {}", shape, Quote(spec.name),
                   DescribeShape(spec.shape));
}

}  // namespace vivace::cli
