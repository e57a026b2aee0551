#pragma once

#include "sql/select/tables.hpp"

struct sqlite3;

namespace earmark::sql {

/// Makes the table a virtual table of the connection, and returns SQLite's status. The scope outlives the connection.
int add_system_table(sqlite3* connection, Scope& scope, const TableSpec& table);

/// The type that a system table declares for a column of timestamps. SQLite takes it for text.
inline constexpr std::string_view kTimestampDeclaration = "TIMESTAMP_TEXT";

}  // namespace earmark::sql
