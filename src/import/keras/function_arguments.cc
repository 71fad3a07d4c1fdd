#include "import/keras/function_arguments.h"

#include <algorithm>

#include "base/fail.h"

namespace vivace::keras {
namespace {

struct Variant {
  std::string_view names;
  std::string_view parameters;
};

constexpr Variant kVariants[] = {
    {"tf.relu tf.elu", "features name"},
    {"tf.round tf.rint", "x name"},
    {"tf.scalar_mul", "x1|scalar x2|x name"},
    {"tf.add_n", "inputs name"},
    {"tf.cumsum tf.cumprod", "x axis exclusive reverse name"},
    {"tf.constant", "value dtype shape name verify_shape"},
    {"tf.convert_to_tensor", "value dtype dtype_hint name"},
    {"tf.fill", "dims value name layout"},
    {"tf.zeros tf.ones K.zeros K.ones", "shape dtype name layout"},
    {"tf.matmul",
     "a b transpose_a transpose_b adjoint_a adjoint_b a_is_sparse b_is_sparse output_type grad_a "
     "grad_b name"},
    {"tf.l2_normalize", "x axis epsilon name dim"},
    {"tf.gather_nd", "params indices batch_dims name bad_indices_policy"},
    {"tf.matrix_transpose", "a name conjugate"},
    {"ops.cumsum ops.cumprod", "x axis dtype"},
    {"ops.convert_to_tensor", "x dtype sparse ragged"},
    {"ops.prod", "x axis keepdims dtype"},
    {"raw.SelectV2", "condition x|t y|e name"},
};

// Where TensorFlow 1 differs from 2. It put new parameters after `name`.
constexpr Variant kVariantsOfV1[] = {
    {"tf.reduce_all tf.reduce_any tf.reduce_logsumexp tf.reduce_max tf.reduce_mean tf.reduce_min "
     "tf.reduce_prod tf.reduce_sum",
     "input_tensor axis keepdims name reduction_indices keep_dims"},
    {"tf.count_nonzero", "input_tensor axis keepdims dtype name reduction_indices keep_dims input"},
    {"tf.argmax tf.argmin", "input axis name dimension output_type"},
    {"tf.norm", "tensor ord axis keepdims name keep_dims"},
    {"tf.softmax tf.log_softmax", "logits axis name dim"},
    {"tf.convert_to_tensor", "value dtype name preferred_dtype dtype_hint"},
    {"tf.zeros_like tf.ones_like", "tensor dtype name optimize"},
    {"tf.expand_dims", "input axis name dim"},
    {"tf.squeeze", "input axis name squeeze_dims"},
    {"tf.transpose", "a perm name conjugate"},
    {"tf.pad", "tensor paddings mode name constant_values"},
    {"tf.shape tf.size", "input name out_type"},
    {"tf.gather", "params indices validate_indices name axis batch_dims"},
    {"tf.gather_nd", "params indices name batch_dims bad_indices_policy"},
    {"tf.depth_to_space tf.space_to_depth", "input block_size name data_format"},
};

// These say how a result is computed or what it is called, and never what it is.
constexpr std::string_view kHints[] = {"name",        "layout",      "optimize", "a_is_sparse",
                                       "b_is_sparse", "grad_a",      "grad_b",   "grad_x",
                                       "grad_y",      "verify_shape"};

std::string_view Find(std::span<const Variant> variants, std::string_view name) {
  for (const Variant& variant : variants) {
    if (std::ranges::count(Words(variant.names, ' '), name) > 0) return variant.parameters;
  }
  return {};
}

struct Parameter {
  explicit Parameter(std::string_view text) {
    const std::vector<std::string_view> halves = Words(text, '=');
    names = Words(halves[0], '|');
    if (halves.size() > 1) fallback = Object::FromJson(Json::Parse(halves[1]));
  }

  std::vector<std::string_view> names;
  Object fallback;
};

// Makes keywords of all the arguments, each under the first name of its parameter.
void NameByPosition(std::string_view own, Arguments& arguments) {
  Object::Items& positional = arguments.positional;
  const std::vector<std::string_view> parameters = Words(own, ' ');
  std::vector<std::pair<std::string, Object>> named;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Parameter parameter(parameters[i]);
    for (auto& keyword : arguments.keywords) {
      if (std::ranges::count(parameter.names, keyword.first) > 0)
        keyword.first = parameter.names[0];
    }
    if (i < positional.size()) {
      named.emplace_back(parameter.names[0], positional[i]);
    } else if (!parameter.fallback.is_none() && arguments.Get(parameter.names[0]).is_none()) {
      named.emplace_back(parameter.names[0], parameter.fallback);
    }
  }
  if (positional.size() > parameters.size())
    Fail<UnsupportedError>("it takes at most {} arguments", parameters.size());
  arguments.keywords.insert(arguments.keywords.end(), named.begin(), named.end());
  positional.clear();
}

bool IsUnset(const Object& value) {
  return value.is_none() || value == "" || (value.kind() == Object::kBool && !value.AsBool());
}

}  // namespace

std::vector<std::string_view> Words(std::string_view text, char separator) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    words.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(words.back().size() + 1, text.size()));
  }
  return words;
}

std::string_view OwnParameters(std::string_view name, bool is_v1) {
  const std::string_view old = is_v1 ? Find(kVariantsOfV1, name) : "";
  return old.empty() ? Find(kVariants, name) : old;
}

Object::Items Bind(std::string_view parameters, std::string_view own, Arguments arguments) {
  if (!own.empty()) NameByPosition(own, arguments);
  Object::Items bound;
  auto next = arguments.positional.begin();
  for (const std::string_view text : Words(parameters, ' ')) {
    if (text.starts_with('*')) {
      Object::Items rest(next, arguments.positional.end());
      next = arguments.positional.end();
      std::erase_if(arguments.keywords, [&](const auto& keyword) {
        if (keyword.first != text.substr(1)) return false;
        rest.insert(rest.end(), keyword.second.items().begin(), keyword.second.items().end());
        return true;
      });
      bound.push_back(Object::List(rest));
      continue;
    }
    const Parameter parameter(text);
    Object value = parameter.fallback;
    const bool is_positional = next != arguments.positional.end();
    bool is_given = is_positional && !next->is_none();
    if (is_positional) value = *next++;
    std::erase_if(arguments.keywords, [&](const auto& keyword) {
      const auto& [name, given] = keyword;
      if (std::ranges::count(parameter.names, name) == 0) return false;
      if (given.is_none()) {  // Under another name, it only says that this one is not used.
        if (!is_given && name == parameter.names[0]) value = given;
      } else {
        if (std::exchange(is_given, true))
          Fail<UnsupportedError>("its argument {} is given twice", Quote(name));
        value = given;
      }
      return true;
    });
    bound.push_back(value);
  }
  // What is left over must be unset, or the name of the op.
  for (; next != arguments.positional.end(); ++next) {
    if (!IsUnset(*next) && !next->is_string())
      Fail<UnsupportedError>("only its first {} arguments are computed", bound.size());
  }
  for (const auto& [name, value] : arguments.keywords) {
    if (std::ranges::count(kHints, name) == 0 && !IsUnset(value))
      Fail<UnsupportedError>("its argument {} is not computed", Quote(name));
  }
  return bound;
}

}  // namespace vivace::keras
