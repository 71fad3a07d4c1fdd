#include "import/tensorflow/item.h"

#include <algorithm>

namespace vivace::tensorflow {

Refusal::Refusal(Cause cause, std::string_view op, std::string_view node, std::string_view why)
    : cause_(cause) {
  const std::string quoted = Quote(op);
  const std::string place = fmt::format("{}{}{}", Quote(node), why.empty() ? "" : ": ", why);
  reasons_ = std::make_shared<std::map<std::string, std::string>>(
      std::map<std::string, std::string>{{quoted.substr(1, quoted.size() - 2), place}});
}

void Refusal::Add(const Refusal& other) {
  cause_ = std::max(cause_, other.cause_);
  if (!reasons_) reasons_ = other.reasons_;
  if (!other || reasons_ == other.reasons_) return;
  auto all = std::make_shared<std::map<std::string, std::string>>(*reasons_);
  all->insert(other.reasons_->begin(), other.reasons_->end());
  reasons_ = std::move(all);
}

std::string Refusal::List() const {
  std::string list;
  for (const auto& [op, place] : *reasons_) {
    list += fmt::format("{}{} ({})", list.empty() ? "" : ", ", op, place);
  }
  return list;
}

Refusal RefusalOf(const Item& item) {
  const auto* refusal = std::get_if<Refusal>(&item);
  return refusal != nullptr ? *refusal : Refusal();
}

}  // namespace vivace::tensorflow
