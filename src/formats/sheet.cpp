#include "formats/sheet.hpp"

#include <algorithm>
#include <memory_resource>
#include <unordered_map>
#include <utility>

#include "formats/csv_reader.hpp"
#include "formats/csv_writer.hpp"
#include "formats/faults.hpp"
#include "model/text.hpp"

namespace earmark::formats {
namespace {

/// What earlier rows said of each tag and target. It lives in one arena, since there may be a million.
class EarlierEntries {
 public:
  /// False for a repeat. Throws `invalid` for a contradiction.
  bool add(const Entry& entry) {
    key_.assign(1, static_cast<char>(entry.target.type));
    for (const std::string& level : entry.target.path) key_.append(level).push_back('\0');
    key_.append(entry.target.column).append(1, '\0').append(entry.tag);
    if (const auto found = said_.find(key_); found != said_.end()) {
      const auto& [line, value] = found->second;
      if (value != entry.value) throw Error(ErrorKind::invalid, disagreement(entry, line, value));
      return false;
    }
    said_.emplace(keep(key_), Said{entry.line, entry.value ? std::optional(keep(*entry.value)) : std::nullopt});
    return true;
  }

 private:
  struct Said {
    std::size_t line;
    std::optional<std::string_view> value;
  };

  std::string_view keep(std::string_view text) {
    // A wide row repeats its names for each tag, so a small file could otherwise fill the memory.
    constexpr std::size_t kMaxBytes = Limits{}.batch_body_bytes;
    bytes_ += text.size();
    if (bytes_ > kMaxBytes) {
      fail(ErrorKind::too_large, "The file's names and values pass the limit of {} MiB. Split it.", kMaxBytes / kMiB);
    }
    char* copy = static_cast<char*>(arena_.allocate(text.size() + 1, 1));
    return {copy, text.copy(copy, text.size())};
  }

  std::string key_;
  std::size_t bytes_ = 0;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_map<std::string_view, Said> said_{&arena_};
};

/// Reads the meaning of one row.
class SheetRow {
 public:
  SheetRow(const CsvRow& row, const SheetLayout& layout, const SheetOptions& options)
      : row_(row), layout_(layout), options_(options) {}

  /// The header again, as where files were joined; or the fence that closes a table copied from Markdown.
  bool is_filler() const {
    if (row_.cells.size() == 1 && row_.cells[0] == "```") return true;
    return row_.cells.size() >= layout_.header.size() &&
           std::equal(layout_.header.begin(), layout_.header.end(), row_.cells.begin());
  }

  std::vector<Entry> entries() const {
    refuse_extra_cells();
    std::vector<Entry> entries;
    if (options_.tags.empty()) entries.push_back(long_entry());
    for (std::size_t index = 0; index < options_.tags.size(); ++index) {
      const std::string_view value = cell_at(layout_.tag_columns[index]);
      if (!value.empty()) entries.push_back({target(), options_.tags[index].first, std::string(value), row_.line});
    }
    return entries;
  }

 private:
  std::string_view cell_at(std::optional<std::size_t> column) const {
    if (!column || *column >= row_.cells.size()) return {};
    const std::string_view text = row_.cells[*column];
    if (std::count(options_.nulls.begin(), options_.nulls.end(), text) > 0) return {};
    // ="007" is how people keep a spreadsheet from reading text as a number.
    if (text.starts_with("=\"") && text.find('"', 2) == text.size() - 1) return text.substr(2, text.size() - 3);
    return unescape_formula(text);
  }

  std::string_view cell(SheetRole role) const { return cell_at(layout_.column_of(role)); }

  void refuse_extra_cells() const {
    for (std::size_t column = layout_.header.size(); column < row_.cells.size(); ++column) {
      if (row_.cells[column].empty()) continue;
      fail(ErrorKind::invalid, "Cell {} ('{}') has no header. Put double quotes round a cell that holds '{}'.",
           column + 1, printable(row_.cells[column]), printable({&layout_.separator, 1}));
    }
  }

