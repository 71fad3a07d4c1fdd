#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/module.h"
#include "import/keras/custom_layer.h"
#include "import/keras/object.h"
#include "import/keras/version.h"

namespace vivace {
class TracedGraph;
}  // namespace vivace

namespace vivace::keras {

class Layer;
struct LayerKind;

// What all the layers of one model share.
struct Context {
  Module& module;
  const CustomLayers& custom_layers;
  Version version;
  DType default_float = DType::kFloat32;  // For layers that name no dtype.
  std::vector<std::shared_ptr<Layer>> layers;
  int64_t calls = 0;
  bool training = false;               // Within a call that the model makes with training=True.
  std::shared_ptr<TracedGraph> graph;  // Of a traced model.
};

// A layer of the model, or a model in turn. As in Keras, it is first built, when it declares its
// weights and the layers inside it. Then the file's weights are matched to those, and it is called.
class Layer {
 public:
  struct Slot {
    std::string name;
    bool trainable = true;
    int part = -1;  // Its place in the Source, once matched.
  };
  struct Child {
    std::string attribute;  // What its parent calls it, or the list that it is in.
    bool in_list;
    std::shared_ptr<Layer> layer;
  };

  // `entry` is {"class_name": ..., "config": ...}.
  static std::shared_ptr<Layer> Make(Context& context, const Json& entry);

  const std::string& name() const { return name_; }
  const std::string& class_name() const { return class_name_; }
  const Json& entry() const { return entry_; }
  const Json& config() const { return entry_["config"]; }
  Context& context() const { return context_; }
  const Version& version() const { return context_.version; }
  bool is_model() const;
  // The float type that it computes in: float32 or float64.
  DType dtype() const { return dtype_.value_or(context_.default_float); }
  // The mode that model.quantize gave it, such as "int8". Empty for most.
  const std::string& quantization() const { return quantization_; }

  // An option that is absent or None gives None, or the fallback.
  Object Option(std::string_view key) const { return Object::FromJson(config()[key]); }
  bool Option(std::string_view key, bool fallback) const;
  int64_t Option(std::string_view key, int fallback) const;
  double Option(std::string_view key, double fallback) const;
  std::string Option(std::string_view key, const char* fallback) const;
  // Options that must be there: one or more, and as many such as `count`, where one stands for all.
  int64_t Count(std::string_view key) const;
  Shape Counts(std::string_view key, int count) const;

  // For building. Weights are declared in the order in which Keras creates them. One that belongs
  // to an inner layer with no config is named by its attribute, as "query_dense/kernel".
  void AddWeight(std::string name, bool trainable = true);
  void AddWeight(std::shared_ptr<Slot> of_child) { slots_.push_back(std::move(of_child)); }
  Layer& AddChild(std::string attribute, const Json& entry, bool in_list = false);
  // In place of AddWeight: gives the layer a slot for whatever the file has under it.
  void AcceptAnyWeights() { accepts_any_weights_ = true; }
  // Marks it as a user's class that has the name of a built-in one, unless it has this option.
  void RecognizeBy(std::string_view key);

  // For calling. A float weight comes in dtype(). Throws FormatError unless it has `expected` dims,
  // where Dim() stands for any size.
  Value Weight(std::string_view name, const std::optional<Dims>& expected = std::nullopt) const;
  Value OptionalWeight(std::string_view name,
                       const std::optional<Dims>& expected) const;  // Or null.
  // A weight as it is in the file, for what set_weights need not change, such as a vocabulary.
  const Tensor& Stored(const Slot& slot) const {
    return context_.module.source.parts[slot.part].value;
  }
  // A file that a .keras archive holds for the layer, such as "vocabulary.txt".
  std::optional<std::string_view> Asset(std::string_view file) const;
  // For what differs in training: throws UnsupportedError within a call with training=True.
  void RefuseTraining() const;
  Layer* FindChild(std::string_view attribute) const;
  // The place in Module::variables of the layer's state number `index`, which starts as zeros.
  int StateVariable(size_t index, const Shape& shape);

  // Casts the arguments, builds the layer's ops and passes the mask on, as Keras's __call__ does.
  Object Call(Arguments arguments);
  Object Call(Object input) { return Call(Arguments{{std::move(input)}}); }

  // For matching weights, and for reports.
  const std::vector<std::shared_ptr<Slot>>& slots() const { return slots_; }
  const std::vector<Child>& children() const { return children_; }
  bool accepts_any_weights() const { return accepts_any_weights_; }
  void set_path(std::string path) { path_ = std::move(path); }
  void ShareWeightsOf(const Layer& twin);
  bool lacks_code() const { return kind_ == nullptr; }
  const std::string& refusal() const { return refusal_; }  // Why it cannot be called, if known.
  const std::vector<std::optional<Shape>>& output_shapes() const { return output_shapes_; }
  const std::optional<KerasTensor>& first_output() const { return first_output_; }  // Of any call.

 private:
  Layer(Context& context, Json entry);
  void Build();
  void ReadPolicy();
  Object Autocast(const Object& argument) const;
  Object Invoke(const Arguments& arguments);
  void Finish(const Arguments& arguments, const Object& result);

  Context& context_;
  Json entry_;
  std::string class_name_;
  std::string name_;
  const LayerKind* kind_ = nullptr;
  std::string refusal_;
  std::optional<DType> dtype_;
  std::optional<DType> narrow_;
  std::string quantization_;
  std::vector<std::shared_ptr<Slot>> slots_;
  std::vector<Child> children_;
  bool accepts_any_weights_ = false;
  std::optional<std::string> path_;  // In a .keras archive.
  std::vector<int> variables_;
  std::vector<std::optional<Shape>> output_shapes_;
  std::optional<KerasTensor> first_output_;
};

// The mask that a layer sees: its argument "mask" if that is given, else its first input's. A
// layer with a list of inputs has one for each, at `index`. Null if there is none.
Value MaskOf(const Arguments& arguments, size_t index = 0);

}  // namespace vivace::keras
