#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/sql/query_client.hpp"

namespace earmark::cli {

struct Completion {
  /// The end of the typed text, which a candidate replaces.
  std::string stem;
  /// As they must be typed, sorted.
  std::vector<std::string> candidates;
};

/// The keywords, names or allowed values that could go on from `typed`. Names are asked of the server each time, so
/// they are current and only those that the user may see.
Completion complete_sql(QueryClient& client, std::string_view typed);

}  // namespace earmark::cli
