#include "subject.h"

#include <algorithm>

#include "base/fail.h"

namespace vivace::cli {

Subject::Subject(const ModelOptions& options)
    : model_(Model::Load(options.path, options.load)),
      place_(options.signature.empty() ? 0 : model_.FindSignature(options.signature)) {
  if (!signature().refusal.empty()) {
    Fail<UnsupportedError>("{}: {}", options.path, signature().refusal);
  }
}

int64_t Subject::fixed_rows() const {
  if (signature().inputs.empty()) return 0;
  const std::optional<Shape>& shape = signature().inputs[0].shape;
  return shape && !shape->empty() ? std::max<int64_t>((*shape)[0], 0) : 0;
}

std::string DescribeShape(const std::optional<Shape>& declared) {
  if (!declared) return "any shape";
  std::string text;
  for (const int64_t size : *declared) {
    const std::string open = text.empty() ? "batch" : "any";
    text += (text.empty() ? "" : ", ") + (size == kAnySize ? open : std::to_string(size));
  }
  return fmt::format("({}{})", text, declared->size() == 1 ? "," : "");
}

std::string NamesOf(std::span<const TensorSpec> specs) {
  std::string names;
  for (const TensorSpec& spec : specs) names += (names.empty() ? "" : ", ") + Quote(spec.name);
  return names;
}

std::vector<std::string> TensorNames(std::span<const TensorSpec> specs) {
  std::vector<std::string> names;
  for (const TensorSpec& spec : specs) {
    names.push_back(spec.name);
    for (int level = 0; level < spec.ragged_rank; ++level) {
      names.push_back(fmt::format("{}.row_splits_{}", spec.name, level));
    }
  }
  return names;
}

}  // namespace vivace::cli
