#include "formats/sheet_layout.hpp"

#include <algorithm>
#include <unordered_set>

#include "formats/csv_reader.hpp"
#include "formats/entry.hpp"
#include "formats/faults.hpp"
#include "model/text.hpp"

namespace earmark::formats {
namespace {

using Cells = std::vector<std::string>;

constexpr std::size_t kMaxLinesAboveHeader = 200;
constexpr std::size_t kMaxHeaderBytes = 256 * kKiB;

/// Folded, by role; the first of each is the role's own name.
constexpr std::array<std::string_view, kSheetRoleCount> kHeaderSynonyms{
    "catalog catalogname tablecatalog",
    "namespace namespacename schema schemaname tableschema database databasename db objectdatabase",
    "table tablename object objectname",
    "column columnname col field fieldname",
    "tag tagname tagkey key",
    "value tagvalue",
    "type objecttype targettype kind",
    "action op operation",
};

Cells synonyms_of(SheetRole role) {
  return split(kHeaderSynonyms.at(static_cast<std::size_t>(role)), ' ');
}

std::string chosen_header(SheetRole role, const SheetOptions& options) {
  if (role == SheetRole::namespace_) return options.namespace_column;
  if (role == SheetRole::table) return options.table_column;
  return role == SheetRole::column ? options.column_column : "";
}

bool names_object(SheetRole role) {
  return role == SheetRole::namespace_ || role == SheetRole::table || role == SheetRole::column;
}

Cells all_folded(Cells cells) {
  for (std::string& cell : cells) cell = folded(cell);
  return cells;
}

std::vector<std::size_t> columns_matching(const SheetLayout& layout, const Cells& folded_names) {
  std::vector<std::size_t> found;
  for (std::size_t column = 0; column < layout.folded_header.size(); ++column) {
    if (std::count(folded_names.begin(), folded_names.end(), layout.folded_header[column]) > 0) found.push_back(column);
  }
  return found;
}

/// The columns that a header must have, each by the names that it may have.
std::vector<Cells> required_columns(const SheetOptions& options) {
  std::vector<Cells> required;
  if (options.tags.empty()) {
    required = {synonyms_of(SheetRole::tag), synonyms_of(SheetRole::value)};
    for (std::string& name : synonyms_of(SheetRole::action)) required.back().push_back(std::move(name));
  }
  for (const auto& [tag, header] : options.tags) required.push_back({folded(header)});
  for (const std::string& header : {options.namespace_column, options.table_column, options.column_column}) {
    if (!header.empty()) required.push_back({folded(header)});
  }
  return required;
}

/// The row that starts `text`; none if that line is blank, or is a title whose quotes are not those of a table.
Cells leading_row(std::string_view text, char separator) {
  try {
    CsvReader reader(text.substr(0, kMaxHeaderBytes), separator);
    const CsvRow* row = reader.next();
    return row != nullptr && row->line == 1 ? row->cells : Cells();
  } catch (const Error&) {
    return {};
  }
}

/// What an Excel `sep=;` line names.
std::optional<char> declared_separator(std::string_view line) {
  if (line.starts_with('"')) line.remove_prefix(1);
  if (line.size() < 5 || !equal_ignoring_case(line.substr(0, 4), "sep=")) return std::nullopt;
  return std::string_view(",;\t|:^~").find(line[4]) == std::string_view::npos ? std::nullopt : std::optional(line[4]);
}

/// The row that has the most of the required columns; the first, if several have them all.
SheetLayout likeliest_header(std::string_view text, const std::vector<Cells>& required) {
  const auto declared = declared_separator(first_line(text));
  const std::string separators = declared ? std::string(1, *declared) : ",;\t|";
  SheetLayout best;
  std::pair<std::size_t, std::size_t> best_score;
  for (std::size_t line = 1; !text.empty() && line <= kMaxLinesAboveHeader; ++line) {
    for (const char separator : separators) {
      Cells cells = leading_row(text, separator);
      while (!cells.empty() && cells.back().empty()) cells.pop_back();
      // A set, since there may be thousands of cells and of required columns on each of these lines.
      const Cells words = all_folded(cells);
      const std::unordered_set<std::string_view> found(words.begin(), words.end());
      const auto present = [&](const Cells& names) {
        return std::any_of(names.begin(), names.end(), [&](const std::string& name) { return found.contains(name); });
      };
      const std::pair score(static_cast<std::size_t>(std::count_if(required.begin(), required.end(), present)),
                            cells.size());
      if (score <= best_score) continue;
      best_score = score;
      best = {.separator = separator,
              .body = text,
              .header_line = line,
              .header = std::move(cells),
              .folded_header = words};
    }
    if (best_score.first == required.size()) break;
    text.remove_prefix(first_line(text).size());
  }
  return best;
}

[[noreturn]] void refuse_missing_column(const SheetLayout& layout, std::string_view name, const SheetOptions& options) {
  fail_at(layout.header_line, "The header has no column '{}' (found: {}). {}", printable(name),
          printable(join(layout.header, ", ")),
          options.tags.empty() ? "The long form has the header namespace,table,column,tag,value; for a sheet with a "
                                 "column for each tag, name them with --tag TAG=HEADER."
                               : "Name the columns as the file does.");
}

std::optional<std::size_t> only_column(const SheetLayout& layout, const std::vector<std::size_t>& found,
                                       std::string_view meaning) {
  if (found.size() > 1) {
    fail_at(layout.header_line, "Columns {} ('{}') and {} ('{}') could both be '{}'. Rename or remove one of them.",
            found[0] + 1, printable(layout.header[found[0]]), found[1] + 1, printable(layout.header[found[1]]),
            printable(meaning));
  }
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

std::size_t named_column(const SheetLayout& layout, const std::string& name, const SheetOptions& options) {
  std::vector<std::size_t> found = columns_matching(layout, {folded(name)});
  if (std::count(layout.header.begin(), layout.header.end(), name) > 0) {
    std::erase_if(found, [&](std::size_t column) { return layout.header[column] != name; });
  }
  if (found.empty()) refuse_missing_column(layout, name, options);
  return *only_column(layout, found, name);
}

bool is_claimed(const SheetLayout& layout, std::size_t column) {
  return std::count(layout.roles.begin(), layout.roles.end(), column) > 0 ||
         std::count(layout.tag_columns.begin(), layout.tag_columns.end(), column) > 0;
}

void assign_roles(SheetLayout& layout, const SheetOptions& options) {
  for (const auto& [tag, header] : options.tags) layout.tag_columns.push_back(named_column(layout, header, options));
  for (std::size_t number = 0; number < kSheetRoleCount; ++number) {
    const std::string header = chosen_header(static_cast<SheetRole>(number), options);
    if (!header.empty()) layout.roles.at(number) = named_column(layout, header, options);
  }
  for (std::size_t number = 0; number < kSheetRoleCount; ++number) {
    const auto role = static_cast<SheetRole>(number);
    // In a wide sheet, such as a data dictionary, "type" and "key" describe the column.
    if (layout.column_of(role) || (!options.tags.empty() && !names_object(role))) continue;
    std::vector<std::size_t> found = columns_matching(layout, synonyms_of(role));
    std::erase_if(found, [&](std::size_t column) { return is_claimed(layout, column); });
    layout.roles.at(number) = only_column(layout, found, synonyms_of(role).front());
  }
  if (!options.tags.empty()) return;
  if (!layout.column_of(SheetRole::tag)) refuse_missing_column(layout, "tag", options);
  if (!layout.column_of(SheetRole::value) && !layout.column_of(SheetRole::action)) {
    refuse_missing_column(layout, "value", options);
  }
}

/// Passing over a misspelt "column" would put its tags on the table, and a misspelt "action" would set, not unset.
void refuse_near_miss(const SheetLayout& layout, const std::string& header, const SheetOptions& options) {
  for (const SheetRole role : {SheetRole::table, SheetRole::column, SheetRole::action}) {
    if (layout.column_of(role) || (role == SheetRole::action && !options.tags.empty())) continue;
    const std::string word = folded(header);
    const Cells names = synonyms_of(role);
    const auto resembles = [&](const std::string& name) {
      return name.size() > 4 && (word.ends_with(name) || (word[0] == name[0] && nearest(word, std::span(&name, 1))));
    };
    if (word.empty() || std::none_of(names.begin(), names.end(), resembles)) continue;
    fail_at(layout.header_line,
            "The header '{0}' may mean '{1}', which the file lacks. If it does, call it '{1}'{2}; if not, add an empty "
            "column '{1}'.",
            printable(header), names.front(), names_object(role) ? " or give --" + names.front() + "-column" : "");
  }
}

/// Sorting a sheet can leave its header among the rows, and those above it must not pass for titles.
void refuse_rows_above(std::string_view text, const SheetLayout& layout) {
  const auto tag = layout.column_of(SheetRole::tag);
  const auto value = layout.column_of(SheetRole::value);
  for (std::size_t line = 1; line < layout.header_line; ++line, text.remove_prefix(first_line(text).size())) {
    const Cells cells = leading_row(text, layout.separator);
    const auto filled = [&](std::optional<std::size_t> at) { return at && *at < cells.size() && !cells[*at].empty(); };
    const bool has_object =
        filled(layout.column_of(SheetRole::namespace_)) || filled(layout.column_of(SheetRole::table));
    const bool has_value =
        (filled(tag) && filled(value)) || std::any_of(layout.tag_columns.begin(), layout.tag_columns.end(), filled);
    if (has_object && has_value && cells.size() >= layout.header.size()) {
      fail_at(line, "This row looks like data, but the header is below it, on line {}. Move or remove the row.",
              layout.header_line);
    }
  }
}

}  // namespace

SheetLayout find_layout(std::string_view text, const SheetOptions& options) {
  SheetLayout layout = likeliest_header(text, required_columns(options));
  if (layout.header.empty()) {
    fail(ErrorKind::invalid, "The file has no header. Start it with one such as namespace,table,column,tag,value.");
  }
  assign_roles(layout, options);
  for (std::size_t column = 0; column < layout.header.size(); ++column) {
    if (is_claimed(layout, column) || layout.header[column].empty()) continue;
    refuse_near_miss(layout, layout.header[column], options);
    layout.ignored.push_back(layout.header[column]);
  }
  refuse_rows_above(text, layout);
  return layout;
}

}  // namespace earmark::formats
