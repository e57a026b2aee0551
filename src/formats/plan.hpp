#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "formats/tag_file.hpp"

namespace earmark::formats {

struct TagStep {
  std::string name;
  /// Absent for a tag to create.
  std::optional<TagDefinition> before;
  TagDefinition after;
  std::size_t line = 0;
};

struct AssignmentStep {
  /// Its value is absent, and its line 0, for an assignment to prune.
  Entry entry;
  std::optional<std::string> before;
};

/// What would make a catalog agree with a tag file.
struct Plan {
  std::vector<TagStep> tags;
  /// In file order.
  std::vector<AssignmentStep> assignments;
  std::size_t unchanged = 0;
  /// The file's assignments that were passed over for lying outside PlanScope::under.
  std::size_t outside = 0;

  bool empty() const { return tags.empty() && assignments.empty(); }
};

struct PlanScope {
  /// Also removes the direct assignments, of tags that the file defines, that the file lacks.
  bool prune = false;
  /// No assignment outside this namespace is touched. Empty for the whole catalog.
  Path under;
};

/// Both have their entries in file order. Throws `invalid`, by line, for a change that no batch can make.
Plan make_plan(const TagFile& wanted, const TagFile& current, const PlanScope& scope);

}  // namespace earmark::formats
