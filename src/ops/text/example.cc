#include "ops/text/example.h"

#include <algorithm>
#include <map>

#include "formats/example.h"
#include "ops/text/common.h"

namespace vivace {
namespace {

// What the two ops share.
class FeatureFinder {
 public:
  FeatureFinder(std::vector<Feature> features, bool lists)
      : features_(std::move(features)), lists_(lists) {
    for (int i = 0; i < count(); ++i) places_.emplace(features_[i].name, i);
  }

  std::string Attributes() const {
    std::string text = lists_ ? "lists" : "";
    for (const Feature& f : features_) {
      text += fmt::format(" {} {}{}{}", Spelled(f.name), f.dtype, f.shape, f.required ? "!" : "");
    }
    return text;
  }

 protected:
  int count() const { return static_cast<int>(features_.size()); }

  // Calls `read(i, found)` for each feature, with its bytes in each example: null if it is absent.
  template <typename F>
  void ReadEach(Frame& frame, F read) const try {
    const std::span<const std::string_view> examples = StringsOf(frame.input(0));
    auto* found = frame.Scratch<Proto>(examples.size() * count());
    std::fill_n(found, examples.size() * count(), Proto());
    for (size_t row = 0; row < examples.size(); ++row) {
      const auto note = [&](std::string_view name, Proto value) {
        for (auto [next, end] = places_.equal_range(name); next != end; ++next) {
          found[next->second * examples.size() + row] = value;
        }
      };
      (lists_ ? ForEachFeatureList : ForEachFeature)(Proto(examples[row]), note);
    }
    for (int i = 0; i < count(); ++i) {
      try {
        read(i, std::span<const Proto>(found + i * examples.size(), examples.size()));
      } catch (const InputError&) {
        RethrowWithContext("feature " + Quote(features_[i].name));
      }
    }
  } catch (const FormatError&) {
    Fail<InputError>("a string is not a serialized tf.train.Example: call SerializeToString()");
  }

  std::vector<Feature> features_;
  bool lists_;
  std::multimap<std::string, int, std::less<>> places_;
};

// Inputs: the examples, then the defaults.
struct ParseDenseOp : FeatureFinder {
  static constexpr OpTraits kTraits = {.name = "ParseDenseFeatures"};
  using FeatureFinder::FeatureFinder;

  static bool KeepsRowsApart(const Node& node) { return OnlyFirstCarriesBatch(node); }

  void Infer(Inference& shapes) const {
    const Dim rows = shapes.Expect(0, {Dim()}, "the examples")[0];
    for (int i = 0; i < count(); ++i) {
      Dims dims = ToDims(features_[i].shape);
      dims.Insert(0, rows);
      shapes.Set(i, dims);
    }
  }

  void Evaluate(Frame& frame) const {
    ReadEach(frame, [&](int i, std::span<const Proto> found) {
      const TensorView& out = frame.output(i);
      const TensorView& fallback = frame.input(1 + i);
      const int64_t size = ElementCount(features_[i].shape);
      for (int64_t row = 0; row < std::ssize(found); ++row) {
        if (found[row].bytes().empty()) {
          if (fallback.size() != size) Fail<InputError>("example {} lacks it", row);
          CopyBytes(fallback.bytes(), fallback.byte_size(),
                    out.bytes() + row * fallback.byte_size());
        } else if (const int64_t given = CountValues(found[row], out.dtype()); given != size) {
          Fail<InputError>("example {} has {} values, but the model takes {}", row, given, size);
        } else {
          ReadValues(found[row], out, row * size);
        }
      }
    });
  }
};

// Outputs: the three of RaggedFeature, for each feature.
struct ParseRaggedOp : FeatureFinder {
  static constexpr OpTraits kTraits = {.name = "ParseRaggedFeatures", .sized_by_data = true};
  using FeatureFinder::FeatureFinder;

  void Infer(Inference& shapes) const {
    shapes.Expect(0, {Dim()}, "the examples");
    for (int i = 0; i < 3 * count(); ++i) shapes.Set(i, {Dim()});
  }

  void Evaluate(Frame& frame) const {
    ReadEach(frame, [&](int i, std::span<const Proto> found) { Read(frame, i, found); });
  }

  void Read(Frame& frame, int i, std::span<const Proto> found) const {
    const auto for_each_step = [&](Proto feature, FunctionRef<void(Proto)> visit) {
      lists_ ? ForEachStep(feature, visit) : visit(feature);
    };
    auto* steps = frame.Allocate(3 * i + 2, {std::ssize(found) + 1}).data<int64_t>();
    *steps = 0;
    for (int64_t row = 0; row < std::ssize(found); ++row, ++steps) {
      if (features_[i].required && found[row].bytes().data() == nullptr) {
        Fail<InputError>("example {} lacks it", row);
      }
      steps[1] = steps[0];
      for_each_step(found[row], [&](Proto /*step*/) { ++steps[1]; });
    }
    auto* const splits = frame.Allocate(3 * i + 1, {*steps + 1}).data<int64_t>();
    int64_t* split = splits;
    *split = 0;
    for (const Proto feature : found) {
      for_each_step(feature, [&](Proto step) {
        split[1] = split[0] + CountValues(step, features_[i].dtype);
        ++split;
      });
    }
    const TensorView& values = frame.Allocate(3 * i, {*split});
    split = splits;
    for (const Proto feature : found) {
      for_each_step(feature, [&](Proto step) { ReadValues(step, values, *split++); });
    }
  }
};

DType CheckedType(const Feature& feature) {
  if (feature.dtype != DType::kFloat32 && feature.dtype != DType::kInt64 &&
      feature.dtype != DType::kString) {
    Fail<InputError>("an example cannot hold {}", feature.dtype);
  }
  return feature.dtype;
}

}  // namespace

Values ParseDenseFeatures(Value examples, std::vector<Feature> features, const Values& defaults) {
  if (features.empty()) return {};
  Values inputs = {RequireStrings(examples)};
  std::vector<DType> dtypes;
  for (size_t i = 0; i < features.size(); ++i) {
    dtypes.push_back(CheckedType(features[i]));
    RequireDType(inputs.emplace_back(defaults.at(i)), dtypes.back(), "a default");
  }
  return EmitMany(ParseDenseOp(std::move(features), false), inputs, dtypes);
}

std::vector<RaggedFeature> ParseRaggedFeatures(Value examples, std::vector<Feature> features,
                                               bool lists) {
  if (features.empty()) return {};
  std::vector<DType> dtypes;
  for (const Feature& feature : features) {
    dtypes.insert(dtypes.end(), {CheckedType(feature), DType::kInt64, DType::kInt64});
  }
  const Values out =
      EmitMany(ParseRaggedOp(std::move(features), lists), {RequireStrings(examples)}, dtypes);
  std::vector<RaggedFeature> parsed;
  for (size_t i = 0; i < out.size(); i += 3) parsed.push_back({out[i], out[i + 1], out[i + 2]});
  return parsed;
}

}  // namespace vivace
