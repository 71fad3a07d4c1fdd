#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/streams.h"
#include "commands.h"
#include "input/samples.h"
#include "output/targets.h"
#include "terminal.h"
#include "timing/flame_graph.h"
#include "timing/profile_file.h"
#include "wording.h"

namespace vivace::cli {
namespace {

// The steps of one layer together, with the steps of its loops.
struct LayerTime {
  std::string name;
  std::vector<std::string> ops;
  double seconds = 0;
  double multiply_adds = 0;
  double seconds_before = 0;
};

template <typename T>
T& Named(std::vector<T>& items, const std::string& name) {
  const auto found = std::ranges::find(items, name, &T::name);
  return found != items.end() ? *found : items.emplace_back(T{name});
}

std::string KernelName(const Step& step) { return fmt::format("{} ({})", step.op, step.kernel); }

std::vector<LayerTime> ByLayer(const std::vector<Step>& steps) {
  std::vector<LayerTime> layers;
  LayerTime* layer = nullptr;
  for (const Step& step : steps) {
    if (step.depth == 0) {
      layer = &Named(layers, step.layer);
      layer->seconds += step.seconds;
      if (std::ranges::count(layer->ops, step.op) == 0) layer->ops.push_back(step.op);
    }
    layer->multiply_adds += step.multiply_adds;
  }
  return layers;
}

// Adds to `parent` the steps at the front of `steps` that are this deep, and those within them.
void AddFlames(std::span<const Step>& steps, int depth, Flame& parent) {
  while (!steps.empty() && steps[0].depth == depth) {
    const Step& step = steps[0];
    steps = steps.subspan(1);
    Flame& layer = Named(parent.children, step.layer);
    Flame& kernel = Named(layer.children, KernelName(step));
    layer.seconds += step.seconds;
    kernel.seconds += step.seconds;
    AddFlames(steps, depth + 1, kernel);
  }
}

Flame FlameOf(const ProfileFile& profile) {
  Flame root = {profile.model};
  std::span<const Step> steps = profile.steps;
  AddFlames(steps, 0, root);
  for (const Flame& layer : root.children) root.seconds += layer.seconds;
  return root;
}

void Match(Flame& flame, const Flame& before) {
  flame.seconds_before = before.seconds;
  for (Flame& child : flame.children) {
    const auto found = std::ranges::find(before.children, child.name, &Flame::name);
    if (found != before.children.end()) Match(child, *found);
  }
}

LayerTime Total(const std::vector<LayerTime>& layers) {
  LayerTime total = {"Total"};
  for (const LayerTime& layer : layers) {
    total.seconds += layer.seconds;
    total.multiply_adds += layer.multiply_adds;
    total.seconds_before += layer.seconds_before;
  }
  return total;
}

void PrintTimes(std::vector<LayerTime> layers) {
  std::ranges::stable_sort(layers, std::greater(), &LayerTime::seconds);
  const double total = layers.emplace_back(Total(layers)).seconds;
  Table table{{"Layer", ">Time", ">Share", ">Multiply-adds", ">Rate", "Ops"}};
  for (const LayerTime& layer : layers) {
    const bool counted = layer.multiply_adds > 0 && layer.seconds > 0;
    table.Add({layer.name, Duration(layer.seconds),
               fmt::format("{:.1f}%", total > 0 ? 100 * layer.seconds / total : 0),
               counted ? Amount(layer.multiply_adds) : "",
               counted ? Amount(layer.multiply_adds / layer.seconds) + "/s" : "", Join(layer.ops)});
  }
  PrintTable(table);
}

void PrintReferenceLoops(const std::vector<Step>& steps) {
  std::vector<LayerTime> ops;
  double total = 0;
  for (const Step& step : steps) {
    if (step.depth == 0) total += step.seconds;
    if (step.kernel == "reference") Named(ops, step.op).seconds += step.seconds;
  }
  if (ops.empty() || total <= 0) return;
  std::ranges::stable_sort(ops, std::greater(), &LayerTime::seconds);
  std::vector<std::string> shares;
  shares.reserve(ops.size());
  for (const LayerTime& op : ops)
    shares.push_back(fmt::format("{} {:.1f}%", op.name, 100 * op.seconds / total));
  PrintLine("\nOn reference loops: " + Join(shares));
}

// The layers of both profiles, those that changed most first.
std::vector<LayerTime> Changes(const ProfileFile& after, const ProfileFile& before) {
  std::vector<LayerTime> layers = ByLayer(after.steps);
  for (const LayerTime& old : ByLayer(before.steps))
    Named(layers, old.name).seconds_before = old.seconds;
  std::ranges::stable_sort(layers, std::greater(), [](const LayerTime& layer) {
    return std::abs(layer.seconds - layer.seconds_before);
  });
  return layers;
}

void PrintChanges(std::vector<LayerTime> layers) {
  layers.push_back(Total(layers));
  Table table{{"Layer", ">Before", ">After", ">Change", ">Ratio"}};
  for (const auto& [name, ops, after, multiply_adds, before] : layers) {
    table.Add({name, Duration(before), Duration(after),
               (after > before ? "+" : "") + Duration(after - before),
               before > 0 ? fmt::format("{:.2f}", after / before) : ""});
  }
  PrintTable(table);
}

Json ChangeJson(const LayerTime& layer) {
  return Json(Json::Object{{"layer", JsonText(layer.name)},
                           {"before", Json(layer.seconds_before)},
                           {"after", Json(layer.seconds)}});
}

ProfileFile Measure(const ModelOptions& model, const ProfileOptions& options) {
  const Subject subject(model);
  const std::vector<Tensor> inputs =
      SampleWorkload(subject, options.input, options.batch_size).inputs;
  return {model.path, subject.inspector().Profile(Views(inputs), options.seconds, subject.place())};
}

}  // namespace

int Profile(const ModelOptions& model, const ProfileOptions& options, bool json) {
  CheckOutputs({options.output, options.flame_graph},
               FilesRead(model, options.input, options.against));
  std::optional<ProfileFile> before;
  if (!options.against.empty()) before = ProfileFile::Read(options.against);
  const bool saved = ProfileFile::Is(model.path);
  if (saved && !options.input.files.empty()) {
    throw UsageError("to compare two profiles: vivace profile AFTER --against BEFORE");
  }
  const ProfileFile profile = saved ? ProfileFile::Read(model.path) : Measure(model, options);
  if (!options.output.empty()) ReplaceFile(options.output, profile.ToJson().Dump() + "\n");
  if (!options.flame_graph.empty()) {
    Flame root = FlameOf(profile);
    if (before) Match(root, FlameOf(*before));
    ReplaceFile(options.flame_graph, FlameGraph(root, before.has_value()));
  }
  if (json) {
    Json::Object members = profile.ToJson().AsObject();
    if (before) members.emplace_back("changes", JsonList(Changes(profile, *before), ChangeJson));
    Print(Json(members).Dump() + "\n");
  } else if (before) {
    PrintChanges(Changes(profile, *before));
  } else {
    PrintTimes(ByLayer(profile.steps));
    PrintReferenceLoops(profile.steps);
  }
  return kSuccess;
}

}  // namespace vivace::cli
