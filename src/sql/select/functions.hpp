#pragma once

#include <string_view>

#include "sql/select/scope.hpp"

struct sqlite3;

namespace earmark::sql {

/// Adds Databend's functions, and replaces those of SQLite's that differ from them or that take quadratic time, which
/// no progress handler could stop. Returns SQLite's status. The scope outlives the connection.
int add_functions(sqlite3* connection, Scope& scope);

/// Whether a query may call the function. The name is in lower case.
bool is_allowed_function(std::string_view name);

}  // namespace earmark::sql
