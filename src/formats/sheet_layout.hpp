#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace earmark::formats {

struct SheetOptions {
  /// The catalog that is imported into; a `catalog` column must agree with it.
  std::string catalog;
  /// Dotted; for the rows that name none.
  std::string default_namespace;
  /// The headers of these columns, where they are none of the usual ones.
  std::string namespace_column;
  std::string table_column;
  std::string column_column;
  /// Each tag and the header of its column. If there are any, the sheet is in the wide form.
  std::vector<std::pair<std::string, std::string>> tags;
  /// Cells that count as empty, such as "NA".
  std::vector<std::string> nulls;
};

enum class SheetRole { catalog, namespace_, table, column, tag, value, type, action };
inline constexpr std::size_t kSheetRoleCount = 8;

/// Where a sheet's header is, and what its columns mean.
struct SheetLayout {
  char separator = ',';
  /// The text from the header on.
  std::string_view body;
  std::size_t header_line = 1;
  /// Up to the last column that has a name.
  std::vector<std::string> header;
  std::vector<std::string> folded_header;
  std::array<std::optional<std::size_t>, kSheetRoleCount> roles;
  /// The column of each of SheetOptions::tags.
  std::vector<std::size_t> tag_columns;
  /// Headers that mean nothing here.
  std::vector<std::string> ignored;

  std::optional<std::size_t> column_of(SheetRole role) const { return roles.at(static_cast<std::size_t>(role)); }
};

/// Finds the header under any title rows, and with it the separator. Throws `invalid` if there is none or if it
/// could be read in two ways.
SheetLayout find_layout(std::string_view text, const SheetOptions& options);

}  // namespace earmark::formats
