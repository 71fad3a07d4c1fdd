#include <memory>

#include "c/boundary.h"

struct vivace_result {
  struct Entry {
    vivace::Tensor tensor;
    vivace::c::JoinedStrings joined;
    vivace_tensor description;
  };

  explicit vivace_result(std::vector<vivace::Tensor> tensors) : entries(tensors.size()) {
    for (size_t i = 0; i < tensors.size(); ++i) {
      entries[i].tensor = std::move(tensors[i]);
      entries[i].description = Describe(entries[i].tensor, entries[i].joined);
    }
  }

  std::vector<Entry> entries;
};

namespace vivace::c {
namespace {

LoadOptions OptionsOf(const vivace_load_options* options) {
  if (options == nullptr) return {};
  const vivace_load_options given = ReadStruct(options, "options");
  LoadOptions result{.weights = given.weights != nullptr ? given.weights : "",
                     .threads = given.threads,
                     .optimize = given.reference == 0,
                     .mmap = given.mmap != 0,
                     .precision = given.precision != nullptr ? given.precision : ""};
  for (int i = 0; i < given.output_count; ++i) {
    result.outputs.emplace_back(&Required((&Required(given.outputs, "outputs"))[i], "an output"));
  }
  for (int64_t i = 0; i < given.input_count; ++i) {
    result.inputs.emplace_back(&Required((&Required(given.inputs, "inputs"))[i], "an input"));
  }
  if (given.seed != nullptr) result.seed = *given.seed;
  return result;
}

const Model& ModelOf(const vivace_model* model) { return Required(model, "model").model; }

const Signature& SignatureOf(const vivace_model* model, int32_t signature) {
  const std::span<const Signature> signatures = ModelOf(model).signatures();
  return signatures[CheckedPlace(signature, signatures.size(), "signature")];
}

void WriteSpec(const std::vector<TensorSpec>& specs, int32_t index, std::string_view what,
               vivace_spec* out) {
  const TensorSpec& spec = specs[CheckedPlace(index, specs.size(), what)];
  vivace_spec described = {.name = spec.name.c_str(),
                           .dtype = static_cast<int32_t>(spec.dtype),
                           .rank = spec.shape ? spec.shape->size() : -1,
                           .ragged_rank = spec.ragged_rank};
  if (spec.shape) std::copy(spec.shape->begin(), spec.shape->end(), described.shape);
  if (spec.quantization && spec.quantization->scales.size() == 1) {
    described.scale = spec.quantization->scales[0];
    described.zero_point = spec.quantization->zero_points[0];
  }
  WriteStruct(described, out, "spec");
}

// Sets `*out` to null first, so that a caller may free it whatever happens.
template <typename T, typename F>
vivace_status Make(T** out, const F& make) {
  return Guard([&] {
    Required(out, "the place for the result") = nullptr;
    *out = new T{make()};
  });
}

struct Inputs {
  Inputs(const vivace_tensor* tensors, size_t count) {
    views.reserve(count);
    std::vector<std::string_view> text;
    for (size_t i = 0; i < count; ++i) {
      // The array's elements are as long as the caller's header made them.
      const size_t offset = i * Required(tensors, "inputs").struct_size;
      const auto* place = reinterpret_cast<const char*>(tensors) + offset;
      views.push_back(ViewOf(reinterpret_cast<const vivace_tensor*>(place), text));
      if (!text.empty()) strings.push_back(std::exchange(text, {}));
    }
  }

  std::vector<TensorView> views;
  std::vector<std::vector<std::string_view>> strings;
};

}  // namespace
}  // namespace vivace::c

using namespace vivace::c;  // NOLINT(google-build-using-namespace)

vivace_status vivace_model_load(const char* path, const vivace_load_options* options,
                                vivace_model** model) {
  return Make(model,
              [&] { return vivace::Model::Load(&Required(path, "path"), OptionsOf(options)); });
}

vivace_status vivace_model_load_bytes(const void* bytes, size_t size,
                                      const vivace_load_options* options, vivace_model** model) {
  return Make(model, [&] {
    return vivace::Model::LoadBytes(BytesAt(bytes, size, "bytes"), OptionsOf(options));
  });
}

void vivace_model_free(vivace_model* model) { delete model; }

int32_t vivace_model_signature_count(const vivace_model* model) {
  return model != nullptr ? static_cast<int32_t>(model->model.signatures().size()) : 0;
}

vivace_status vivace_model_find_signature(const vivace_model* model, const char* name,
                                          int32_t* signature) {
  return Guard([&] {
    Required(signature, "signature") = ModelOf(model).FindSignature(&Required(name, "name"));
  });
}

vivace_status vivace_model_signature(const vivace_model* model, int32_t signature,
                                     vivace_signature* description) {
  return Guard([&] {
    const vivace::Signature& found = SignatureOf(model, signature);
    WriteStruct({.name = found.name.c_str(),
                 .input_count = static_cast<int32_t>(found.inputs.size()),
                 .output_count = static_cast<int32_t>(found.outputs.size())},
                description, "description");
  });
}

vivace_status vivace_model_input(const vivace_model* model, int32_t signature, int32_t input,
                                 vivace_spec* spec) {
  return Guard([&] { WriteSpec(SignatureOf(model, signature).inputs, input, "input", spec); });
}

vivace_status vivace_model_output(const vivace_model* model, int32_t signature, int32_t output,
                                  vivace_spec* spec) {
  return Guard([&] { WriteSpec(SignatureOf(model, signature).outputs, output, "output", spec); });
}

size_t vivace_result_count(const vivace_result* result) {
  return result != nullptr ? result->entries.size() : 0;
}

vivace_status vivace_result_tensor(const vivace_result* result, size_t index,
                                   vivace_tensor* tensor) {
  return Guard([&] {
    const auto& entries = Required(result, "result").entries;
    WriteStruct(entries[CheckedPlace(index, entries.size(), "tensor")].description, tensor,
                "tensor");
  });
}

void vivace_result_free(vivace_result* result) { delete result; }

vivace_status vivace_model_run(const vivace_model* model, int32_t signature,
                               const vivace_tensor* inputs, size_t input_count,
                               vivace_result** outputs) {
  return Make(outputs,
              [&] { return ModelOf(model).Run(Inputs(inputs, input_count).views, signature); });
}

vivace_status vivace_model_predict(const vivace_model* model, const vivace_tensor* inputs,
                                   size_t input_count, vivace_result** outputs) {
  return Make(outputs, [&] { return ModelOf(model).Predict(Inputs(inputs, input_count).views); });
}

vivace_status vivace_model_reset_states(const vivace_model* model) {
  return Guard([&] { ModelOf(model).ResetStates(); });
}

vivace_status vivace_model_serialize(const vivace_model* model, vivace_result** bytes) {
  return Make(bytes, [&] {
    const auto text = std::make_shared<const std::string>(ModelOf(model).Serialize());
    return std::vector<vivace::Tensor>{
        {{vivace::DType::kUInt8, {std::ssize(*text)}, text->data()}, text}};
  });
}
