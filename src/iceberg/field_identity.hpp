#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "iceberg/schema.hpp"

namespace earmark::iceberg {

/// What each field id of a table has stood for. Tags and data files both know a column by its id alone, so an id that
/// passed to another column would hand it the tags and values of the first.
class FieldHistory {
 public:
  explicit FieldHistory(const JsonObject& table_metadata);

  /// Takes in a schema that follows the current one, or the one taken in last. Throws `invalid` if it reuses an id.
  void advance(const FieldIndex& schema);
  /// Throws `invalid` if another line of the same table's metadata gave one of these ids to another column.
  void check_agrees(const FieldHistory& other) const;

 private:
  void remember(const FieldIndex& schema);

  /// Each id's parents and names.
  std::map<std::int64_t, std::set<std::pair<std::int64_t, std::string>>> places_;
  FieldIndex latest_;
  std::int64_t last_id_ = -1;
};

}  // namespace earmark::iceberg
