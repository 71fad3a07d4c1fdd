#include "server/models/catalog.h"

#include <algorithm>

namespace vivace::server {

std::shared_ptr<const Servable> Catalog::Find(const ModelSpec& spec) const {
  if (spec.name.empty()) Refuse(Code::kInvalidArgument, "Missing model name in request.");
  const auto model = models.find(spec.name);
  std::optional<int64_t> number = spec.version;
  if (spec.label) {
    if (model == models.end() || !model->second.labels.contains(*spec.label)) {
      Refuse(Code::kInvalidArgument, "Unrecognized servable version label: {}", *spec.label);
    }
    number = model->second.labels.at(*spec.label);
  }
  if (model != models.end()) {
    for (const VersionState& version : model->second.versions) {
      if (version.servable && (!number || version.number == *number)) return version.servable;
    }
  }
  Refuse(Code::kNotFound, "Servable not found for request: {}",
         number ? fmt::format("Specific({}, {})", spec.name, *number)
                : fmt::format("Latest({})", spec.name));
}

std::vector<VersionState> Catalog::States(const ModelSpec& spec) const {
  if (spec.name.empty()) Refuse(Code::kInvalidArgument, "Missing model name in request.");
  std::vector<VersionState> states;
  if (const auto model = models.find(spec.name); model != models.end()) {
    states = model->second.versions;
  }
  if (spec.version) {
    std::erase_if(states, [&](const VersionState& state) { return state.number != *spec.version; });
    if (states.empty()) {
      Refuse(Code::kNotFound, "Could not find version {} of model {}", *spec.version, spec.name);
    }
  }
  if (states.empty()) Refuse(Code::kNotFound, "Could not find any versions of model {}", spec.name);
  return states;
}

bool Catalog::Has(VersionState::Stage stage) const {
  return std::ranges::any_of(models, [&](const auto& model) {
    return std::ranges::count(model.second.versions, stage, &VersionState::stage) > 0;
  });
}

}  // namespace vivace::server
