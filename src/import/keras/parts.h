#pragma once

#include <string_view>

// The names of the parts of a Keras model's Source. Serialized models hold them, so they stay.
namespace vivace::keras::parts {

inline constexpr std::string_view kConfig = "config";
inline constexpr std::string_view kVersion = "version";
inline constexpr std::string_view kBackend = "backend";
inline constexpr std::string_view kContainer = "container";  // For people: "Keras HDF5".

// If it is there: a JSON list of the layers whose outputs are fetched, in place of the model's own.
inline constexpr std::string_view kOutputs = "outputs";

// One of the four below, which says what follows kWeight in the names of weights.
inline constexpr std::string_view kLayout = "layout";
// "LAYER//NAME", for the model's own layers in order: an HDF5 file, but for Keras 3's .weights.h5.
inline constexpr std::string_view kByLayer = "layers";
// "layers/dense_1/vars/0", by class and attribute. The part kGroups has a line for each saved
// object, as "layers/dense_1", whether or not it has weights.
inline constexpr std::string_view kByPath = "paths";
// TensorFlow.js's "dense_1/kernel": a path that has the name of its layer in it.
inline constexpr std::string_view kByName = "names";
// Any name, in the order of get_weights.
inline constexpr std::string_view kFlat = "flat";

inline constexpr std::string_view kGroups = "groups";
inline constexpr std::string_view kWeight = "weights/";
// As kWeight, for the state of a random generator, which only Keras needs.
inline constexpr std::string_view kGenerator = "generators/";
inline constexpr std::string_view kAsset =
    "assets/";  // Then a path, as in kByPath, and a file name.
inline constexpr std::string_view kLayerEnd = "//";

}  // namespace vivace::keras::parts
