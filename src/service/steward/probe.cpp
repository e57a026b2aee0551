#include "service/steward/probe.hpp"

namespace earmark::service {

const std::string* Probe::value_at(const Node& node, FieldId field) {
  if (const std::string* own = node.value_of(field, tag().id)) return own;
  const TargetType type = field == kWholeObject ? target_type_of(node.kind()).value() : TargetType::column;
  if (!inherits() || !tag().tag->reaches(type)) return nullptr;
  const std::string* from_table = node.value_of(kWholeObject, tag().id);
  return from_table != nullptr ? from_table : handed_down(node.parent());
}

const std::string* Probe::handed_down(Id container) {
  auto found = sources_.find(container);
  if (found == sources_.end()) {
    NodePtr source;
    for (Id id = container; id != kNoId && !source;) {
      NodePtr level = view_->at(id);
      id = level->parent();
      if (level->value_of(kWholeObject, tag().id) != nullptr) source = std::move(level);
    }
    found = sources_.emplace(container, std::move(source)).first;
  }
  return found->second ? found->second->value_of(kWholeObject, tag().id) : nullptr;
}

}  // namespace earmark::service
