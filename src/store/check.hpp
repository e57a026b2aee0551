#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace earmark::store {

struct CheckReport {
  int schema_version = 0;
  std::int64_t objects = 0;
  std::int64_t assignments = 0;
  std::int64_t changes = 0;
  /// At most about a hundred.
  std::vector<std::string> problems;
};

/// Reads one moment of the whole store, beside any servers that use it, and changes nothing.
CheckReport check_store(const std::string& url);

}  // namespace earmark::store
