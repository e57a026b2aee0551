#include "formats/plan.hpp"

#include <utility>

#include "formats/faults.hpp"
#include "model/text.hpp"

namespace earmark::formats {
namespace {

std::vector<TagStep> plan_tag_steps(const TagFile& wanted, const TagFile& current) {
  std::vector<TagStep> steps;
  std::vector<Fault> faults;
  for (const auto& [name, tag] : wanted.tags) {
    TagStep step{name, std::nullopt, tag.definition, tag.line};
    if (const auto found = current.tags.find(name); found != current.tags.end()) {
      step.before = found->second.definition;
      if (!tag.states_target_types) step.after.target_types = step.before->target_types;
      if (step.after.target_types != step.before->target_types) {
        faults.push_back(
            {tag.line, fmt::format("Tag {} has the target-types [{}], which are fixed when a tag is created. "
                                   "State those, or drop the tag first.",
                                   printable(name), join(step.before->target_types.names(), ", "))});
      }
    }
    if (step.before != step.after) steps.push_back(std::move(step));
  }
  if (!faults.empty()) refuse_lines(std::move(faults));
  return steps;
}

}  // namespace

Plan make_plan(const TagFile& wanted, const TagFile& current, const PlanScope& scope) {
  Plan plan{.tags = plan_tag_steps(wanted, current)};
  const auto not_in_file = [&](const Entry& stored) {
    if (scope.prune && wanted.tags.contains(stored.tag) && lies_under(stored.target, scope.under)) {
      plan.assignments.push_back({{stored.target, stored.tag, std::nullopt}, stored.value});
    }
  };
  auto stored = current.entries.begin();
  for (const Entry& entry : wanted.entries) {
    while (stored != current.entries.end() && in_file_order(*stored, entry)) not_in_file(*stored++);
    std::optional<std::string> before;
    if (stored != current.entries.end() && !in_file_order(entry, *stored)) before = (stored++)->value;
    if (!lies_under(entry.target, scope.under)) {
      ++plan.outside;
    } else if (before == entry.value) {
      ++plan.unchanged;
    } else {
      plan.assignments.push_back({entry, std::move(before)});
    }
  }
  while (stored != current.entries.end()) not_in_file(*stored++);
  return plan;
}

}  // namespace earmark::formats
