#include "fuzz/mutators.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "base/convert.h"
#include "import/serialized.h"

namespace vivace::fuzz {
namespace {

// Small numbers, which make other sound models, and those at which arithmetic overflows.
int64_t Number(Mutation& mutation) {
  if (mutation.OneIn(2)) return static_cast<int64_t>(mutation.Below(13)) - 3;
  constexpr int kPowers[] = {4, 6, 8, 12, 16, 24, 30, 31, 32, 40, 48, 62, 63};
  const uint64_t power = uint64_t{1} << kPowers[mutation.Below(std::size(kPowers))];
  const uint64_t number = power - mutation.Below(2);
  return static_cast<int64_t>(mutation.OneIn(4) ? -number : number);
}

// Where the value or key that starts at `first` ends.
size_t EndOfJson(std::string_view text, size_t first) {
  int depth = 0;
  bool quoted = false;
  for (size_t i = first; i < text.size(); ++i) {
    const char c = text[i];
    if (quoted && c == '\\') ++i;
    if (c == '"') quoted = !quoted;
    if (quoted) continue;
    if (depth == 0 && std::string_view(",:]}").find(c) != std::string_view::npos) return i;
    depth += c == '[' || c == '{' ? 1 : c == ']' || c == '}' ? -1 : 0;
  }
  return text.size();
}

// A value or a key, as its start and its length.
std::pair<size_t, size_t> PieceOfJson(std::string_view text, Mutation& mutation) {
  const size_t first = text.find_first_of(":[,", mutation.Below(text.size())) + 1;
  return {first, EndOfJson(text, first) - first};
}

// The encoded fields of a message, or none if these bytes are not one.
std::vector<std::string> FieldsOf(const std::string& message) try {
  std::vector<std::string> fields;
  protozero::pbf_reader reader(message);
  for (const char* start = message.data(); reader.next(); start = reader.data().data()) {
    reader.skip();
    fields.emplace_back(start, reader.data().data());
  }
  return fields;
} catch (const protozero::exception&) {
  return {};
}

void MutateField(std::string& field, Mutation& mutation) {
  protozero::pbf_reader reader(field);
  reader.next();
  std::string changed;
  if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
    std::string inner = reader.get_bytes();
    MutateProto(inner, mutation);
    protozero::pbf_writer(changed).add_bytes(reader.tag(), inner);
  } else {
    protozero::pbf_writer(changed).add_int64(reader.tag(), Number(mutation));
  }
  field = changed;
}

// The elements repeat as often as it takes.
Tensor Refilled(const Tensor& tensor, const Shape& shape) {
  if (ElementCount(shape) > 1 << 12) return tensor;
  const Tensor filled = Tensor::Zeros(tensor.dtype(), shape);
  for (size_t i = 0; tensor.size() > 0 && i < filled.byte_size(); ++i) {
    filled.bytes()[i] = tensor.bytes()[i % tensor.byte_size()];
  }
  return Tensor::CopyOf(filled);
}

// The other axes of an empty tensor may be of any size.
int64_t SizeFor(const Shape& shape, Mutation& mutation) {
  if (ElementCount(shape) == 0 && mutation.OneIn(2)) return int64_t{1} << mutation.Below(44);
  return static_cast<int64_t>(mutation.Below(mutation.OneIn(4) ? 40 : 5));
}

void MutateTensor(Tensor& tensor, Mutation& mutation) {
  Shape shape = tensor.shape();
  if (tensor.size() == 0 || mutation.OneIn(4)) {
    if (shape.empty() || (shape.size() < kMaxRank && mutation.OneIn(4))) shape.push_back(1);
    shape[static_cast<int>(mutation.Below(shape.size()))] = SizeFor(shape, mutation);
    if (mutation.OneIn(4)) shape.pop_back();
    tensor = Refilled(tensor, shape);
  } else if (tensor.dtype() == DType::kString) {
    const auto views = tensor.values<std::string_view>();
    std::vector<std::string> strings(views.begin(), views.end());
    MutateBinary(strings[mutation.Below(strings.size())], mutation);
    tensor = Tensor::OfStrings(shape, strings);
  } else {
    constexpr double kReals[] = {NAN, INFINITY, -INFINITY, 3e38, -3e38, 1e-40, -0.0, 0.5};
    const bool real = IsFloat(tensor.dtype()) && mutation.OneIn(2);
    const size_t offset = mutation.Below(tensor.size()) * SizeOf(tensor.dtype());
    Convert(real ? Tensor::Scalar(kReals[mutation.Below(std::size(kReals))])
                 : Tensor::Scalar(Number(mutation)),
            {tensor.dtype(), {}, tensor.bytes() + offset});
  }
}

// Axes of one size often have to stay so: this changes them together.
void MutateEqualAxes(const Shape& example, Source& call, Mutation& mutation) {
  const int64_t before = example[static_cast<int>(mutation.Below(example.size()))];
  const int64_t after = SizeFor(example, mutation);
  for (Source::Part& part : call.parts) {
    Shape shape = part.value.shape();
    if (int64_t* size = std::ranges::find(shape, before); size != shape.end()) *size = after;
    part.value = Refilled(part.value, shape);
  }
}

void MutatePart(Source::Part& part, Mutation& mutation) {
  const Tensor& value = part.value;
  if (value.dtype() != DType::kUInt8 || value.rank() != 1)
    return MutateTensor(part.value, mutation);
  std::string text(reinterpret_cast<const char*>(value.bytes()), value.byte_size());
  const Mutator mutate = part.name.ends_with(".pb") ? MutateProto
                         : text.starts_with('{')    ? MutateJson
                                                    : MutateBinary;
  mutate(text, mutation);
  part.value = Tensor::CopyOf({DType::kUInt8, {std::ssize(text)}, text.data()});
}

}  // namespace

