#include "server/rest/replies.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/half.h"
#include "base/visit.h"
#include "formats/json.h"
#include "server/examples.h"
#include "server/rest/base64.h"

namespace vivace::server {
namespace {

// Six digits if they give the number back, else all that the type has.
template <typename T>
void WriteFloat(T value, std::string& out) {
  if (!std::isfinite(value)) {
    out += std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
    return;
  }
  char text[32];
  const auto print = [&](int digits) {
    return std::to_chars(text, std::end(text), value, std::chars_format::general, digits).ptr;
  };
  char* end = print(6);
  T parsed = 0;
  std::from_chars(text, end, parsed);
  if (parsed != value) end = print(std::numeric_limits<T>::max_digits10);
  out.append(text, end);
  if (std::none_of(text, end, [](char c) { return c == '.' || c == 'e'; })) out += ".0";
}

void WriteString(std::string_view text, std::string& out) { out += Json(std::string(text)).Dump(); }

void WriteBase64(std::string_view bytes, std::string& out) {
  out += R"({"b64": ")" + EncodeBase64(bytes) + "\"}";
}

template <typename F>
void WriteList(int64_t first, int64_t last, std::string& out, F write) {
  out += '[';
  for (int64_t i = first; i < last; ++i) {
    if (i > first) out += ", ";
    write(i);
  }
  out += ']';
}

// One output: its values, and the row splits of a ragged one.
class Output {
 public:
  Output(const TensorSpec& spec, std::span<const Tensor> parts)
      : name_(spec.name), values_(parts[0]), splits_(parts.subspan(1)) {
    if (values_.dtype() == DType::kComplex64) {
      Refuse(Code::kInvalidArgument, "Output {} is complex, which JSON cannot hold", Quote(name_));
    }
    for (const Tensor& splits : splits_) CheckSplits(splits);
  }

  std::string_view name() const { return name_; }
  int64_t rows() const {  // -1 for a scalar.
    return !splits_.empty() ? splits_[0].size() - 1 : values_.rank() > 0 ? values_.dim(0) : -1;
  }

  void WriteWhole(std::string& out) const {
    if (rows() < 0) return WriteElement(0, out);
    WriteList(0, rows(), out, [&](int64_t row) { WriteItem(0, row, out); });
  }

  // Item `i` of all those at a level of nesting. Level 0 holds the rows.
  void WriteItem(int level, int64_t i, std::string& out) const {
    const auto write = [&](int64_t next) { WriteItem(level + 1, next, out); };
    if (level < std::ssize(splits_)) {
      const int64_t* splits = splits_[level].data<int64_t>();
      return WriteList(splits[i], splits[i + 1], out, write);
    }
    const int axis = level + 1 - static_cast<int>(splits_.size());
    if (axis == values_.rank()) return WriteElement(i, out);
    WriteList(i * values_.dim(axis), (i + 1) * values_.dim(axis), out, write);
  }

 private:
  // A graph may compute anything and call it row splits.
  void CheckSplits(const Tensor& splits) const {
    const int64_t items = &splits != &splits_.back() ? (&splits)[1].size() - 1
                          : values_.rank() > 0       ? values_.dim(0)
                                                     : -1;
    const auto ends = splits.values<const int64_t>();
    if (ends.empty() || ends[0] != 0 || ends.back() != items || !std::ranges::is_sorted(ends)) {
      Refuse(Code::kInternal, "The row splits of output {} do not fit its values", Quote(name_));
    }
  }

  void WriteElement(int64_t i, std::string& out) const {
    switch (values_.dtype()) {
      case DType::kFloat32:
        return WriteFloat(values_.data<float>()[i], out);
      case DType::kFloat64:
        return WriteFloat(values_.data<double>()[i], out);
      case DType::kFloat16:
        return WriteFloat(ToFloat(values_.data<Float16>()[i]), out);
      case DType::kBFloat16:
        return WriteFloat(ToFloat(values_.data<BFloat16>()[i]), out);
      case DType::kBool:
        out += values_.data<bool>()[i] ? "true" : "false";
        return;
      case DType::kString:
        return (name_.ends_with("_bytes") ? WriteBase64 : WriteString)(
            values_.data<std::string_view>()[i], out);
      default:
        Visit<int32_t, int64_t, uint8_t, int8_t, int16_t, uint16_t, uint32_t, uint64_t>(
            values_.dtype(), [&]<typename T>(T) { out += std::to_string(values_.data<T>()[i]); });
    }
  }

  std::string_view name_;
  const Tensor& values_;
  std::span<const Tensor> splits_;
};

std::vector<Output> OutputsOf(const Job& job, std::span<const Tensor> tensors) {
  std::vector<Output> outputs;
  for (const TensorSpec& spec : job.method->signature->outputs) {
    outputs.emplace_back(spec, tensors.first(1 + spec.ragged_rank));
    tensors = tensors.subspan(1 + spec.ragged_rank);
  }
  if (outputs.empty()) Refuse(Code::kInvalidArgument, "The signature has no outputs");
  return outputs;
}

// A single output bare, and several by name.
template <typename F>
void WriteNamed(const std::vector<Output>& outputs, std::string& out, F write) {
  if (outputs.size() == 1) return write(outputs[0]);
  for (const Output& output : outputs) {
    out += &output == outputs.data() ? "{" : ", ";
    WriteString(output.name(), out);
    out += ": ";
    write(output);
  }
  out += '}';
}

}  // namespace

std::string RowsJson(const Job& job, std::span<const Tensor> tensors) {
  const std::vector<Output> outputs = OutputsOf(job, tensors);
  for (const Output& output : outputs) {
    if (output.rows() >= 0 && output.rows() == outputs[0].rows()) continue;
    Refuse(Code::kInvalidArgument, "Tensor name: {} has {}. Use the 'inputs' form.", output.name(),
           output.rows() < 0 ? "no shape information" : "inconsistent batch size");
  }
  std::string out;
  out.reserve(128);
  out += R"({"predictions": )";
  WriteList(0, outputs[0].rows(), out, [&](int64_t row) {
    WriteNamed(outputs, out, [&](const Output& output) { output.WriteItem(0, row, out); });
  });
  return std::move(out) + "}\n";
}

std::string ColumnsJson(const Job& job, std::span<const Tensor> tensors) {
  std::string out = R"({"outputs": )";
  WriteNamed(OutputsOf(job, tensors), out, [&](const Output& output) { output.WriteWhole(out); });
  return std::move(out) + "}\n";
}

std::string ClassesJson(const Job& job, std::span<const Tensor> outputs) {
  const std::vector<std::vector<ScoredClass>> rows = ClassesOf(job, outputs);
  std::string out = R"({"results": )";
  WriteList(0, std::ssize(rows), out, [&](int64_t row) {
    WriteList(0, std::ssize(rows[row]), out, [&](int64_t i) {
      out += '[';
      WriteString(rows[row][i].label, out);
      out += ", ";
      WriteFloat(rows[row][i].score, out);
      out += ']';
    });
  });
  return std::move(out) + "}\n";
}

std::string RegressionsJson(const Job& job, std::span<const Tensor> outputs) {
  const std::span<const float> values = RegressionsOf(job, outputs);
  std::string out = R"({"results": )";
  WriteList(0, std::ssize(values), out, [&](int64_t i) { WriteFloat(values[i], out); });
  return std::move(out) + "}\n";
}

}  // namespace vivace::server
