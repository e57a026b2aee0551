#pragma once

#include <string>

#include "cli/sql/query_client.hpp"

namespace earmark::cli {

/// Reads statements from the terminal and runs them, until the user leaves.
void run_sql_shell(QueryClient& client, std::string format);

}  // namespace earmark::cli
