// Ops that parse the strings that a caller gives them. The first byte chooses the op, and the rest
// takes the place of its first string.

#include "fuzz/seeds.h"
#include "fuzz/targets.h"
#include "import/serialized.h"
#include "vivace/model.h"

namespace vivace::fuzz {
namespace {

struct Parser {
  Model model;
  std::vector<Tensor> inputs;
};
using Parsers = std::vector<Parser>;

Parsers ParsersIn(std::initializer_list<std::string_view> families) {
  Parsers parsers;
  for (const std::string_view family : families) {
    for (const std::string& bytes : OpCases(family)) {
      const Source source = Deserialize(Blob::Borrow(bytes));
      Parser parser = {Model::LoadBytes(bytes, {.threads = 1})};
      for (const TensorSpec& spec : parser.model.signatures()[0].inputs) {
        parser.inputs.push_back(
            source.parts[source.Find(std::string(kInputPart) + spec.name)].value);
      }
      if (!parser.inputs.empty() && parser.inputs[0].dtype() == DType::kString) {
        parsers.push_back(std::move(parser));
      }
    }
  }
  return parsers;
}

const Parsers& ExampleParsers() {
  static const Parsers parsers = ParsersIn({"example.json"});
  return parsers;
}

const Parsers& Decoders() {
  static const Parsers parsers = ParsersIn({"image.json", "signal.json", "string.json"});
  return parsers;
}

template <const Parsers& kParsers()>
Seeds StringsOf() {
  Seeds seeds;
  for (size_t i = 0; i < kParsers().size(); ++i) {
    for (const std::string_view text :
         kParsers()[i].inputs[0].template values<std::string_view>()) {
      seeds.push_back(static_cast<char>(i) + std::string(text));
    }
  }
  return seeds;
}

template <const Parsers& kParsers()>
void Parse(std::string_view bytes) {
  const Parser& parser = kParsers()[TakeChoice(bytes, kParsers().size())];
  const auto sound = parser.inputs[0].values<std::string_view>();
  std::vector<std::string_view> strings(sound.begin(), sound.end());
  strings[0] = bytes;
  std::vector<TensorView> inputs(parser.inputs.begin(), parser.inputs.end());
  inputs[0] = TensorView(inputs[0].shape(), strings.data());
  parser.model.Run(inputs);
}

}  // namespace

Target ExampleTarget() {
  return {"example", StringsOf<ExampleParsers>, AfterFirstByte<MutateProto>, Parse<ExampleParsers>};
}

Target DecoderTarget() {
  return {"decoder", StringsOf<Decoders>, AfterFirstByte<MutateBinary>, Parse<Decoders>};
}

}  // namespace vivace::fuzz