  Target target() const {
    if (!cell(SheetRole::catalog).empty() && cell(SheetRole::catalog) != options_.catalog) {
      fail(ErrorKind::invalid, "The row is for catalog '{}', but the import is into '{}'.",
           printable(cell(SheetRole::catalog)), printable(options_.catalog));
    }
    std::optional<TargetType> type;
    if (!cell(SheetRole::type).empty()) type = parse_type_word(cell(SheetRole::type));
    TargetParts parts{{}, std::string(cell(SheetRole::table)), std::string(cell(SheetRole::column))};
    std::string_view levels = cell(SheetRole::namespace_);
    // A row whose cells were merely left blank must not tag the default namespace.
    const bool names_something = type || !parts.name.empty() || !parts.column.empty();
    if (levels.empty() && names_something && lives_in_namespace(type.value_or(TargetType::table_like))) {
      levels = options_.default_namespace;
    }
    if (!levels.empty()) parts.levels = parse_dotted(levels);
    return make_target(type, std::move(parts));
  }

  Entry long_entry() const {
    Entry entry{target(), std::string(cell(SheetRole::tag)), std::string(cell(SheetRole::value)), row_.line};
    if (entry.tag.empty()) fail(ErrorKind::invalid, "The tag is missing.");
    const std::string action = ascii_lower(cell(SheetRole::action));
    if (action == "unset") {
      entry.value.reset();
    } else if (action.empty() && entry.value->empty()) {
      fail(ErrorKind::invalid,
           "The value for tag {} is empty. In an 'action' column, say 'unset' to remove the tag, or 'set' if the empty "
           "text is meant.",
           printable(entry.tag));
    } else if (!action.empty() && action != "set") {
      fail(ErrorKind::invalid, "Unknown action '{}' (known: set, unset).", printable(cell(SheetRole::action)));
    }
    return entry;
  }

  const CsvRow& row_;
  const SheetLayout& layout_;
  const SheetOptions& options_;
};

bool needs_type_cell(const Entry& entry) {
  const TargetType type = entry.target.type;
  const bool like_header = entry.tag == "tag" && entry.value == "value";
  return !lives_in_namespace(type) || type == TargetType::view || like_header;
}

bool needs_action_cell(const Entry& entry) {
  return !entry.value || entry.value->empty();
}

}  // namespace

SheetSummary read_sheet(std::string_view text, const SheetOptions& options, const std::function<void(Entry)>& each) {
  if (!options.default_namespace.empty()) parse_dotted(options.default_namespace);
  const SheetLayout layout = find_layout(text, options);
  SheetSummary summary{.ignored_columns = layout.ignored};
  EarlierEntries earlier;
  CsvReader reader(layout.body, layout.separator, layout.header_line);
  reader.next();
  while (summary.faults.size() < kMaxFileFaults) {
    const CsvRow* cells = nullptr;
    try {
      cells = reader.next();
      if (cells == nullptr) break;
      const SheetRow row(*cells, layout, options);
      if (row.is_filler()) continue;
      ++summary.rows;
      for (Entry& entry : row.entries()) {
        if (earlier.add(entry)) each(std::move(entry));
      }
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::invalid) throw;
      record_fault(summary.faults, cells == nullptr ? 0 : cells->line, error);
      // After broken quoting, nobody can tell where the next row starts.
      if (cells == nullptr) break;
    }
  }
  return summary;
}

std::string write_sheet(std::span<const Entry> entries) {
  const bool with_type = std::any_of(entries.begin(), entries.end(), needs_type_cell);
  const bool with_action = std::any_of(entries.begin(), entries.end(), needs_action_cell);
  std::string out;
  const auto append = [&](std::vector<std::string> cells, std::string_view type, std::string_view action) {
    if (with_type) cells.emplace_back(type);
    if (with_action) cells.emplace_back(action);
    append_csv_row(out, cells);
  };
  append({"namespace", "table", "column", "tag", "value"}, "type", "action");
  for (const Entry& entry : entries) {
    const TargetParts parts = parts_of(entry.target);
    append({dotted(parts.levels), parts.name, parts.column, entry.tag, entry.value.value_or("")},
           type_word(entry.target.type), entry.value ? "set" : "unset");
  }
  return out;
}

}  // namespace earmark::formats
