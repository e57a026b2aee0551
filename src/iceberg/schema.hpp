#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "model/json.hpp"

namespace earmark::iceberg {

inline constexpr std::int64_t kLatestFormat = 3;

/// A field at any depth. A list's element and a map's key and value count as fields.
struct FieldFacts {
  /// The id of the field that holds it; -1 at the top.
  std::int64_t parent = -1;
  std::string name;
  /// As type_name() gives it.
  std::string type;
  bool required = false;
};

using FieldIndex = std::map<std::int64_t, FieldFacts>;

/// A primitive type as it is written, or "struct", "list" or "map".
std::string type_name(const Json& type);

/// Checks a schema and lists its fields. Throws `invalid` for a malformed or unknown type, a type of a later format
/// version, a repeated id or name, or types nested deeper than `max_nesting`.
FieldIndex index_schema(const JsonObject& schema, std::int64_t format_version = kLatestFormat,
                        std::size_t max_nesting = SIZE_MAX);

/// Whether two schemas differ in nothing but their ids as schemas.
bool same_schema(const JsonObject& left, const JsonObject& right);

/// The current schema of table metadata of any format version.
const JsonObject& current_schema(const JsonObject& table_metadata);

/// Gives each field in `type` a new id after `last_id`, a struct's own fields before those inside them, as Iceberg's
/// libraries do. Returns the new ids by the old, for the fields that had one.
std::map<std::int64_t, std::int64_t> assign_fresh_ids(Json& type, std::int64_t& last_id);

}  // namespace earmark::iceberg
