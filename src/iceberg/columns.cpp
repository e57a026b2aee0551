#include "iceberg/columns.hpp"

#include <set>

#include "iceberg/members.hpp"
#include "iceberg/schema.hpp"
#include "model/error.hpp"

namespace earmark::iceberg {

Columns current_columns(const JsonObject& table_metadata) {
  Columns columns;
  std::set<std::int64_t> ids;
  for (const Json& element : Fields(current_schema(table_metadata), "a schema").array("fields")) {
    const Fields field(element, "a field of a schema");
    const std::int64_t id = id_member(field, "id");
    if (!ids.insert(id).second) fail(ErrorKind::invalid, "The field id {} is used twice in a schema.", id);
    columns.add(static_cast<FieldId>(id), field.string("name"), type_name(field.value("type")));
  }
  columns.shrink_to_fit();
  return columns;
}

}  // namespace earmark::iceberg
