#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/python/bytecode.h"
#include "import/keras/object.h"
#include "import/keras/version.h"

namespace vivace::keras::lambda {

// A function as a Lambda layer saves it: by its bytecode, or by name if a library has it.
class SavedFunction {
 public:
  // `saved` is the option's value, and `module` where Keras 2 says that it was defined. Throws
  // UnsupportedError if it can already tell that the function cannot be translated.
  SavedFunction(const Json& saved, const Json& module, Json globals = {});

  bool HasParameter(std::string_view name) const;
  // Adds the ops that the function computes to the current graph.
  Object Call(const Arguments& arguments, const Version& version) const;

 private:
  void ReadName(const Json& module, const std::string& name);
  void ReadCode(const std::string& code, const Json& module);
  std::vector<std::optional<Object>> Bind(const Arguments& arguments) const;

  std::string path_;  // Empty unless it is a library's.
  cpython::Code code_;
  std::vector<cpython::Instruction> instructions_;
  Object::Items defaults_;
  Object::Items closure_;
  Json globals_;  // Plain values from the user's custom_objects.
};

// The name of a saved function, and those of its parameters if the file has its code.
std::pair<std::string, std::vector<std::string>> Describe(const Json& saved);

}  // namespace vivace::keras::lambda
