#pragma once

#include <string>
#include <vector>

#include "service/core/resolve.hpp"

namespace earmark::service {

struct LostTag {
  Target target;
  /// By its present name.
  std::string tag;
  Values values;
  /// When the earlier object was dropped.
  std::int64_t time_ms = 0;
  /// Whether the value can still be set.
  bool allowed = true;
};

/// The tags that were dropped with an earlier object or column of the same name as one that the caller may read,
/// and that have not been set on that name since. Reads the whole history that is kept.
std::vector<LostTag> lost_tags(View& view, const NodePtr& catalog, const Path& under);

}  // namespace earmark::service
