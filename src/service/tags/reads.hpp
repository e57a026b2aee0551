#pragma once

#include <string_view>
#include <vector>

#include "service/core/resolve.hpp"

namespace earmark::service {

enum class TagView { direct, effective };

/// A tag as it applies to one object or column.
struct AppliedTag {
  NodePtr tag;
  /// Where it is set.
  NodePtr source;
  /// Points into `source`.
  const Assignment* assignment = nullptr;
  bool inherited = false;

  const std::string& value() const { return assignment->value; }
  Target assigned_at(View& view) const { return view.target_of(*source->object, assignment->field); }
};

/// What applies to an object or to one of its current columns, by tag name. Checks no privileges.
std::vector<AppliedTag> applied_tags(View& view, const NodePtr& object, FieldId field, TagView tag_view);

/// What applies to the target, for a caller who may read it.
std::vector<AppliedTag> object_tags(View& view, const NodePtr& catalog, const Target& target, TagView tag_view,
                                    Manner manner = Manner::frank);

}  // namespace earmark::service
