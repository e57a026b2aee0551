#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/sql/query_client.hpp"
#include "cli/terminal.hpp"

namespace earmark::cli {

const std::vector<std::string>& result_formats();

/// Runs the statement and prints its rows in one of result_formats(), and its warnings, wiping `progress` first.
/// Returns the number of rows; absent for a statement that gives no table.
std::optional<std::size_t> run_and_print(QueryClient& client, std::string_view sql, std::string_view format,
                                         Progress* progress = nullptr);

}  // namespace earmark::cli
