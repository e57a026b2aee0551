#include "model/node.hpp"

#include <algorithm>

namespace earmark {

std::span<const Assignment> Node::assignments_of(FieldId field) const {
  const auto first = std::partition_point(assignments.begin(), assignments.end(),
                                          [&](const Assignment& each) { return each.field < field; });
  return {first, std::find_if(first, assignments.end(), [&](const Assignment& each) { return each.field != field; })};
}

const std::string* Node::value_of(FieldId field, Id tag) const {
  for (const Assignment& assignment : assignments_of(field)) {
    if (assignment.tag == tag) return &assignment.value;
  }
  return nullptr;
}

}  // namespace earmark
