#include "import/tensorflow/scope.h"

#include "base/convert.h"
#include "graph/builder.h"
#include "import/tensorflow/flow.h"

namespace vivace::tensorflow {

void Scope::Feed(const Edge& edge, Item item) { fed_[{edge.node, edge.index}] = std::move(item); }

Items Scope::Fetch(std::span<const Edge> fetches) {
  fetches_ = fetches;
  return Evaluate(fetches);
}

Frames& Scope::frames() {
  if (outer_ != nullptr) return outer_->frames();
  const auto is_fed = [this](int node) { return fed_.contains({node, 0}); };
  if (!frames_) frames_ = std::make_unique<Frames>(body_, fetches_, is_fed);
  return *frames_;
}

const Outputs* Scope::Find(int node) const {
  if (const auto found = outputs_.find(node); found != outputs_.end()) return &found->second;
  return outer_ != nullptr ? outer_->Find(node) : nullptr;
}

const Item* Scope::FindFed(const Edge& edge) {
  const auto found = root().fed_.find({edge.node, edge.index});
  return found != root().fed_.end() ? &found->second : nullptr;
}

bool Scope::IsReady(const Edge& edge) { return Find(edge.node) || FindFed(edge); }

Item Scope::ItemAt(const Edge& edge) {
  if (const Item* fed = FindFed(edge)) return *fed;
  const Outputs* outputs = Find(edge.node);
  if (outputs == nullptr) Fail<UnsupportedError>("it takes a tensor from outside its loop");
  return outputs->At(body_.node(edge.node), edge);
}

// Not recursive: a chain of nodes can be very long.
Items Scope::Evaluate(std::span<const Edge> edges) {
  std::unordered_set<int> waiting;
  std::vector<Edge> pending(edges.rbegin(), edges.rend());
  while (!pending.empty()) {
    const Edge edge = pending.back();
    if (IsReady(edge)) {
      if (edge.control) RequireEffect(edge.node);
      pending.pop_back();
      continue;
    }
    const size_t before = pending.size();
    const std::vector<Edge> needs = Needs(edge.node);
    for (auto need = needs.rbegin(); need != needs.rend(); ++need) {
      if (IsReady(*need)) continue;
      if (waiting.contains(need->node)) {
        Fail<FormatError>("node {} depends on itself", Quote(body_.node(need->node).name));
      }
      pending.push_back(*need);
    }
    if (pending.size() == before) {
      Run(edge.node);
    } else {
      waiting.insert(edge.node);
    }
  }
  Items items;
  for (const Edge& edge : edges) {
    if (!edge.control) items.push_back(ItemAt(edge));
  }
  return items;
}

std::vector<Edge> Scope::Needs(int node) try {
  const std::string_view op = PlainName(body_.node(node).op);
  if (op == "Exit") return frames().LoopOf(node).enters;
  if (op != "Merge" || body_.inputs(node).size() == 1) return body_.inputs(node);
  const Frames::Choice choice = frames().ChoiceOf(node);
  std::vector<Edge> needs(body_.inputs(node).begin() + 2, body_.inputs(node).end());
  needs.push_back(choice.predicate);
  if (!IsReady(choice.predicate)) return needs;
  const Item predicate = ItemAt(choice.predicate);
  const Value* value = std::get_if<Value>(&predicate);
  if (value != nullptr && value->literal() != nullptr && value->literal()->size() == 1) {
    needs.push_back(choice.results[ToInts(*value->literal())[0] != 0 ? 1 : 0]);
  } else {
    for (const Edge& input : frames().InputsOf(choice)) needs.push_back(input);
  }
  return needs;
} catch (const UnsupportedError&) {
  return {};  // Running the node meets the same error, and refuses it.
}

void Scope::Run(int node) {
  const NodeDef& def = body_.node(node);
  const std::string_view op = PlainName(def.op);
  if (op == "Exit" || (op == "Merge" && body_.inputs(node).size() != 1)) {
    const Origin origin{std::string(def.name)};
    const Call call(def, {}, context_);
    outputs_[node] =
        op == "Exit" ? RunLoop(call, node) : Guarded(call, [&] { return RunMerge(node); });
    return;
  }
  Items inputs;
  inputs.reserve(body_.inputs(node).size());
  for (const Edge& edge : body_.inputs(node)) {
    if (edge.control) RequireEffect(edge.node);
    if (!edge.control) inputs.push_back(ItemAt(edge));
  }
  const Call call(def, std::move(inputs), context_, &body_);
  Outputs outputs = def.op == "Const" ? RunConstant(call) : Convert(call);
  const bool writes = def.op.starts_with("Assign") && call.count() > 0 &&
                      std::holds_alternative<Resource*>(call.item(0));
  // Each Merge has its own copy of the branches before it, which must not repeat a write or a draw.
  if (outer_ != nullptr && (writes || def.op.starts_with("Random")) &&
      !outer_->writes_in_branches_.insert(node).second) {
    outputs = {.refusal =
                   call.Refuse(Refusal::kUnsupported, "it is in a branch with several results")};
  }
  if (outputs.refusal && context_.initializing() && call.count() > 0) {
    if (const auto* target = std::get_if<Resource*>(&call.item(0)))
      (*target)->refusal = outputs.refusal;
  }
  outputs_[node] = std::move(outputs);
}

// Half the nodes of a graph are the same few axes and sizes.
Outputs Scope::RunConstant(const Call& call) {
  constexpr size_t kLargestShared = 64;
  const std::string_view tensor = call.node().Attribute("value").bytes();
  if (tensor.size() > kLargestShared) return Convert(call);
  const auto known = small_constants_.find(tensor);
  if (known == small_constants_.end()) return small_constants_[tensor] = Convert(call);
  context_.CountNode();
  return known->second;
}

// A node that must run for its effect cannot be left out as an unused tensor can.
void Scope::RequireEffect(int node) {
  const Outputs* outputs = Find(node);
  if (outputs == nullptr || !outputs->refusal) return;
  const OpDef* op = FindOp(body_.node(node).op);
  if (op == nullptr || op->kind != OpDef::kPure) context_.refused_effects().Add(outputs->refusal);
}

Outputs Scope::RunLoop(const Call& exit, int node) {
  return Guarded(exit, [&] {
    const Frames::Loop& loop = frames().LoopOf(node);
    Items initial;
    std::vector<Edge> next;
    for (const Frames::Loop::Carried& carried : loop.carried) {
      initial.push_back(ItemAt(carried.first));
      next.push_back(carried.next);
    }
    const auto in_turn = [&](const Items& items, std::span<const Edge> edges) {
      writes_in_branches_.clear();
      Scope turn(this);
      for (size_t i = 0; i < items.size(); ++i) {
        turn.outputs_[loop.carried[i].merge] = {{items[i]}};
        turn.outputs_[loop.carried[i].switch_node] = {{items[i], items[i]}};
      }
      return turn.Evaluate(edges);
    };
    const Edge condition = {loop.condition};
    const Items results = LoopOver(
        initial,
        [&](const Items& items) {
          return in_turn(items, {&condition, 1})[0];
        },
        [&](const Items& items) { return in_turn(items, next); }, context_);
    for (const auto& [other, place] : loop.exits) outputs_[other] = {{results[place]}};
    return outputs_[node].items;
  });
}

Items Scope::RunMerge(int node) {
  const Frames::Choice choice = frames().ChoiceOf(node);
  const auto branch = [&](int side) {
    return [&, side] {
      return Items{Scope(this).Evaluate({&choice.results[side], 1})[0],
                   Scalar(choice.positions[side], DType::kInt32)};
    };
  };
  return BranchOver(context_.ValueOf(ItemAt(choice.predicate)), {branch(0), branch(1)}, context_);
}

Items Inline(const Body& function, const Items& arguments, Context& context) {
  if (std::ssize(arguments) != function.argument_count()) {
    Fail<InputError>("it passes {} arguments to a function of {}", arguments.size(),
                     function.argument_count());
  }
  Scope scope(function, context);
  for (int i = 0; i < function.argument_count(); ++i) scope.Feed({i}, arguments[i]);
  return scope.Fetch(function.results());
}

}  // namespace vivace::tensorflow
