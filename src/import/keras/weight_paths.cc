#include <algorithm>
#include <charconv>
#include <set>

#include "base/fail.h"
#include "import/keras/layer_table.h"
#include "import/keras/parts.h"
#include "import/keras/weights.h"

namespace vivace::keras {
namespace {

// Walks the layers as Keras did when it saved them. A path is empty or ends in a slash.
class PathMatcher {
 public:
  PathMatcher(const std::vector<Stored>& weights, std::string_view groups) {
    for (const Stored& weight : weights) unclaimed_[weight.name] = weight.part;
    for (size_t end = 0; (end = groups.find('\n')) != std::string::npos;
         groups.remove_prefix(end + 1)) {
      groups_.insert(std::string(groups.substr(0, end)) + "/");
    }
  }

  void Match(Layer& layer, const std::string& path) {
    if (const Layer* first = twins_.Find(layer); first != nullptr && !groups_.contains(path)) {
      return layer.ShareWeightsOf(*first);
    }
    layer.set_path(path);
    if (layer.accepts_any_weights()) return AdoptAll(layer, path);
    MatchOwn(layer, path);
    std::map<std::string, size_t> left;  // How many of each class are still to come.
    for (const Layer::Child& child : layer.children()) ++left[Stem(path, child)];
    for (const Layer::Child& child : layer.children()) {
      const std::string stem = Stem(path, child);
      Match(*child.layer, child.in_list ? NextPath(stem, *child.layer, left[stem]--)
                                        : Attribute(path, child.attribute));
    }
  }

  void CheckAllClaimed() const {
    if (unclaimed_.empty()) return;
    Fail<FormatError>("the file has a weight {}, which no layer takes",
                      Quote(unclaimed_.begin()->first));
  }

 private:
  static std::string Stem(const std::string& path, const Layer::Child& child) {
    std::string name = SnakeCase(child.layer->class_name());
    // The config has the name that this class is exported under, and the path has its own.
    if (name == "group_query_attention") name = "grouped_query_attention";
    return fmt::format("{}{}/{}", path, child.attribute, name);
  }

  // Layers of one class are "dense", "dense_1" and so on, but each Keras skips other numbers: 2.13
  // every second one, and Keras 3 those of shared layers. So they are paired in order.
  std::string NextPath(const std::string& stem, const Layer& layer, size_t layers_left) {
    const auto [entry, is_new] = numbered_.try_emplace(stem);
    std::map<int, std::string>& saved = entry->second;
    for (auto group = groups_.lower_bound(stem);
         is_new && group != groups_.end() && group->starts_with(stem); ++group) {
      int number = 0;
      const std::string rest = group->substr(stem.size());
      std::from_chars(rest.data() + 1, rest.data() + rest.size(), number);
      if (rest == (number == 0 ? "/" : fmt::format("_{}/", number))) saved[number] = *group;
    }
    const bool is_shared = saved.size() < layers_left && twins_.Find(layer) != nullptr;
    if (is_shared || saved.empty()) return stem + "_?/";
    return saved.extract(saved.begin()).mapped();
  }

  // Some attributes are private in one generation and not in another.
  std::string Attribute(const std::string& path, std::string_view name) const {
    const std::string hidden = fmt::format("{}_{}/", path, name);
    return groups_.contains(hidden) ? hidden : fmt::format("{}{}/", path, name);
  }

  void MatchOwn(const Layer& layer, const std::string& path) {
    std::map<std::string, int> counts;
    for (const auto& slot : layer.slots()) {
      const size_t slash = slot->name.find('/');
      const std::string owner =
          slash == std::string::npos ? path : Attribute(path, slot->name.substr(0, slash));
      const std::string name = fmt::format("{}vars/{}", owner, counts[owner]++);
      const auto found = unclaimed_.find(name);
      if (found == unclaimed_.end()) {
        Fail<FormatError>("the file lacks {}, the {} of {} ({})", Quote(name), slot->name,
                          layer.class_name(), Quote(layer.name()));
      }
      slot->part = found->second;
      unclaimed_.erase(found);
    }
  }

  void AdoptAll(Layer& layer, const std::string& path) {
    std::vector<Stored> own;
    for (auto weight = unclaimed_.lower_bound(path);
         weight != unclaimed_.end() && weight->first.starts_with(path);) {
      own.push_back({weight->first.substr(path.size()), weight->second});
      weight = unclaimed_.erase(weight);
    }
    const auto key = [](const Stored& weight) {
      const std::string_view owner = weight.name.substr(0, weight.name.rfind("vars/"));
      return std::tuple(owner, weight.name.size(), weight.name);
    };
    std::sort(own.begin(), own.end(),
              [&](const Stored& a, const Stored& b) { return key(a) < key(b); });
    for (const Stored& weight : own) Adopt(layer, weight);
  }

  std::map<std::string_view, int> unclaimed_;
  std::set<std::string> groups_;
  std::map<std::string, std::map<int, std::string>> numbered_;  // Groups not yet paired, by stem.
  Twins twins_;
};

}  // namespace

void MatchByPath(Layer& model, const std::vector<Stored>& weights) {
  PathMatcher matcher(weights, model.context().module.source.Text(parts::kGroups));
  matcher.Match(model, "");
  matcher.CheckAllClaimed();
}

}  // namespace vivace::keras
