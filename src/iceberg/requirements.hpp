#pragma once

#include "model/json.hpp"

namespace earmark::iceberg {

/// Whether a commit with these requirements creates its table.
bool asserts_create(const JsonArray& requirements);

/// Throws `conflict` for a requirement that does not hold, and `invalid` for one that is malformed or unknown.
/// `metadata` is null for a table that does not exist.
void check_table_requirements(const JsonObject* metadata, const JsonArray& requirements);
void check_view_requirements(const JsonObject& metadata, const JsonArray& requirements);

}  // namespace earmark::iceberg
