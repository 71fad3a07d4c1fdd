#include "import/tflite/op_table.h"

#include <map>

#include "formats/flat.h"
#include "import/tensorflow/import.h"
#include "import/tflite/coverage.h"

namespace vivace::tflite {
namespace {

using Converters = std::map<std::string_view, OpKind::Converter>;

Converters Join(std::initializer_list<OpTable> tables) {
  Converters converters;
  for (const OpTable table : tables) {
    for (const OpKind& kind : table) converters.emplace(kind.name, kind.convert);
  }
  return converters;
}

const Converters& ConvertersOf(bool custom) {
  static const Converters kBuiltin = Join(
      {ActivationOps(), ArithmeticOps(), ControlOps(), ConvolutionOps(), IndexingOps(), LayoutOps(),
       RandomOps(), RecurrentOps(), ReductionOps(), SlicingOps(), StableHloOps()});
  static const Converters kCustom = Join({CustomOps()});
  return custom ? kCustom : kBuiltin;
}

std::optional<OpKind::Converter> Find(const Operator& op) {
  constexpr std::string_view kFlex = "Flex";
  if (op.custom && op.name.starts_with(kFlex) && IsTensorFlowOp(op.name.substr(kFlex.size()))) {
    return FlexOp;
  }
  const Converters& converters = ConvertersOf(op.custom);
  const auto found = converters.find(op.name);
  return found != converters.end() ? std::optional(found->second) : std::nullopt;
}

std::vector<std::string_view> Names(const Converters& converters) {
  std::vector<std::string_view> names;
  for (const auto& [name, converter] : converters) names.push_back(name);
  return names;
}

std::vector<int> Callees(const schema::OperatorEntry& op) {
  if (const auto* loop = op.options_as_While()) {
    return {loop->cond_subgraph(), loop->body_subgraph()};
  }
  if (const auto* branch = op.options_as_If()) {
    return {branch->then_subgraph(), branch->else_subgraph()};
  }
  if (const auto* call = op.options_as_CallOnce()) return {call->subgraph()};
  if (const auto* composite = op.more_options_as_Composite()) return {composite->subgraph()};
  if (const auto* choice = op.more_options_as_HloCase()) return Numbers(choice->subgraphs());
  return {};
}

std::string Describe(const Operator& op) {
  if (op.custom) return Quote(op.name) + " (custom)";
  return op.name.empty() ? fmt::format("built-in op {}", op.code) : std::string(op.name);
}

}  // namespace

Values Convert(Operation& op) {
  const std::optional<OpKind::Converter> convert = Find(op.info());
  if (!convert) Fail<UnsupportedError>("vivace does not compute this op");
  return convert->single != nullptr ? Values{convert->single(op)} : convert->general(op);
}

std::vector<std::string_view> BuiltinOpNames() { return Names(ConvertersOf(false)); }
std::vector<std::string_view> CustomOpNames() { return Names(ConvertersOf(true)); }

std::vector<const Operator*> MissingOps(const File& file, int subgraph) {
  std::vector<const Operator*> missing;
  std::set<std::string> kinds;
  std::set<int> seen = {subgraph};
  for (std::vector<int> waiting = {subgraph}; !waiting.empty();) {
    const Subgraph& next = file.subgraph(waiting.back());
    waiting.pop_back();
    for (const Operator& op : next.operators) {
      if (!Find(op) && kinds.insert(Describe(op)).second) missing.push_back(&op);
      for (const int callee : Callees(*op.entry)) {
        if (seen.insert(callee).second) waiting.push_back(callee);
      }
    }
  }
  return missing;
}

void RequireAllOps(const File& file, int subgraph) {
  const std::vector<const Operator*> missing = MissingOps(file, subgraph);
  if (missing.empty()) return;
  std::string names;
  for (const Operator* op : missing) names += (names.empty() ? "" : ", ") + Describe(*op);
  Fail<UnsupportedError>(
      "it uses {} that vivace does not compute: {}. Convert the model without {}.",
      missing.size() == 1 ? "an op" : fmt::format("{} ops", missing.size()), names,
      missing.size() == 1 ? "it" : "them");
}

}  // namespace vivace::tflite
