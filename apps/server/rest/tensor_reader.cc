#include "server/rest/tensor_reader.h"

#include <algorithm>
#include <charconv>

#include "base/half.h"
#include "base/visit.h"

namespace vivace::server {

TensorReader::TensorReader(const TensorSpec& spec) : spec_(spec) {
  if (spec.dtype == DType::kComplex64) {
    Refuse(Code::kUnimplemented, "Input {} is complex, which JSON cannot hold. Use gRPC.",
           Quote(spec.name));
  }
  if (spec.ragged_rank >= kMaxRank) internal::ThrowRankTooLarge();
  sizes_.fill(kAnySize);
  for (int level = 0; level < spec.ragged_rank; ++level) splits_.push_back({0});
  bytes_.reserve(512);
}

void TensorReader::ReadRow(JsonCursor& json) {
  sizes_[0] = std::max<int64_t>(sizes_[0], 0) + 1;
  list_levels_ = std::max(list_levels_, 1);
  Read(json, 1);
}

void TensorReader::Read(JsonCursor& json, int level) {
  if (json.Peek() == '[') {
    if (level == element_level_ || level == kMaxRank) {
      Refuse(Code::kInvalidArgument, "Encountered list at unexpected level: {} of input {}", level,
             Quote(spec_.name));
    }
    list_levels_ = std::max(list_levels_, level + 1);
    int64_t in_runs = 0;
    const int64_t others = json.ReadArray([&] {
      if (element_level_ == level + 1) in_runs += ReadRun(json);
      Read(json, level + 1);
    });
    EndList(level, in_runs + others);
    return;
  }
  if (level < list_levels_ || (level <= spec_.ragged_rank && spec_.ragged_rank > 0)) {
    Refuse(Code::kInvalidArgument, "JSON Value: {} found at incorrect level: {} of input {}",
           json.Excerpt(), level, Quote(spec_.name));
  }
  element_level_ = level;
  ReadElement(json);
}

void TensorReader::EndList(int level, int64_t size) {
  if (level >= 1 && level <= spec_.ragged_rank) {
    std::vector<int64_t>& splits = splits_[level - 1];
    splits.push_back(splits.back() + size);
    return;
  }
  if (sizes_[level] != kAnySize && sizes_[level] != size) {
    Refuse(Code::kInvalidArgument,
           "Encountered list at unexpected size: {} at level: {} expected size: {} of input {}",
           size, level, sizes_[level], Quote(spec_.name));
  }
  sizes_[level] = size;
}

// Nearly all of a request is runs of numbers, which this reads several times as fast as
// ReadElement. Returns how many there were.
int64_t TensorReader::ReadRun(JsonCursor& json) {
  if (spec_.dtype == DType::kFloat32) return ReadRunOf<float, double>(json);
  if (spec_.dtype == DType::kInt32) return ReadRunOf<int32_t>(json);
  if (spec_.dtype == DType::kInt64) return ReadRunOf<int64_t>(json);
  return spec_.dtype == DType::kUInt8 ? ReadRunOf<uint8_t>(json) : 0;
}

template <typename T, typename Parsed>
int64_t TensorReader::ReadRunOf(JsonCursor& json) {
  std::array<T, 64> chunk;
  for (int64_t count = 0;; count += chunk.size()) {
    size_t size = 0;
    for (Parsed value = 0; size < chunk.size() && json.TakeNumberAndComma(value); ++size) {
      chunk[size] = static_cast<T>(value);
    }
    bytes_.append(reinterpret_cast<const char*>(chunk.data()), size * sizeof(T));
    if (size < chunk.size()) return count + static_cast<int64_t>(size);
  }
}

void TensorReader::ReadElement(JsonCursor& json) {
  const JsonCursor start = json;
  const char first = json.Peek();
  if (first != '"' && first != '{') {
    if (AddWord(json.ReadWord())) return;
  } else if (spec_.dtype == DType::kString && (first == '"' || json.AtBase64())) {
    std::string storage;
    bytes_ += json.ReadBytes(storage);
    string_ends_.push_back(bytes_.size());
    return;
  }
  Refuse(Code::kInvalidArgument, "JSON Value: {} is not of expected type: {} for input {}",
         start.Excerpt(), spec_.dtype, Quote(spec_.name));
}

template <typename T>
void TensorReader::Add(T value) {
  bytes_.append(reinterpret_cast<const char*>(&value), sizeof(T));
}

bool TensorReader::AddWord(std::string_view word) {
  const DType dtype = spec_.dtype;
  bool fits = false;
  if (IsFloat(dtype)) {
    double value = 0;
    fits = ParseDouble(word, value);
    if (dtype == DType::kFloat32) Add(static_cast<float>(value));
    if (dtype == DType::kFloat64) Add(value);
    if (dtype == DType::kFloat16) Add(ToFloat16(static_cast<float>(value)));
    if (dtype == DType::kBFloat16) Add(ToBFloat16(static_cast<float>(value)));
  } else if (IsInteger(dtype)) {
    Visit<int32_t, int64_t, uint8_t, int8_t, int16_t, uint16_t, uint32_t, uint64_t>(
        dtype, [&](auto value) {
          const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
          fits = error == std::errc() && end == word.end();
          Add(value);
        });
  } else if (dtype == DType::kBool) {
    fits = word == "true" || word == "false";
    Add(word == "true");
  }
  return fits;
}

void TensorReader::Finish(std::vector<Tensor>& inputs) {
  const int ragged = spec_.ragged_rank;
  Shape shape(sizes_.begin() + ragged, sizes_.begin() + std::max(list_levels_, ragged));
  if (ragged > 0) {
    // Rows that are all empty do not show the shape of their values.
    const bool empty = splits_.back().back() == 0;
    if (empty) shape = spec_.shape ? spec_.shape->From(ragged) : Shape{0};
    shape[0] = splits_.back().back();
    std::ranges::replace(shape, kAnySize, 0);
  }
  if (spec_.dtype == DType::kString) {
    std::vector<std::string_view> strings;
    size_t start = 0;
    for (const size_t end : string_ends_) {
      strings.emplace_back(bytes_.data() + start, end - start);
      start = end;
    }
    inputs.push_back(Tensor::Of<std::string_view>(shape, strings));
  } else {
    inputs.push_back(Tensor::CopyOf({spec_.dtype, shape, bytes_.data()}));
  }
  for (const std::vector<int64_t>& splits : splits_) {
    inputs.push_back(Tensor::Of<int64_t>({std::ssize(splits)}, splits));
  }
}

}  // namespace vivace::server
