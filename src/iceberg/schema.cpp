#include "iceberg/schema.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <vector>

#include "iceberg/members.hpp"
#include "model/error.hpp"
#include "model/text.hpp"

namespace earmark::iceberg {
namespace {

/// Iceberg keeps the ids above this for metadata columns.
constexpr std::int64_t kMaxFieldId = INT32_MAX - 200;
constexpr std::int64_t kMaxDecimalPrecision = 38;

/// The first format version that has the type, or 0 if none has.
std::int64_t format_of_type(std::string_view type) {
  static constexpr std::array<std::string_view, 12> kFirst{"boolean",   "int",         "long",   "float",
                                                           "double",    "date",        "time",   "uuid",
                                                           "timestamp", "timestamptz", "string", "binary"};
  static constexpr std::array<std::string_view, 6> kThird{"timestamp_ns", "timestamptz_ns", "unknown",
                                                          "variant",      "geometry",       "geography"};
  if (std::find(kFirst.begin(), kFirst.end(), type) != kFirst.end()) return 1;
  if (std::find(kThird.begin(), kThird.end(), type) != kThird.end()) return 3;
  if ((type.starts_with("geometry(") || type.starts_with("geography(")) && type.ends_with(')')) return 3;
  if (type.starts_with("fixed[") && type.ends_with(']')) {
    const std::int64_t length = parse_integer(trim(type.substr(6, type.size() - 7))).value_or(0);
    return length > 0 && length <= INT32_MAX ? 1 : 0;
  }
  if (type.starts_with("decimal(") && type.ends_with(')')) {
    const std::vector<std::string> parts = split(type.substr(8, type.size() - 9), ',');
    if (parts.size() != 2) return 0;
    const std::int64_t precision = parse_integer(trim(parts[0])).value_or(0);
    const std::int64_t scale = parse_integer(trim(parts[1])).value_or(-1);
    return precision > 0 && precision <= kMaxDecimalPrecision && scale >= 0 && scale <= INT32_MAX ? 1 : 0;
  }
  return 0;
}

struct SchemaIndexer {
  std::int64_t format_version;
  std::size_t max_nesting;
  FieldIndex index;

  void add_struct(const Fields& type, std::int64_t parent, std::size_t depth) {
    std::set<std::string> names;
    for (const Json& element : type.array("fields")) {
      const Fields field(element, "a field of a schema");
      const std::string name = field.string("name");
      if (name.empty()) fail(ErrorKind::invalid, "A field's name must not be empty.");
      if (!names.insert(name).second) fail(ErrorKind::invalid, "Two fields are named '{}'.", printable(name));
      field.optional_string("doc");
      add_field(id_member(field, "id"), {parent, name, {}, field.boolean("required")}, field.value("type"), depth);
    }
  }

  void add_field(std::int64_t id, FieldFacts facts, const Json& type, std::size_t depth) {
    facts.type = type_name(type);
    if (id > kMaxFieldId) fail(ErrorKind::invalid, "Field id {} is reserved; the highest is {}.", id, kMaxFieldId);
    if (!index.emplace(id, facts).second) fail(ErrorKind::invalid, "The field id {} is used twice in a schema.", id);
    if (type.is_string()) return check_primitive(facts);
    if (depth >= max_nesting) {
      fail(ErrorKind::invalid, "Types are nested deeper than the limit of {} (max-nesting).", max_nesting);
    }
    const Fields nested(type, "a nested type");
    if (facts.type == "struct") {
      add_struct(nested, id, depth + 1);
    } else if (facts.type == "list") {
      add_field(id_member(nested, "element-id"), {id, "element", {}, nested.boolean("element-required")},
                nested.value("element"), depth + 1);
    } else if (facts.type == "map") {
      add_field(id_member(nested, "key-id"), {id, "key", {}, true}, nested.value("key"), depth + 1);
      add_field(id_member(nested, "value-id"), {id, "value", {}, nested.boolean("value-required")},
                nested.value("value"), depth + 1);
    } else {
      fail(ErrorKind::invalid, "A nested type is a struct, list or map, not '{}'.", printable(facts.type));
    }
  }

