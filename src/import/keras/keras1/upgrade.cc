#include <algorithm>
#include <map>

#include "base/fail.h"
#include "import/keras/keras1/keras1.h"

namespace vivace::keras {
namespace {

using Names = std::map<std::string_view, std::string_view>;

class Config {
 public:
  explicit Config(const Json& json) : members_(json.AsObject()) {}

  Json operator[](std::string_view key) const {
    const auto found = std::ranges::find(members_, key, &Json::Object::value_type::first);
    return found == members_.end() ? Json() : found->second;
  }
  void Set(std::string_view key, Json value) {
    std::erase_if(members_, [&](const auto& member) { return member.first == key; });
    members_.emplace_back(key, std::move(value));
  }
  void Copy(std::string_view from, std::string_view to) {
    if (Json value = (*this)[from]; !value.is_null()) Set(to, std::move(value));
  }
  Json Entry(std::string_view class_name) const {
    return Json(
        Json::Object{{"class_name", Json(std::string(class_name))}, {"config", Json(members_)}});
  }
  Json Done() const { return Json(members_); }

 private:
  Json::Object members_;
};

Json List(Json::Array items) { return Json(std::move(items)); }

struct Writer {
  Version version;
  // Some layers, such as ZeroPadding2D, do not save their dim_ordering. They had the user's
  // default, which the other layers show.
  bool channels_first;
};

Json Upgrade(const Json& entry, const Writer& writer);

void RenameOptions(std::string_view kind, const Writer& writer, Config& config) {
  static const Names kOptions = {{"atrous_rate", "dilation_rate"},
                                 {"bias", "use_bias"},
                                 {"border_mode", "padding"},
                                 {"dropout_U", "recurrent_dropout"},
                                 {"dropout_W", "dropout"},
                                 {"filter_length", "kernel_size"},
                                 {"inner_activation", "recurrent_activation"},
                                 {"input_dtype", "dtype"},
                                 {"length", "size"},
                                 {"nb_filter", "filters"},
                                 {"output_dim", "units"},
                                 {"p", "rate"},
                                 {"pool_length", "pool_size"},
                                 {"sigma", "stddev"},
                                 {"stride", "strides"},
                                 {"subsample", "strides"},
                                 {"subsample_length", "strides"}};
  for (const auto& [from, to] : kOptions) config.Copy(from, to);
  if (!config["nb_row"].is_null())
    config.Set("kernel_size", List({config["nb_row"], config["nb_col"]}));
  if (!config["kernel_dim1"].is_null()) {
    config.Set("kernel_size",
               List({config["kernel_dim1"], config["kernel_dim2"], config["kernel_dim3"]}));
  }
  const bool has_pictures = kind.ends_with("2D") || kind.ends_with("3D");
  if (has_pictures &&
      (config["dim_ordering"].is_null() ? writer.channels_first : config["dim_ordering"] == "th"))
    config.Set("data_format", Json("channels_first"));
  if (kind == "Lambda" && config["function_type"] == "lambda" && config["function"].is_string()) {
    config.Set("function", List({config["function"], Json(), Json()}));
  }
}

Json PaddingOf(const Json& given) {
  const auto side = [&](const char* name) {
    return given.Find(name) ? given[name] : Json(int64_t{0});
  };
  if (given.is_object()) {
    return List(
        {List({side("top_pad"), side("bottom_pad")}), List({side("left_pad"), side("right_pad")})});
  }
  if (!given.is_array() || given.AsArray().size() != 4) return given;
  return List({List({given.At(0), given.At(1)}), List({given.At(2), given.At(3)})});
}

Json UpgradedLayer(const std::string& kind, const Writer& writer, Config config) {
  static const Names kClasses = {
      {"AtrousConvolution1D", "Conv1D"}, {"AtrousConvolution2D", "Conv2D"},
      {"Convolution1D", "Conv1D"},       {"Convolution2D", "Conv2D"},
      {"Convolution3D", "Conv3D"},       {"Deconvolution2D", "Conv2DTranspose"},
      {"TimeDistributedDense", "Dense"}, {"SeparableConvolution2D", "SeparableConv2D"}};
  RenameOptions(kind, writer, config);
  if (kind == "ZeroPadding2D") config.Set("padding", PaddingOf(config["padding"]));
  if (kind == "ZeroPadding1D" && config["padding"].is_object()) {
    config.Set("padding", PaddingOf(config["padding"]).At(1));
  }
  if (kind == "Deconvolution2D") {
    const size_t first = config["data_format"].is_null() ? 1 : 2;
    const Json shape = config["output_shape"];
    config.Set("output_size", List({shape.At(first), shape.At(first + 1)}));
  }
  if (kind == "BatchNormalization" && config["mode"].is_int() && config["mode"].AsInt() != 0) {
    return config.Entry("BatchNormalizationOfKeras1");
  }
  const auto renamed = kClasses.find(kind);
  return config.Entry(renamed == kClasses.end() ? kind : renamed->second);
}

Json UpgradedMerge(Config config) {
  static const Names kClasses = {
      {"ave", "Average"}, {"concat", "Concatenate"}, {"cos", "CosineOfKeras1"},
      {"dot", "Dot"},     {"max", "Maximum"},        {"mul", "Multiply"},
      {"sum", "Add"}};
  config.Copy("concat_axis", "axis");
  config.Copy("dot_axes", "axes");
  const Json mode = config["mode"];
  if (config["mode_type"] == "lambda" || config["mode_type"] == "function") {
    const bool is_bare_code = mode.is_string() && config["mode_type"] == "lambda";
    config.Set("function", is_bare_code ? List({mode, Json(), Json()}) : mode);
    return config.Entry("Lambda");
  }
  const auto kind = kClasses.find(mode.AsString());
  if (kind == kClasses.end()) Fail<FormatError>("a Merge layer has the mode {}", mode.Excerpt());
  return config.Entry(kind->second);
}

Json LayersOf(const Json& model) {
  return model.At("config").is_array() ? model["config"] : model["config"].At("layers");
}

// The layers come out in the order in which Keras saves their weights: branch by branch.
class Flattening {
 public:
  explicit Flattening(const Writer& writer) : writer_(writer) {}

