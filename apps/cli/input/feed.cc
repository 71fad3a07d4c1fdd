#include "input/feed.h"

#include <algorithm>

#include "base/convert.h"
#include "base/fail.h"
#include "base/files.h"
#include "input/elements.h"
#include "wording.h"

namespace vivace::cli {
namespace {

constexpr int64_t kFreeRows = 256;
constexpr size_t kBatchBytes = size_t{1} << 20;

constexpr std::pair<std::string_view, decltype(&OpenNpy)> kReaders[] = {
    {"npy", OpenNpy},         {"npz", OpenNpz},          {"json", OpenJson},
    {"jsonl", OpenJsonLines}, {"ndjson", OpenJsonLines}, {"csv", OpenCsv},
    {"tsv", OpenCsv},         {"txt", OpenText},         {"jpg", OpenPicture},
    {"jpeg", OpenPicture},    {"png", OpenPicture},      {"bmp", OpenPicture},
    {"gif", OpenPicture},     {"webp", OpenPicture},
};

// Whether a file names the inputs that it holds. Several such files follow each other, where others
// are taken to hold an input each.
bool NamesItsInputs(const std::string& path) {
  const std::string kind = ExtensionOf(path);
  return kind == "csv" || kind == "tsv" || kind == "jsonl" || kind == "ndjson" || kind == "npz";
}

// Whether the inputs could all have rows on axis 0.
bool HasRows(const Signature& signature) {
  std::optional<int64_t> rows;
  for (const TensorSpec& spec : signature.inputs) {
    if (!spec.shape) continue;
    if (spec.shape->empty() || (rows && *rows != (*spec.shape)[0])) return false;
    rows = (*spec.shape)[0];
  }
  return true;
}

bool Stackable(const Signature& signature, const Row& a, const Row& b) {
  for (size_t i = 0; i < a.examples.size(); ++i) {
    const auto fixed_part = [&](const Row& row) {
      const Shape& shape = row.examples[i].shape();
      return signature.inputs[i].ragged_rank > 0 ? Tail(shape) : shape;
    };
    if (a.examples[i].dtype() != b.examples[i].dtype() || fixed_part(a) != fixed_part(b))
      return false;
  }
  return true;
}

// The examples of one input, one after another, under `shape`.
Tensor Concatenate(std::span<const Row> rows, size_t input, const Shape& shape) {
  Tensor joined = Tensor::Uninitialized(rows[0].examples[input].dtype(), shape);
  std::byte* out = joined.bytes();
  for (const Row& row : rows) {
    out = std::copy_n(row.examples[input].bytes(), row.examples[input].byte_size(), out);
  }
  return joined.dtype() == DType::kString ? Tensor::CopyOf(joined) : joined;
}

}  // namespace

std::vector<Tensor> Stack(const Signature& signature, std::span<const Row> rows) {
  std::vector<Tensor> tensors;
  for (size_t i = 0; i < signature.inputs.size(); ++i) {
    const TensorSpec& spec = signature.inputs[i];
    Shape shape = rows[0].examples[i].shape();
    if (spec.ragged_rank == 0) {
      if (!spec.shape || !spec.shape->empty()) shape.Insert(0, std::ssize(rows));
      tensors.push_back(Concatenate(rows, i, shape));
      continue;
    }
    if (spec.ragged_rank > 1 || shape.empty()) {
      Fail<UnsupportedError>("input {} is ragged, and only rows that are one list can be read",
                             Quote(spec.name));
    }
    std::vector<int64_t> splits = {0};
    for (const Row& row : rows) splits.push_back(splits.back() + row.examples[i].dim(0));
    shape[0] = splits.back();
    tensors.push_back(Concatenate(rows, i, shape));
    tensors.push_back(Tensor::Of<int64_t>({std::ssize(splits)}, splits));
  }
  return tensors;
}

Feed::Feed(const Subject& subject, const InputOptions& options, int64_t most_rows)
    : signature_(subject.signature()), options_(options), encoder_(options) {
  AssignFiles(subject.inspector().needs_input_names(subject.place()));
  const Batching batching = subject.inspector().batching(subject.place());
  if (!HasRows(signature_)) return;
  if (subject.fixed_rows() > 0) {
    most_rows_ = subject.fixed_rows();
  } else if (most_rows > 0) {
    most_rows_ = most_rows;
  } else {
    most_rows_ = batching.independent ? kFreeRows : batching.customary_rows;
    bounded_bytes_ = batching.independent;
  }
}

void Feed::AssignFiles(bool needs_names) {
  const std::vector<TensorSpec>& specs = signature_.inputs;
  std::vector<std::vector<std::string>> named(specs.size());
  std::vector<std::string> unnamed;
  for (const std::string& argument : options_.files) {
    const auto spec = std::ranges::find_if(
        specs, [&](const TensorSpec& one) { return argument.starts_with(one.name + "="); });
    if (spec != specs.end()) {
      named[spec - specs.begin()].push_back(argument.substr(spec->name.size() + 1));
    } else if (const size_t mark = argument.find('='); mark != argument.npos && !IsFile(argument)) {
      throw UsageError(fmt::format("the model has no input {}, only {}",
                                   Quote(argument.substr(0, mark)), NamesOf(specs)));
    } else {
      unnamed.push_back(argument);
    }
  }

  Source rest = {.paths = unnamed};
  for (size_t i = 0; i < specs.size(); ++i) {
    Source& source = named[i].empty() ? rest : sources_.emplace_back(Source{.paths = named[i]});
    source.inputs.push_back(i);
    source.specs.push_back(specs[i]);
  }
  if (rest.inputs.size() == unnamed.size() &&
      (unnamed.size() < 2 || !std::ranges::all_of(unnamed, NamesItsInputs))) {
    if (needs_names && unnamed.size() > 1) {
      throw UsageError(fmt::format(
          "the model knows its inputs by name, not by order. Give NAME=FILE for each of {}",
          NamesOf(rest.specs)));
    }
    for (size_t i = 0; i < unnamed.size(); ++i) {
      sources_.push_back({{rest.inputs[i]}, {rest.specs[i]}, {unnamed[i]}});
    }
  } else if (unnamed.empty()) {
    throw UsageError("no file is given for " + NamesOf(rest.specs));
  } else if (rest.inputs.empty()) {
    throw UsageError("no input is left for " + unnamed[0]);
  } else {
    sources_.push_back(std::move(rest));
  }
}

void Feed::Open(Source& source) {
  const std::string& path = source.paths[source.current];
  const std::string format = options_.format.empty() ? ExtensionOf(path) : options_.format;
  for (const auto& [extension, open] : kReaders) {
    if (extension != format) continue;
    source.reader = open({path, source.specs, options_, encoder_, source.features});
    return;
  }
  throw UsageError(
      fmt::format("the kind of {} is not known. Pass --input-format npy, npz, json, jsonl, csv, "
                  "txt, jpg or png.",
                  path));
}

bool Feed::ReadExamples(Source& source, Row& row) {
  std::vector<Tensor> examples(source.inputs.size());
  for (; source.current < source.paths.size(); ++source.current, source.reader.reset()) {
    std::string place = source.paths[source.current];
    try {
      if (!source.reader) Open(source);
      if (!source.reader->Next(examples)) continue;
      if (const std::string within = source.reader->place(); !within.empty())
        place += ": " + within;
      for (size_t i = 0; i < examples.size(); ++i) {
        row.examples[source.inputs[i]] = FitExample(source.specs[i], examples[i]);
      }
    } catch (const Error&) {
      RethrowWithContext(place);
    }
    row.place += (row.place.empty() ? "" : " and ") + place;
    if (row.caption.empty()) row.caption = source.reader->caption();
    return true;
  }
  return false;
}

std::optional<Row> Feed::NextRow() {
  if (held_) return std::exchange(held_, std::nullopt);
  Row row = {std::vector<Tensor>(signature_.inputs.size())};
  const Source* ended = nullptr;
  for (Source& source : sources_) {
    if (!ReadExamples(source, row)) ended = &source;
  }
  row.guesses = encoder_.TakeGuesses();
  if (ended == nullptr) return row;
  if (row.place.empty()) return std::nullopt;
  Fail<InputError>("{} has no row to go with {}", ended->paths.back(), row.place);
}

std::optional<Batch> Feed::ReadWhole() {
  Batch batch = {std::vector<Tensor>(signature_.inputs.size())};
  for (Source& source : sources_) {
    std::vector<Tensor> arrays(source.inputs.size());
    if (source.paths.size() > 1 || std::ranges::any_of(source.specs, &TensorSpec::ragged_rank)) {
      return std::nullopt;
    }
    try {
      Open(source);
      if (!source.reader->ReadWhole(arrays)) return std::nullopt;
    } catch (const Error&) {
      RethrowWithContext(source.paths[0]);
    }
    for (size_t i = 0; i < arrays.size(); ++i) {
      const std::optional<Shape>& declared = source.specs[i].shape;
      if (declared && declared->size() != arrays[i].rank() && HasRows(signature_)) {
        return std::nullopt;  // Row by row, it may yet fit.
      }
      batch.tensors[source.inputs[i]] = arrays[i];
    }
  }
  return batch;
}

std::optional<Batch> Feed::Next() {
  if (finished_) return std::nullopt;
  if (!std::exchange(started_, true) && (most_rows_ == 0 || sources_.empty())) {
    std::optional<Batch> whole = ReadWhole();
    finished_ = whole.has_value();
    if (whole) return whole;
  }
  const int64_t limit = HasRows(signature_) ? most_rows_ : 1;
  Batch batch;
  size_t bytes = 0;
  while ((limit == 0 || std::ssize(batch.rows) < limit) &&
         !(bounded_bytes_ && bytes > kBatchBytes)) {
    std::optional<Row> row = NextRow();
    if (!row) break;
    if (!batch.rows.empty() && !Stackable(signature_, batch.rows[0], *row)) {
      held_ = std::move(row);
      break;
    }
    for (const Tensor& example : row->examples) bytes += example.byte_size();
    batch.rows.push_back(std::move(*row));
  }
  if (batch.rows.empty()) return std::nullopt;
  batch.tensors = Stack(signature_, batch.rows);
  return batch;
}

double Feed::progress() const {
  if (sources_.empty()) return 1;
  const Source& source = sources_[0];
  return (static_cast<double>(source.current) + (source.reader ? source.reader->progress() : 0)) /
         static_cast<double>(source.paths.size());
}

}  // namespace vivace::cli
