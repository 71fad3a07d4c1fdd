#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "import/keras/layer.h"

namespace vivace::keras {

// A row in the table of layers.
struct LayerKind {
  // A layer of one dense tensor, or one that takes and gives anything.
  struct Function {
    // NOLINTBEGIN(google-explicit-constructor)
    constexpr Function(Value (*function)(Layer&, Value)) : simple(function) {}
    constexpr Function(Object (*function)(Layer&, const Arguments&)) : general(function) {}
    // NOLINTEND(google-explicit-constructor)
    Value (*simple)(Layer&, Value) = nullptr;
    Object (*general)(Layer&, const Arguments&) = nullptr;
  };

  enum Trait : unsigned {
    kKeepsMask = 1,           // Its first output has its input's mask, unless it sets another.
    kMapsRagged = 2,          // A simple function may be applied to a ragged tensor's flat values.
    kNeedsFloats = 4,         // Integer arguments are cast to the layer's dtype, as floats are.
    kNoAutocast = 8,          // Not even floats are.
    kDiffersInTraining = 16,  // In a way that is not computed, so training=True is refused.
    kModel = 32,
    kKeepsMaskInKeras3 = 64,
    kQuantizable = 128,
  };

  std::string_view class_name;
  Function call;
  unsigned traits = 0;
  // Declares weights and inner layers. An UnsupportedError from here is reported together with
  // those of the other layers, so this is the place to check options.
  void (*build)(Layer&) = nullptr;
};

using LayerTable = std::span<const LayerKind>;

// One for each file of layers/.
LayerTable ActivationLayers();
LayerTable AttentionLayers();
LayerTable AudioLayers();
LayerTable CategoryLayers();
LayerTable ConvolutionLayers();
LayerTable CoreLayers();
LayerTable FeatureColumnLayers();
LayerTable FeatureSpaceLayers();
LayerTable ImageLayers();
LayerTable Keras1Layers();
LayerTable LocallyConnectedLayers();
LayerTable LambdaLayers();
LayerTable LookupLayers();
LayerTable MergingLayers();
LayerTable ModelLayers();
LayerTable NoiseLayers();
LayerTable NormalizationLayers();
LayerTable OpLayers();
LayerTable PoolingLayers();
LayerTable RecurrentLayers();
LayerTable ReshapingLayers();
LayerTable TracedLayers();
LayerTable WrapperLayers();

// What the user gave for the layer, or the built-in kind, or null if its code is lacking.
const LayerKind* KindOf(const Layer& layer);

// The classes that are built in, sorted.
std::vector<std::string_view> LayerNames();

// Keras's name for an instance of a class: "PReLU" gives "p_re_lu".
std::string SnakeCase(std::string_view class_name);

}  // namespace vivace::keras