  Json Functional(const Json& model) {
    const Json output = AddModel(model);
    return Config(Json(Json::Object{{"layers", Json(layers_)},
                                    {"input_layers", Json(inputs_)},
                                    {"output_layers", List({output})}}))
        .Entry("Model");
  }

 private:
  Json AddModel(const Json& model) {
    if (model["class_name"] == "Model") {
      const Json config = Upgrade(model, writer_).At("config");
      for (const Json& layer : config.At("layers").AsArray()) layers_.push_back(layer);
      for (const Json& input : config.At("input_layers").AsArray()) inputs_.push_back(input);
      return config.At("output_layers").At(0);
    }
    if (model["class_name"] != "Sequential")
      Fail<UnsupportedError>("it merges a layer that is no model");
    Json::Array last;
    const Json layers = LayersOf(model);
    for (const Json& layer : layers.AsArray()) {
      const Json entry = Upgrade(layer, writer_);
      if (last.empty() && layer["class_name"] == "Merge") {
        for (const Json& branch : layer["config"].At("layers").AsArray())
          last.push_back(AddModel(branch));
      } else if (last.empty()) {
        last = {AddInput(entry["config"])};
      }
      last = {Add(entry, List({Json(last)}))};
    }
    if (last.empty()) Fail<FormatError>("it merges a model that has no layers");
    return last[0];
  }

  Json AddInput(const Json& first) {
    const Json::Object config = {{"name", Json(first.At("name").AsString() + "_input")},
                                 {"batch_input_shape", first.At("batch_input_shape")},
                                 {"dtype", first["dtype"]}};
    return inputs_.emplace_back(Add(Config(Json(config)).Entry("InputLayer"), List({})));
  }

  Json Add(const Json& entry, Json inbound) {
    Config wired(entry);
    wired.Set("inbound_nodes", std::move(inbound));
    layers_.push_back(wired.Done());
    return List({entry["config"].At("name"), Json(int64_t{0}), Json(int64_t{0})});
  }

  const Writer& writer_;
  Json::Array layers_;
  Json::Array inputs_;
};

Json Upgrade(const Json& entry, const Writer& writer) {
  const std::string& kind = entry.At("class_name").AsString();
  Config result(entry);
  if (kind == "Sequential" || kind == "Model") {
    Json::Array layers = LayersOf(entry).AsArray();
    if (kind == "Sequential" && !layers.empty() && layers[0]["class_name"] == "Merge") {
      result.Set("class_name", Json("Model"));
      result.Set("config", Flattening(writer).Functional(entry)["config"]);
      return result.Done();
    }
    for (Json& layer : layers) layer = Upgrade(layer, writer);
    Config config(entry["config"].is_array() ? Json(Json::Object()) : entry["config"]);
    config.Set("layers", Json(layers));
    result.Set("config", config.Done());
    return result.Done();
  }
  const bool is_merge = kind == "Merge" && entry["config"].Find("mode");
  if (!is_merge && writer.version.AtLeast(2)) return entry;
  Config config(entry.At("config"));
  if (config["layer"].is_object()) config.Set("layer", Upgrade(config["layer"], writer));
  const Json upgraded = is_merge ? UpgradedMerge(config) : UpgradedLayer(kind, writer, config);
  result.Set("class_name", upgraded["class_name"]);
  result.Set("config", upgraded["config"]);
  return result.Done();
}

}  // namespace

bool LooksLikeKeras1(std::string_view config) {
  return std::ranges::any_of(std::array{"\"W_regularizer\"", "\"border_mode\"", "\"input_dtype\""},
                             [&](const char* key) { return config.find(key) != config.npos; });
}

Json Upgraded(const Json& entry, const Version& version) {
  std::string text = entry.Dump();
  std::erase(text, ' ');
  const size_t first = text.find(R"("dim_ordering":"th")");
  const size_t last = text.find(R"("dim_ordering":"tf")");
  return Upgrade(entry, {version, first == last ? !version.AtLeast(1, 1) : first < last});
}

}  // namespace vivace::keras
