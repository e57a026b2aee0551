#include "iceberg/field_identity.hpp"

#include <algorithm>

#include "iceberg/members.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace earmark::iceberg {
namespace {

/// Types of one family can be promoted to one another.
std::string type_family(const std::string& type) {
  std::string name = ascii_lower(type.substr(0, type.find_first_of("([")));
  if (name == "int") return "long";
  if (name == "float") return "double";
  if (name == "date" || name == "timestamp_ns") return "timestamp";
  return name;
}

bool could_be_renamed(const FieldFacts& before, const FieldFacts& after) {
  return before.parent == after.parent &&
         (before.type == "unknown" || type_family(before.type) == type_family(after.type));
}

}  // namespace

FieldHistory::FieldHistory(const JsonObject& table_metadata) {
  const Fields fields(table_metadata, "the table metadata");
  for (const Json& schema : fields.array("schemas")) remember(index_schema(schema.as_object()));
  if (!fields.array("schemas").empty()) last_id_ = std::max(last_id_, fields.integer("last-column-id"));
  if (fields.has("current-schema-id")) latest_ = index_schema(current_schema(table_metadata));
}

void FieldHistory::advance(const FieldIndex& schema) {
  for (const auto& [id, field] : schema) {
    if (id > last_id_) continue;
    const auto places = places_.find(id);
    if (places != places_.end() && places->second.contains({field.parent, field.name})) continue;
    const auto before = latest_.find(id);
    if (before != latest_.end() && could_be_renamed(before->second, field)) continue;
    fail(ErrorKind::invalid, "Field '{}' cannot have the id {}, which was another column's. Give it an id above {}.",
         printable(field.name), id, last_id_);
  }
  remember(schema);
  latest_ = schema;
}

void FieldHistory::check_agrees(const FieldHistory& other) const {
  for (const auto& [id, places] : places_) {
    const auto others = other.places_.find(id);
    if (others == other.places_.end()) continue;
    if (std::find_first_of(places.begin(), places.end(), others->second.begin(), others->second.end()) ==
        places.end()) {
      fail(ErrorKind::invalid,
           "The field id {} is '{}' in the table but '{}' in the new metadata. Drop the table, then register it.", id,
           printable(places.begin()->second), printable(others->second.begin()->second));
    }
  }
}

void FieldHistory::remember(const FieldIndex& schema) {
  for (const auto& [id, field] : schema) {
    places_[id].emplace(field.parent, field.name);
    last_id_ = std::max(last_id_, id);
  }
}

}  // namespace earmark::iceberg