void MutateBinary(std::string& bytes, Mutation& mutation) {
  const size_t width = size_t{1} << mutation.Below(4);
  if (bytes.size() < width || mutation.OneIn(3)) return mutation.edit_bytes(bytes);
  size_t offset = mutation.Below(bytes.size() / width) * width;
  // Long runs of zeros are padding.
  if (const size_t next = bytes.find_first_not_of('\0', offset);
      next != std::string::npos && next > offset + 16) {
    offset = std::min(next / width * width, bytes.size() - width);
  }
  const int64_t number = Number(mutation);
  std::memcpy(&bytes[offset], &number, width);
}

void MutateJson(std::string& text, Mutation& mutation) {
  if (text.empty() || mutation.OneIn(16)) return mutation.edit_bytes(text);
  if (const size_t digit = text.find_first_of("0123456789", mutation.Below(text.size()));
      digit != std::string::npos && mutation.OneIn(2)) {
    const size_t end = text.find_first_not_of("0123456789.", digit);
    text.replace(digit, end - digit, std::to_string(Number(mutation)));
    return;
  }
  constexpr std::string_view kValues[] = {"null", "true", "false", "[]",  "{}",   "\"\"",
                                          "[0]",  "-1",   "0.5",   "NaN", "1e300"};
  const auto [first, size] = PieceOfJson(text, mutation);
  std::string other(kValues[mutation.Below(std::size(kValues))]);
  if (mutation.OneIn(2)) {
    const auto [other_first, other_size] = PieceOfJson(text, mutation);
    other = text.substr(other_first, other_size);
  } else if (mutation.OneIn(4)) {
    other = text.substr(first, size);
    mutation.edit_bytes(other);
  }
  if (mutation.OneIn(8)) other = text.substr(first, size) + "," + other;
  text.replace(first, size, other);
}

void MutateProto(std::string& message, Mutation& mutation) {
  std::vector<std::string> fields = FieldsOf(message);
  if (fields.empty() || mutation.OneIn(64)) return MutateBinary(message, mutation);
  // A long field has more in it to change, so it is chosen more often.
  size_t chosen = 0;
  for (size_t at = mutation.Below(message.size()); at >= fields[chosen].size(); ++chosen) {
    at -= fields[chosen].size();
  }
  if (mutation.OneIn(4)) chosen = mutation.Below(fields.size());
  if (mutation.OneIn(24)) {
    fields[chosen].clear();
  } else if (mutation.OneIn(16)) {
    fields[chosen] += fields[mutation.Below(fields.size())];
  } else {
    MutateField(fields[chosen], mutation);
  }
  message.clear();
  for (const std::string& field : fields) message += field;
}

void MutateSerialized(std::string& model, Mutation& mutation) try {
  Source source = Deserialize(Blob::Borrow(model));
  if (source.parts.empty() || mutation.OneIn(32)) return MutateBinary(model, mutation);
  const auto graph = std::find_if(source.parts.begin(), source.parts.end(), [](const auto& part) {
    return part.name == "config" || part.name.ends_with(".pb");
  });
  const bool any = graph == source.parts.end() || mutation.OneIn(4);
  MutatePart(any ? source.parts[mutation.Below(source.parts.size())] : *graph, mutation);
  model = Serialize(source);
} catch (const Error&) {
  MutateBinary(model, mutation);
}

void MutateCall(std::string& call, Mutation& mutation) try {
  Source source = Deserialize(Blob::Borrow(call));
  if (source.parts.empty()) return MutateBinary(call, mutation);
  Tensor& input = source.parts[mutation.Below(source.parts.size())].value;
  if (input.rank() > 0 && mutation.OneIn(3)) {
    MutateEqualAxes(input.shape(), source, mutation);
  } else {
    MutateTensor(input, mutation);
  }
  call = Serialize(source);
} catch (const Error&) {
  MutateBinary(call, mutation);
}

}  // namespace vivace::fuzz
