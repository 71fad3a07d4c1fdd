#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "commands.h"
#include "formats/npy.h"
#include "input/elements.h"
#include "input/feed.h"
#include "input/padding_check.h"
#include "input/samples.h"
#include "peer/distribution.h"
#include "peer/judge.h"
#include "peer/peer.h"
#include "terminal.h"
#include "verify_calls.h"
#include "wording.h"

namespace vivace::cli {
namespace {

struct Finding {
  std::string reference;
  int64_t rows = 0;
  int64_t draws = 0;  // If the answers are random: how many of the last call's were compared.
  std::vector<Difference> outputs;  // The worst of any call, for each tensor.
  std::optional<Difference> layer;  // The first that departs.

  bool agrees() const { return std::ranges::all_of(outputs, &Difference::agrees); }
};

void RequireAsMany(std::span<const Tensor> actual, std::span<const Tensor> expected,
                   const Finding& finding) {
  if (actual.size() != expected.size()) {
    Fail<Error>("vivace gives {}, and {} gives {}", Count(std::ssize(actual), "array"),
                finding.reference, expected.size());
  }
}

std::string Span(std::span<const std::string> places) {
  return places.size() == 1 ? places[0] : places[0] + " to " + places.back();
}

// `places` are those of the inputs' rows, or of the one call if it has no rows.
void Check(const Judge& judge, std::span<const Tensor> actual, std::span<const Tensor> expected,
           std::span<const std::string> places, Finding& finding) {
  RequireAsMany(actual, expected, finding);
  const bool by_row = std::ranges::all_of(actual, [&](const Tensor& output) {
    return output.rank() > 0 && output.dim(0) == std::ssize(places);
  });
  for (Difference& found : judge.Compare(actual, expected)) {
    if (by_row && found.row >= 0) {
      found.input = places[found.row];
    } else if (!found.where.empty() && !places.empty()) {
      found.input = Span(places);
    }
    const auto worst = std::ranges::find(finding.outputs, found.name, &Difference::name);
    if (worst == finding.outputs.end()) {
      finding.outputs.push_back(std::move(found));
    } else if (!found.agrees() || found.largest > worst->largest) {
      *worst = std::move(found);
    }
  }
}

void AddPlaces(const Batch& batch, const InputOptions& options, std::vector<std::string>& places) {
  for (const Row& row : batch.rows) places.push_back(row.place);
  if (batch.rows.empty()) {
    places.push_back(options.files.empty() ? "the random input" : Join(options.files));
  }
}

std::optional<Difference> FirstDeparture(ModelOptions model, const std::string& python,
                                         const std::vector<Tensor>& inputs,
                                         const VerifyOptions& options) {
  // Both sides start afresh, since a stateful model has moved on.
  Peer peer(python, model, Subject(model));
  peer.SetInputs(inputs);
  const auto expected = peer.RunLayers();
  for (const auto& layer : expected) model.load.outputs.push_back(layer.first);
  const Subject layers(model);
  const std::vector<Tensor> actual = layers.model().Run(Views(inputs));
  size_t tensor = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    Difference difference = FindDifference(expected[i].first, actual[tensor], expected[i].second,
                                           {options.relative, options.absolute});
    if (!difference.agrees()) return difference;
    tensor += 1 + layers.signature().outputs[i].ragged_rank;
  }
  return std::nullopt;
}

std::vector<Tensor> Answers(Session& session, const Subject& subject, const Batch& batch) {
  std::vector<Tensor> answers;
  for (const TensorView& output : session.Run(Views(batch.tensors), subject.place())) {
    answers.push_back(Tensor::CopyOf(output));
  }
  return answers;
}

// A model that can draw may not for these inputs, as when it is fed a dropout rate of 0.
bool Varies(const Subject& subject, const Batch& batch) {
  if (!subject.inspector().is_random(subject.place())) return false;
  const auto draw = [&] {
    Session fresh = subject.model().NewSession();
    return Answers(fresh, subject, batch);
  };
  const std::vector<Tensor> first = draw();
  for (int attempt = 0; attempt < 20; ++attempt) {
    for (size_t i = 0; const Tensor& answer : draw()) {
      if (!FindDifference("", answer, first[i++], {}).agrees()) return true;
    }
  }
  return false;
}

void CheckDistributions(Session& session, const Subject& subject, const Batch& batch, Peer& peer,
                        const VerifyOptions& options, Finding& finding) {
  const std::vector<std::string> names = TensorNames(subject.signature().outputs);
  std::vector<Draws> actual(names.size());
  std::vector<Draws> expected(names.size());
  for (int draw = 0; draw < Draws::kCount; ++draw) {
    peer.Run();
    const std::vector<Tensor> ours = Answers(session, subject, batch);
    const std::vector<Tensor> theirs = peer.ReadOutputs();
    RequireAsMany(ours, theirs, finding);
    for (size_t i = 0; i < names.size(); ++i) actual[i].Add(ours[i]), expected[i].Add(theirs[i]);
  }
  finding.draws = Draws::kCount;
  finding.outputs.clear();
  std::vector<std::string> places;
  AddPlaces(batch, options.input, places);
  for (size_t i = 0; i < names.size(); ++i) {
    finding.outputs
        .emplace_back(
            actual[i].Compare(names[i], expected[i], {options.relative, options.absolute}))
        .input = Span(places);
  }
}

Finding AgainstPython(const ModelOptions& model, const Subject& subject,
                      const VerifyOptions& options) {
  Peer peer(options.python, model, subject);
  Finding finding = {peer.name()};
  // A session carries over all the state that TensorFlow Lite's interpreter does.
  Session session = subject.model().NewSession();
  Judge judge(subject, options);
  std::vector<Tensor> inputs;
  finding.rows = ForEachCall(subject, options, [&](const Batch& batch) {
    inputs = WithDeclaredTypes(subject.signature(), batch.tensors);
    peer.SetInputs(inputs);
    if (Varies(subject, batch)) {
      CheckDistributions(session, subject, batch, peer, options, finding);
      return false;
    }
    const std::vector<Tensor> actual = Answers(session, subject, batch);
    peer.Run();
    judge.MeasureNoise(inputs);
    std::vector<std::string> places;
    AddPlaces(batch, options.input, places);
    Check(judge, actual, peer.ReadOutputs(), places, finding);
    return finding.agrees();
  });
  if (finding.agrees() || finding.draws > 0 || subject.inspector().family() != "keras")
    return finding;
  try {
    finding.layer = FirstDeparture(model, options.python, inputs, options);
  } catch (const Error& error) {
    Warn(fmt::format("the layers could not be compared: {}", error.what()));
  }
  return finding;
}

std::vector<Tensor> ReadExpected(const std::string& path, const Signature& signature) try {
  const Blob file = Blob::OpenFile(path);
  const std::string extension = ExtensionOf(path);
  if (extension == "npy") return {NpyArray(file).Read()};
  const std::vector<std::string> names = TensorNames(signature.outputs);
  std::vector<Tensor> tensors;
  if (extension == "npz") {
    const auto arrays = ReadNpz(file);
    for (const std::string& name : names) {
      auto found = arrays.size() == 1 && names.size() == 1 ? arrays.begin() : arrays.find(name);
      if (found == arrays.end()) found = arrays.find(fmt::format("arr_{}", tensors.size()));
      if (found == arrays.end()) Fail<InputError>("it has no array {}", Quote(name));
      tensors.push_back(found->second.Read());
    }
    return tensors;
  }
  const Json json = Json::Parse(file.ReadAll());
  for (const TensorSpec& spec : signature.outputs) {
    tensors.push_back(TensorOfJson(json.is_object() ? json.At(spec.name) : json, spec.dtype));
  }
  return tensors;
} catch (const Error&) {
  RethrowWithContext(path);
}

Finding AgainstSaved(const Subject& subject, const VerifyOptions& options) {
  if (options.input.files.empty()) throw UsageError("--expected needs the input files too");
  const std::vector<Tensor> expected = ReadExpected(options.expected, subject.signature());
  std::vector<NpyWriter> joined(TensorNames(subject.signature().outputs).size());
  Finding finding = {options.expected};
  Judge judge(subject, options);
  std::vector<std::string> places;
  finding.rows = ForEachCall(subject, options, [&](const Batch& batch) {
    if (Varies(subject, batch)) {
      throw UsageError("its answers are random, so pass --python EXE to compare distributions");
    }
    const std::vector<Tensor> outputs = subject.model().Run(Views(batch.tensors), subject.place());
    CheckGuesses(subject, batch, outputs);
    judge.MeasureNoise(batch.tensors);
    AddPlaces(batch, options.input, places);
    for (size_t i = 0; i < outputs.size(); ++i) joined[i].Append(outputs[i]);
    return true;
  });
  std::vector<Tensor> actual;
  for (const NpyWriter& output : joined) {
    std::string file;
    output.WriteTo([&](std::string_view bytes) { file += bytes; });
    actual.push_back(NpyArray(Blob::Borrow(file)).Read());
  }
  Check(judge, actual, expected, places, finding);
  return finding;
}

Json DifferenceJson(const Difference& difference) {
  return Json(Json::Object{
      {"name", JsonText(difference.name)},
      {"largest_difference", std::isfinite(difference.largest) ? Json(difference.largest) : Json()},
      {"allowed", Json(difference.allowed)},
      {"where", JsonText(difference.where)},
      {"input", JsonText(difference.input)},
      {"agrees", Json(difference.agrees())}});
}

void PrintFinding(const Finding& finding) {
  Table table{{"Output", ">Largest difference", ">Allowed", ""}};
  for (const Difference& output : finding.outputs) {
    table.Add({output.name, fmt::format("{:.3g}", output.largest),
               fmt::format("{:.3g}", output.allowed), output.where},
              output.agrees() ? Style::kPlain : Style::kBad);
  }
  PrintTable(table);
  if (finding.draws > 0) {
    PrintLine(
        fmt::format("\nThe answers are random, so these are gaps between the cumulative "
                    "distributions of {} draws.",
                    finding.draws));
  }
  PrintLine(fmt::format("\nvivace {} {} on {}.", finding.agrees() ? "agrees with" : "differs from",
                        finding.reference, Count(finding.rows, "row")),
            finding.agrees() ? Style::kGood : Style::kBad);
  if (!finding.agrees()) {
    const Difference& failure = *std::ranges::find_if_not(finding.outputs, &Difference::agrees);
    PrintLine(fmt::format("The input that fails is {}.", failure.input));
  }
  if (const auto& layer = finding.layer) {
    PrintLine(
        fmt::format("The first layer that departs is {}, {}.", Quote(layer->name), layer->where));
  }
}

}  // namespace

int Verify(const ModelOptions& model, const VerifyOptions& options, bool json) {
  if (options.python.empty() && options.expected.empty()) {
    ModelOptions seeded = model;  // So that both precisions draw the same numbers.
    seeded.load.seed = model.load.seed.value_or(0);
    if (!model.load.precision.empty()) return VerifyPrecision(seeded, options, json);
    throw UsageError("pass --python EXE or --expected FILE to check against, or --precision");
  }
  const Subject subject(model);
  const Finding finding = options.python.empty() ? AgainstSaved(subject, options)
                                                 : AgainstPython(model, subject, options);
  if (json) {
    const Json::Object members = {
        {"reference", JsonText(finding.reference)},
        {"agrees", Json(finding.agrees())},
        {"rows", Json(finding.rows)},
        {"draws", Json(finding.draws)},
        {"outputs", JsonList(finding.outputs, DifferenceJson)},
        {"first_layer_to_depart", finding.layer ? DifferenceJson(*finding.layer) : Json()}};
    Print(Json(members).Dump() + "\n");
  } else {
    PrintFinding(finding);
  }
  return finding.agrees() ? kSuccess : kFailure;
}

}  // namespace vivace::cli
