#include "import/tflite/serving_signatures.h"

#include <algorithm>

#include "formats/protobuf.h"
#include "import/tflite/flex_buffer.h"

namespace vivace::tflite {
namespace {

// The fields of TensorFlow's SignatureDef and TensorInfo.
enum { kInputs = 1, kOutputs = 2, kTensorName = 1 };

// Whether every alias names one of `tensors`, with or without TensorFlow's ":0".
bool ReadAliases(Proto def, int field, const Subgraph& main, const std::vector<int>& tensors,
                 std::vector<SignatureDef::Alias>& aliases) {
  for (const auto& [alias, info] : def.Map(field)) {
    const std::string_view name = info.Text(kTensorName);
    const auto tensor = std::ranges::find_if(tensors, [&](int index) {
      const std::string_view own = main.tensors[index].name;
      return name == own || name == std::string(own) + ":0";
    });
    if (tensor == tensors.end()) return false;
    aliases.push_back({std::string(alias), *tensor});
  }
  return true;
}

}  // namespace

std::vector<SignatureDef> ServingSignatures(const File& file) {
  if (file.serving_metadata().empty()) return {};
  const FlexBuffer buffer(file.serving_metadata(), "its signatures");
  const flexbuffers::Map defs = buffer.root().AsMap();
  const Subgraph& main = file.subgraph(0);
  std::vector<SignatureDef> signatures;
  for (size_t i = 0; i < std::min(defs.Keys().size(), defs.size()); ++i) {
    const flexbuffers::String text = defs.Values()[i].AsString();
    const Proto def(std::string_view(text.c_str(), text.size()));
    SignatureDef signature = {defs.Keys()[i].AsKey()};
    if (ReadAliases(def, kInputs, main, main.inputs, signature.inputs) &&
        ReadAliases(def, kOutputs, main, main.outputs, signature.outputs)) {
      signatures.push_back(std::move(signature));
    }
  }
  return signatures;
}

}  // namespace vivace::tflite
