#include "server/rest/requests.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "server/examples.h"
#include "server/message.h"
#include "server/rest/replies.h"
#include "server/rest/tensor_reader.h"

namespace vivace::server {
namespace {

// The members of a request. Two are left unread, since the signature may come after them.
// Of a key that comes twice, the first counts.
struct Envelope {
  std::string signature;
  std::array<std::optional<JsonCursor>, 2> members;
};

Envelope ReadEnvelope(std::string_view body, std::array<std::string_view, 2> keys) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (body.starts_with(kByteOrderMark)) body.remove_prefix(kByteOrderMark.size());
  JsonCursor json(body);
  if (json.Peek() == 0) Refuse(Code::kInvalidArgument, "JSON Parse error: The document is empty");
  if (json.Peek() != '{') {
    Refuse(Code::kInvalidArgument, "JSON Value: {} Is not object", json.Excerpt());
  }
  Envelope envelope;
  bool has_signature = false;
  json.ReadObject([&](std::string_view key) {
    if (key == "signature_name" && !std::exchange(has_signature, true)) {
      if (json.Peek() != '"') {
        Refuse(Code::kInvalidArgument, "'signature_name' key must be a string value.");
      }
      std::string storage;
      envelope.signature = json.ReadString(storage);
      return;
    }
    for (size_t i = 0; i < keys.size(); ++i) {
      if (key == keys[i] && !envelope.members[i]) envelope.members[i] = json;
    }
    json.Skip();
  });
  return envelope;
}

bool AtNamedInputs(JsonCursor& json) { return json.Peek() == '{' && !json.AtBase64(); }

// A ragged input comes as nested lists, unless the request names its row splits.
const std::vector<TensorSpec>& SpecsFor(JsonCursor json, const Method& method) {
  const std::vector<TensorSpec>& whole = method.signature->inputs;
  if (whole.size() == method.flat_inputs.size() || !AtNamedInputs(json)) return whole;
  bool in_parts = false;
  json.ReadObject([&](std::string_view key) {
    in_parts |= std::ranges::count(whole, key, &TensorSpec::name) == 0 &&
                std::ranges::count(method.flat_inputs, key, &TensorSpec::name) > 0;
    json.Skip();
  });
  return in_parts ? method.flat_inputs : whole;
}

void RequireOneInput(const std::vector<TensorSpec>& specs, std::string_view member) {
  if (specs.size() == 1) return;
  Refuse(Code::kInvalidArgument, "{} is a plain value or list, but the signature has {} inputs",
         member, specs.size());
}

bool TakesDefault(const TensorReader& reader, const Method& method) {
  return reader.unread() && method.defaults.contains(reader.name());
}

std::vector<Tensor> Finish(std::vector<TensorReader>& readers, const Method& method) {
  std::vector<Tensor> inputs;
  for (TensorReader& reader : readers) {
    TakesDefault(reader, method) ? inputs.push_back(method.defaults.at(reader.name()))
                                 : reader.Finish(inputs);
  }
  return inputs;
}

std::vector<Tensor> ReadRows(JsonCursor json, const Method& method) {
  if (json.Peek() != '[') Refuse(Code::kInvalidArgument, "Expecting 'instances' to be a list");
  const std::vector<TensorSpec>& specs = method.signature->inputs;
  std::vector<TensorReader> readers(specs.begin(), specs.end());
  int64_t rows = 0;
  json.ReadArray([&] {
    ++rows;
    if (!AtNamedInputs(json)) {
      RequireOneInput(specs, "An instance");
      return readers[0].ReadRow(json);
    }
    json.ReadObject([&](std::string_view key) {
      const auto spec = std::ranges::find(specs, key, &TensorSpec::name);
      if (spec == specs.end()) {
        Refuse(Code::kInvalidArgument, "JSON object: does not have named input: {}", key);
      }
      readers[spec - specs.begin()].ReadRow(json);
    });
    for (size_t i = 0; i < specs.size(); ++i) {
      if (readers[i].rows() == rows || TakesDefault(readers[i], method)) continue;
      Refuse(Code::kInvalidArgument, "Element {} of 'instances' must have the key {}, once",
             rows - 1, Quote(specs[i].name));
    }
  });
  if (rows == 0) Refuse(Code::kInvalidArgument, "No values in 'instances' array");
  return Finish(readers, method);
}

std::vector<Tensor> ReadColumns(JsonCursor json, const Method& method) {
  const std::vector<TensorSpec>& specs = SpecsFor(json, method);
  std::vector<TensorReader> readers(specs.begin(), specs.end());
  if (!AtNamedInputs(json)) {
    RequireOneInput(specs, "inputs");
    readers[0].ReadWhole(json);
    return Finish(readers, method);
  }
  json.ReadObject([&](std::string_view key) {
    const size_t i = std::ranges::find(specs, key, &TensorSpec::name) - specs.begin();
    // TensorFlow Serving passes over other names, but here a misspelt one would get the default.
    if (i == specs.size() && !method.defaults.empty()) {
      Refuse(Code::kInvalidArgument, "JSON object: does not have named input: {}", key);
    }
    if (i == specs.size() || !readers[i].unread()) return json.Skip();
    readers[i].ReadWhole(json);
  });
  for (size_t i = 0; i < specs.size(); ++i) {
    if (!readers[i].unread() || TakesDefault(readers[i], method)) continue;
    Refuse(Code::kInvalidArgument, "Missing named input: {} in 'inputs' object.", specs[i].name);
  }
  return Finish(readers, method);
}

// The fields of a Feature.
enum FeatureKind { kNoValues = 0, kBytesList = 1, kFloatList = 2, kInt64List = 3 };

FeatureKind ReadFeatureValue(JsonCursor& json, Message& list) {
  constexpr int kValue = 1;
  if (json.Peek() == '"' || json.AtBase64()) {
    std::string storage;
    list.Text(kValue, json.ReadBytes(storage));
    return kBytesList;
  }
  const bool nested = json.Peek() == '[' || json.Peek() == '{';
  const std::string_view word = nested ? json.Excerpt() : json.ReadWord();
  int64_t whole = word == "true" ? 1 : 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), whole);
  if ((error == std::errc() && end == word.end()) || word == "true" || word == "false") {
    list.Int(kValue, whole);
    return kInt64List;
  }
  double number = 0;
  if (!ParseDouble(word, number)) {
    Refuse(Code::kInvalidArgument, "JSON Value: {} cannot be the value of a feature", word);
  }
  list.Float(kValue, static_cast<float>(number));
  return kFloatList;
}

