#include "import/tokenizer/config.h"

#include <algorithm>

#include "base/fail.h"
#include "formats/python/pickle.h"

namespace vivace {
namespace {

using cpython::Object;

constexpr std::string_view kOptions[] = {"num_words",  "filters",   "lower",         "split",
                                         "char_level", "oov_token", "document_count"};
constexpr std::string_view kTables[] = {"word_counts", "word_docs", "index_docs", "index_word",
                                        "word_index"};

template <size_t kCount>
bool IsAmong(std::string_view name, const std::string_view (&names)[kCount]) {
  return std::find(names, names + kCount, name) != names + kCount;
}

// The class has lived in many modules, from keras_preprocessing to keras.src.legacy.
bool IsTokenizerClass(std::string_view path) {
  return path.ends_with("preprocessing.text.Tokenizer") &&
         (path.starts_with("keras") || path.starts_with("tf_keras.") ||
          path.starts_with("tensorflow"));
}

bool IsAdmitted(std::string_view path) {
  static constexpr std::string_view kHelpers[] = {
      "collections.OrderedDict", "collections.defaultdict", "builtins.int",
      "__builtin__.int",         "__builtin__.long",        "builtins.object",
      "__builtin__.object",      "copyreg._reconstructor",  "copy_reg._reconstructor"};
  return IsTokenizerClass(path) || IsAmong(path, kHelpers);
}

bool IsTokenizer(const Object& object) {
  if (object.kind != Object::kInstance || object.state == nullptr) return false;
  // Before protocol 2, an instance is made by a helper whose first argument is the class.
  const auto& arguments = object.arguments->items;
  return IsTokenizerClass((arguments.empty() ? object.maker : arguments[0])->text);
}

Json ScalarOf(const Object& object) {
  switch (object.kind) {
    case Object::kNone:
      return {};
    case Object::kBool:
      return Json(object.integer != 0);
    case Object::kInt:
      return Json(object.integer);
    case Object::kFloat:
      return Json(object.real);
    case Object::kText:
    case Object::kBytes:
      return Json(object.text);
    default:
      Fail<FormatError>("it holds a container in place of a number or a string");
  }
}

// A pickle can repeat a long string at two bytes a time, so copies are counted against `budget`.
Json Copied(const Object& object, int64_t& budget) {
  if ((budget -= std::ssize(object.text) + 1) < 0) Fail<FormatError>("it repeats itself too much");
  return ScalarOf(object);
}

Json OptionOf(const Object& object, int64_t& budget) {
  if (object.kind != Object::kList && object.kind != Object::kTuple) return Copied(object, budget);
  Json::Array items;
  for (const Object* item : object.items) items.push_back(Copied(*item, budget));
  return Json(std::move(items));
}

Json DictOf(const Object& dict, int64_t& budget) {
  Json::Object members;
  const auto add = [&](const std::vector<const Object*>& items) {
    for (size_t i = 0; i + 1 < items.size(); i += 2) {
      const Json key = Copied(*items[i], budget);
      members.emplace_back(key.is_string() ? key.AsString() : key.Dump(),
                           Copied(*items[i + 1], budget));
    }
  };
  // Python 2 passes an OrderedDict its pairs as an argument.
  if (dict.arguments != nullptr && !dict.arguments->items.empty()) {
    for (const Object* pair : dict.arguments->items[0]->items) add(pair->items);
  }
  add(dict.items);
  return Json(std::move(members));
}

Json ConfigOfPickle(std::string_view bytes) {
  cpython::Heap heap;
  const Object& root = cpython::Unpickle(
      bytes, [](std::string_view path) { return IsAdmitted(path); }, heap);
  if (!IsTokenizer(root)) Fail<FormatError>("the pickle is not that of a Keras Tokenizer");
  const auto& attributes = root.state->items;
  int64_t budget = 8 * std::ssize(bytes);
  Json::Object config;
  for (size_t i = 0; i + 1 < attributes.size(); i += 2) {
    const std::string name = attributes[i]->text == "nb_words" ? "num_words" : attributes[i]->text;
    const Object& value = *attributes[i + 1];
    if (IsAmong(name, kOptions)) config.emplace_back(name, OptionOf(value, budget));
    if (IsAmong(name, kTables)) config.emplace_back(name, DictOf(value, budget));
  }
  return Json(std::move(config));
}

Json ConfigOfJson(std::string_view text) {
  Json root = Json::Parse(text);
  if (root.is_string()) root = Json::Parse(root.AsString());
  if (!root["config"].is_object()) {
    Fail<FormatError>("it is not the output of a Keras Tokenizer's to_json: it has no \"config\"");
  }
  if (!root["class_name"].is_null() && root["class_name"] != "Tokenizer") {
    Fail<UnsupportedError>("its class is {}, not Keras's Tokenizer", root["class_name"].Excerpt());
  }
  return root["config"];
}

}  // namespace

Json ReadTokenizerConfig(std::string_view bytes) {
  const bool is_pickle = bytes.starts_with('\x80') || bytes.starts_with("ccopy");
  Json config = is_pickle ? ConfigOfPickle(bytes) : ConfigOfJson(bytes);
  if (config["word_index"].is_null()) Fail<FormatError>("it has no word_index");
  return config;
}

Json TableOf(const Json& config, std::string_view name) {
  const Json& table = config[name];
  if (table.is_null()) return Json(Json::Object());
  return table.is_string() ? Json::Parse(table.AsString()) : table;
}

std::string TokenizerJson(const Json& config) {
  Json::Object members;
  for (const std::string_view name : kOptions) {
    if (const Json* option = config.Find(name)) members.emplace_back(name, *option);
  }
  for (const std::string_view name : kTables) {
    members.emplace_back(
        name, config[name].is_string() ? config[name] : Json(TableOf(config, name).Dump()));
  }
  return Json(Json::Object{{"class_name", Json("Tokenizer")}, {"config", Json(std::move(members))}})
      .Dump();
}

}  // namespace vivace
