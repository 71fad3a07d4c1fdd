#include "import/keras/lambda/function.h"

#include <algorithm>

#include "base/fail.h"
#include "import/keras/lambda/machine.h"
#include "import/keras/lambda/names.h"
#include "text/base64.h"
#include "text/encoding.h"

namespace vivace::keras::lambda {
namespace {

// Base 64 in lines, or before Keras 2.1 the bytes as Latin-1, among which there are always zeros.
std::string BytesOf(std::string text) {
  TextPool pool;
  TextWriter out(pool);
  if (text.find('\0') != std::string::npos) {
    for (std::string_view rest = text; !rest.empty();) {
      const Character next = FirstCharacter(rest);
      out.Append(static_cast<char>(next.code));
      rest.remove_prefix(next.size);
    }
  } else {
    std::erase(text, '\n');
    std::replace(text.begin(), text.end(), '+', '-');
    std::replace(text.begin(), text.end(), '/', '_');
    AppendFromBase64(text, out);
  }
  return std::string(out.Finish());
}

// TensorFlow wraps its functions. Keras then saves the wrapper's code, and in its closure the name
// of what it wraps.
std::string UnwrappedName(const cpython::Code& code, const Object::Items& closure) {
  const size_t first = code.variables.size() - closure.size();
  for (size_t i = 0; i < closure.size(); ++i) {
    const std::string& variable = code.variables[first + i];
    const bool wraps = variable == "fn" || variable == "func" || variable.ends_with("target");
    if (wraps && closure[i].is_string()) return closure[i].AsString();
  }
  return code.name;
}

// The code, the defaults and the closure: by name in Keras 3, and in a tuple before.
Object PartsOf(const Json& saved) {
  const Json& config = saved["config"];
  Object parts = Object::FromJson(
      config.Find("code") ? Json(Json::Array{config["code"], config["defaults"], config["closure"]})
                          : saved);
  if (!parts.is_sequence() || parts.items().size() != 3) {
    Fail<UnsupportedError>("its function is an object whose code is not in the file");
  }
  return parts;
}

}  // namespace

std::pair<std::string, std::vector<std::string>> Describe(const Json& saved) {
  if (const Json& name = saved.is_string() ? saved : saved["config"]; name.is_string()) {
    return {name.AsString(), {}};
  }
  const cpython::Code code = cpython::UnmarshalCode(BytesOf(PartsOf(saved).items()[0].AsString()));
  const auto first = code.variables.begin();
  return {code.name, {first, first + code.positional_count + code.keyword_only_count}};
}

SavedFunction::SavedFunction(const Json& saved, const Json& module, Json globals)
    : globals_(std::move(globals)) {
  const Json& config = saved["config"];
  if (saved.is_string() || config.is_string()) {
    ReadName(saved.is_string() ? module : saved["module"],
             (saved.is_string() ? saved : config).AsString());
    return;
  }
  const Object parts = PartsOf(saved);
  defaults_ = parts.items()[1].Or(Object::Tuple({})).items();
  closure_ = parts.items()[2].Or(Object::Tuple({})).items();
  ReadCode(parts.items()[0].AsString(), module);
}

void SavedFunction::ReadName(const Json& module, const std::string& name) {
  const auto path =
      module.is_string() ? PathOfLibraryFunction(module.AsString(), name) : std::nullopt;
  if (!path)
    Fail<UnsupportedError>("the file has the name of its function, {}, but not the code",
                           Quote(name));
  path_ = *path;
}

void SavedFunction::ReadCode(const std::string& code, const Json& module) {
  code_ = cpython::UnmarshalCode(BytesOf(code));
  if (closure_.size() != code_.closure_count || defaults_.size() > code_.positional_count) {
    Fail<FormatError>("its function's defaults or closure do not fit its code");
  }
  if (module.is_string() && code_.name != "<lambda>") {
    const std::string name = UnwrappedName(code_, closure_);
    if (name == "op_dispatch_handler") {
      Fail<UnsupportedError>(
          "the file has only TensorFlow's wrapper of its function, and not even the name");
    }
    path_ = PathOfLibraryFunction(module.AsString(), name).value_or("");
    if (!path_.empty()) return;
  }
  instructions_ = cpython::Decode(code_);
  for (const auto& [kind, argument] : instructions_) {
    if (kind == cpython::Instruction::kLoadGlobal && !globals_.Find(code_.names[argument]))
      PathOfGlobal(code_.names[argument]);
  }
}

bool SavedFunction::HasParameter(std::string_view name) const {
  const auto end = code_.variables.begin() + code_.positional_count + code_.keyword_only_count;
  return path_.empty() && std::find(code_.variables.begin(), end, name) != end;
}

std::vector<std::optional<Object>> SavedFunction::Bind(const Arguments& arguments) const {
  std::vector<std::optional<Object>> variables(code_.variables.size());
  const Object::Items& given = arguments.positional;
  const size_t taken = std::min(given.size(), code_.positional_count);
  std::copy(defaults_.begin(), defaults_.end(),
            variables.begin() + code_.positional_count - defaults_.size());
  std::copy_n(given.begin(), taken, variables.begin());
  std::copy_backward(closure_.begin(), closure_.end(), variables.end());

  std::vector<std::string> other_keys;
  Object::Items other_values;
  for (const auto& [name, value] : arguments.keywords) {
    if (HasParameter(name)) {
      variables[std::find(code_.variables.begin(), code_.variables.end(), name) -
                code_.variables.begin()] = value;
    } else {
      other_keys.push_back(name);
      other_values.push_back(value);
    }
  }
  if ((taken < given.size() && !code_.has_star_args) ||
      (!other_keys.empty() && !code_.has_star_keywords)) {
    Fail<FormatError>("its function does not take the arguments that it is given");
  }
  size_t next = code_.positional_count + code_.keyword_only_count;
  for (size_t i = code_.positional_count; i < next; ++i) {
    if (variables[i]) continue;
    Fail<UnsupportedError>("the default of its parameter {} is not in the file",
                           Quote(code_.variables[i]));
  }
  if (code_.has_star_args) variables[next++] = Object::Tuple({given.begin() + taken, given.end()});
  if (code_.has_star_keywords) variables[next] = Object::Dict(other_keys, other_values);
  return variables;
}

Object SavedFunction::Call(const Arguments& arguments, const Version& version) const {
  if (!path_.empty()) return CallAt(path_, arguments, version);
  return Trace(code_, instructions_, Bind(arguments), globals_, version);
}

}  // namespace vivace::keras::lambda