Message ReadFeature(JsonCursor& json, std::string_view name) {
  Message list;
  FeatureKind kind = kNoValues;
  const auto read = [&] {
    const FeatureKind before = std::exchange(kind, ReadFeatureValue(json, list));
    if (before == kNoValues || before == kind) return;
    Refuse(Code::kInvalidArgument, "Feature {} has values of more than one type", Quote(name));
  };
  json.Peek() == '[' ? static_cast<void>(json.ReadArray(read)) : read();
  return kind == kNoValues ? Message() : Message().Add(kind, list);
}

std::string ReadExample(JsonCursor& json) {
  enum { kFeatures = 1, kFeature = 1 };
  if (json.Peek() != '{') {
    Refuse(Code::kInvalidArgument, "JSON Value: {} Example must be JSON object.", json.Excerpt());
  }
  Message features;
  json.ReadObject(
      [&](std::string_view name) { features.Entry(kFeature, name, ReadFeature(json, name)); });
  return Message().Add(kFeatures, features).Take();
}

}  // namespace

void DecodeJsonPredict(std::string_view body, Job& job) {
  const Envelope envelope = ReadEnvelope(body, {"instances", "inputs"});
  job.method = job.servable->Find(envelope.signature);
  if (job.method == nullptr) {
    Refuse(Code::kInvalidArgument, "Serving signature name: {} not found in signature def",
           Quote(envelope.signature.empty() ? "serving_default" : envelope.signature));
  }
  const auto& [rows, columns] = envelope.members;
  if (!rows && !columns) Refuse(Code::kInvalidArgument, "Missing 'inputs' or 'instances' key");
  if (rows && columns) Refuse(Code::kInvalidArgument, "Give 'inputs' or 'instances', not both");
  job.inputs = rows ? ReadRows(*rows, *job.method) : ReadColumns(*columns, *job.method);
  job.encode = rows ? RowsJson : ColumnsJson;
}

void DecodeJsonExamples(std::string_view body, Job& job, const Options& options) {
  Envelope envelope = ReadEnvelope(body, {"examples", "context"});
  std::optional<JsonCursor>& list = envelope.members[0];
  std::optional<JsonCursor>& context = envelope.members[1];
  if (!list || list->Peek() != '[') {
    Refuse(Code::kInvalidArgument, "The request needs 'examples', a list of objects");
  }
  std::vector<std::string> examples;
  list->ReadArray([&] { examples.push_back(ReadExample(*list)); });
  PrepareExamples(job, envelope.signature, std::move(examples),
                  context ? ReadExample(*context) : "", options);
  job.encode = job.api == Api::kClassify ? ClassesJson : RegressionsJson;
}

}  // namespace vivace::server