  void check_primitive(const FieldFacts& facts) const {
    const std::int64_t needed = format_of_type(ascii_lower(facts.type));
    if (needed == 0) {
      fail(ErrorKind::invalid, "Field '{}' has the type '{}', which is no Iceberg type.", printable(facts.name),
           printable(facts.type));
    }
    if (needed > format_version) {
      fail(ErrorKind::invalid, "The type {} of field '{}' needs format version {}, and the table has version {}.",
           printable(facts.type), printable(facts.name), needed, format_version);
    }
  }
};

std::set<std::int64_t> identifier_ids(const JsonObject& schema) {
  const Fields fields(schema, "a schema");
  return fields.has("identifier-field-ids") ? integer_set(fields, "identifier-field-ids") : std::set<std::int64_t>{};
}

void check_identifier(const FieldIndex& index, std::int64_t id) {
  const auto found = index.find(id);
  if (found == index.end()) fail(ErrorKind::invalid, "The identifier field {} is not in the schema.", id);
  const FieldFacts& field = found->second;
  bool fit =
      field.required && format_of_type(ascii_lower(field.type)) != 0 && field.type != "float" && field.type != "double";
  for (std::int64_t parent = field.parent; fit && parent >= 0; parent = index.at(parent).parent) {
    fit = index.at(parent).required && index.at(parent).type == "struct";
  }
  if (!fit) {
    fail(ErrorKind::invalid,
         "Field '{}' cannot be an identifier: it must be required, primitive, no float or double, and in no list, "
         "map or optional struct.",
         printable(field.name));
  }
}

struct IdAssigner {
  std::int64_t& last_id;
  std::map<std::int64_t, std::int64_t> by_old;

  void renumber(Json& id) {
    if (id.is_int64()) by_old[id.get_int64()] = last_id + 1;
    id = ++last_id;
  }

  void visit(Json& type) {
    if (!type.is_object()) return;
    const std::string name = type_name(type);
    JsonObject& nested = type.get_object();
    if (name == "struct") {
      JsonArray& fields = list_at(nested, "fields");
      for (Json& field : fields) {
        Fields(field, "a field of a schema").value("type");
        renumber(field.get_object()["id"]);
      }
      for (Json& field : fields) visit(field.get_object()["type"]);
    } else if (name == "list") {
      renumber(nested["element-id"]);
      visit(nested["element"]);
    } else if (name == "map") {
      renumber(nested["key-id"]);
      renumber(nested["value-id"]);
      visit(nested["key"]);
      visit(nested["value"]);
    }
  }
};

}  // namespace

std::string type_name(const Json& type) {
  return type.is_string() ? std::string(type.get_string()) : Fields(type, "a nested type").string("type");
}

FieldIndex index_schema(const JsonObject& schema, std::int64_t format_version, std::size_t max_nesting) {
  const Fields fields(schema, "a schema");
  if (fields.string("type") != "struct") fail(ErrorKind::invalid, "The 'type' of a schema must be 'struct'.");
  SchemaIndexer indexer{format_version, max_nesting, {}};
  indexer.add_struct(fields, -1, 0);
  for (const std::int64_t id : identifier_ids(schema)) check_identifier(indexer.index, id);
  return std::move(indexer.index);
}

bool same_schema(const JsonObject& left, const JsonObject& right) {
  return left.at("fields") == right.at("fields") && identifier_ids(left) == identifier_ids(right);
}

const JsonObject& current_schema(const JsonObject& table_metadata) {
  const Fields fields(table_metadata, "the table metadata");
  if (!fields.has("schemas")) return fields.object("schema");
  return require_by_id(table_metadata, "schemas", "schema-id", fields.integer("current-schema-id"));
}

std::map<std::int64_t, std::int64_t> assign_fresh_ids(Json& type, std::int64_t& last_id) {
  IdAssigner assigner{last_id, {}};
  assigner.visit(type);
  return std::move(assigner.by_old);
}

}  // namespace earmark::iceberg
