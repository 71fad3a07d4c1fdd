#include "import/tensorflow/list_uses.h"

#include <algorithm>
#include <set>

namespace vivace::tensorflow {
namespace {

bool IsOneOf(std::string_view op, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, op) != names.end();
}

bool ReadsItems(std::string_view op) {
  return IsOneOf(op, {"TensorListConcat", "TensorListConcatV2", "TensorListGetItem",
                      "TensorListPopBack", "TensorArrayConcatV3", "TensorArrayReadV3"});
}

}  // namespace

bool MayBeUneven(const Body& body, const NodeDef& maker) {
  bool any = false;
  for (int place = 0; place < body.size(); ++place) any = any || ReadsItems(body.node(place).op);
  if (!any) return false;

  struct Use {
    int node;
    int input;
    int output;  // Of the node that it uses.
  };
  std::vector<std::vector<Use>> uses(body.size());
  for (int place = 0; place < body.size(); ++place) {
    int input = 0;
    for (const Edge& edge : body.inputs(place)) {
      if (!edge.control && edge.group != "tensor")
        uses[edge.node].push_back({place, input, edge.index});
      ++input;
    }
  }
  constexpr int kEveryOutput = -1;
  std::vector<std::pair<int, int>> pending = {{body.Find(maker.name).node, kEveryOutput}};
  std::set<std::pair<int, int>> seen;
  bool is_read = false;
  while (!pending.empty()) {
    const auto [node, output] = pending.back();
    pending.pop_back();
    if (!seen.emplace(node, output).second) continue;
    for (const Use& use : uses[node]) {
      if (output != kEveryOutput && use.output != output) continue;
      const std::string_view op = body.node(use.node).op;
      is_read = is_read || ReadsItems(op);
      if (IsOneOf(op, {"While", "StatelessWhile", "IdentityN"})) {
        pending.emplace_back(use.node, use.input);
      } else if (op == "Switch") {
        pending.emplace_back(use.node, kEveryOutput);
      } else if (IsOneOf(op, {"Identity", "Enter", "Exit", "Merge", "NextIteration",
                              "TensorListSetItem", "TensorListPushBack", "TensorListPopBack",
                              "TensorListResize", "TensorArrayWriteV3", "TensorArraySplitV3"})) {
        pending.emplace_back(use.node, 0);
      } else if (!ReadsItems(op) &&
                 !IsOneOf(op, {"TensorListLength", "TensorArraySizeV3", "TensorArrayCloseV3"})) {
        return false;
      }
    }
  }
  return is_read;
}

}  // namespace vivace::tensorflow
