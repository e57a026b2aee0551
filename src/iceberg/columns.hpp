#pragma once

#include "model/columns.hpp"
#include "model/json.hpp"

namespace earmark::iceberg {

/// The top-level columns of a table's current schema, from metadata of any format version. It reads nothing else,
/// so it suits metadata from another catalog. Throws `invalid` if there is no such schema or it is malformed.
Columns current_columns(const JsonObject& table_metadata);

}  // namespace earmark::iceberg
