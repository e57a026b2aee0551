#include "store/backup/backup.hpp"

#include <algorithm>
#include <array>

#include "runtime/environment.hpp"
#include "store/backup/archive.hpp"
#include "store/database.hpp"
#include "store/sql/history_run.hpp"
#include "store/sql/rows.hpp"
#include "store/sql/schema.hpp"
#include "store/sql/sql_store.hpp"

namespace earmark::store {
namespace {

constexpr std::int64_t kBackupFormat = 1;
constexpr std::size_t kRestoreBatchBytes = kMiB;

/// Not the commits, which only serve caches, nor the index of history, which a restore rebuilds.
constexpr std::array kBackedUpTables{kRealmsTable,  kObjectsTable,     kGrantsTable, kLocationsTable,
                                     kHistoryTable, kAssignmentsTable, kAsideTable};

void write_backup_row(ArchiveWriter& archive, const TableShape& table, const Row& row) {
  std::string line;
  for (std::size_t at = 0; at < table.types.size(); ++at) {
    line += at == 0 ? '[' : ',';
    if (table.types[at] == 'i') {
      line += std::to_string(row.integer(static_cast<int>(at)));
    } else {
      append_json_string(line, row.text(static_cast<int>(at)));
    }
  }
  archive.write_line(line += ']');
}

/// The lines of a backup as JSON, with one of look-ahead.
class BackupLines {
 public:
  explicit BackupLines(const std::filesystem::path& file) : archive_(file) { advance(); }

  std::size_t bytes() const { return bytes_; }
  bool at_row() const { return next_.is_array(); }

  /// The member of the next line, which must be an object.
  const Json& member(std::string_view key) const {
    const Json* found = next_.is_object() ? next_.get_object().if_contains(key) : nullptr;
    if (found == nullptr) archive_.refuse(fmt::format("line {} lacks \"{}\"", number_, key));
    return *found;
  }

  void expect(std::string_view key, const Json& wanted) {
    if (member(key) != wanted) {
      archive_.refuse(fmt::format("\"{}\" on line {} is not {}", key, number_, to_text(wanted)));
    }
    advance();
  }

  JsonArray take_row(const TableShape& table) {
    JsonArray row = std::move(next_.get_array());
    const auto fits = [](const Json& cell, char type) { return type == 'i' ? cell.is_int64() : cell.is_string(); };
    if (!std::equal(row.begin(), row.end(), table.types.begin(), table.types.end(), fits)) {
      archive_.refuse(fmt::format("line {} is no row of {}", number_, table.name));
    }
    advance();
    return row;
  }

  void expect_end() const {
    if (!ended_) archive_.refuse("something follows its end");
  }

 private:
  void advance() {
    const std::optional<std::string> line = archive_.read_line();
    ++number_;
    ended_ = !line;
    bytes_ += line ? line->size() : 0;
    try {
      next_ = line ? parse_json(*line) : Json();
    } catch (const Error&) {
      archive_.refuse(fmt::format("line {} is damaged", number_));
    }
  }

  ArchiveReader archive_;
  Json next_;
  std::size_t number_ = 0;
  std::size_t bytes_ = 0;
  bool ended_ = false;
};

int read_backup_header(BackupLines& lines) {
  const Json& version = lines.member("schema-version");
  if (!version.is_int64() || version.get_int64() < 1 || version.get_int64() > kLatestSchema) {
    fail(ErrorKind::invalid, "The backup has schema version {}, and this Earmark knows up to {}. Run a newer Earmark.",
         to_text(version), kLatestSchema);
  }
  const auto known = static_cast<int>(version.get_int64());
  lines.expect("earmark-backup", kBackupFormat);
  return known;
}

void index_history(Connection& connection, std::span<const JsonArray> runs) {
  static const Statement kInsert = kHistoryIndexTable.insert();
  std::vector<std::array<std::int64_t, 3>> keys;
  for (const JsonArray& run : runs) {
    for (const Id id : ids_in_run(run[kEntriesColumn].get_string())) {
      keys.push_back({run[0].get_int64(), id, run[2].get_int64()});
    }
  }
  connection.send_each(kInsert, keys.size(),
                       [&](std::size_t at, Cells& cells) { cells.assign(keys[at].begin(), keys[at].end()); });
}

std::int64_t restore_table(BackupLines& lines, Connection& connection, const TableShape& table) {
  lines.expect("table", Json(table.name));
  const Statement insert = table.insert();
  std::int64_t count = 0;
  while (lines.at_row()) {
    std::vector<JsonArray> rows;
    for (const std::size_t start = lines.bytes(); lines.at_row() && lines.bytes() - start < kRestoreBatchBytes;) {
      rows.push_back(lines.take_row(table));
    }
    connection.send_each(insert, rows.size(), [&](std::size_t at, Cells& cells) {
      cells.clear();
      for (const Json& cell : rows[at]) {
        cells.push_back(cell.is_int64() ? Cell(cell.get_int64()) : Cell(std::string_view(cell.get_string())));
      }
    });
    if (table.name == kHistoryTable.name) index_history(connection, rows);
    connection.wait();
    count += std::ssize(rows);
  }
  return count;
}

void require_no_realms(const Database& database, Connection& connection) {
  static const Statement kAny("", "SELECT 1 FROM realms LIMIT 1");
  connection.query(kAny, {}, [&](const Row&) {
    fail(ErrorKind::not_empty,
         "{} is not empty, so nothing was restored. Restore into a new --data folder or database.", database.name());
  });
}

/// With new stamps and no commits, a server that cached the old store sees a fork. History keeps its own stamps,
/// so a cursor from before the backup still works.
void restamp_realms(Connection& connection) {
  static const Statement kRestamp("i", "UPDATE realms SET stamp = $1");
  connection.send(kRestamp, {random_integer()});
}

}  // namespace

std::int64_t back_up(const std::string& url, const std::filesystem::path& file) {
  ArchiveWriter archive(file);
  const auto database = open_database(url, Access::inspect);
  const auto connection = database->connect(Role::reader);
  begin_reading(*connection);
  const int schema_version = require_store(*database, *connection);
  archive.write_line(to_text(JsonObject{
      {"earmark-backup", kBackupFormat}, {"schema-version", schema_version}, {"time-ms", system_time_ms()}}));
  std::int64_t rows = 0;
  for (const TableShape& table : kBackedUpTables) {
    if (table.since > schema_version) continue;
    archive.write_line(to_text(JsonObject{{"table", table.name}, {"columns", table.columns}}));
    scan_table(*connection, table, [&](const Row& row) {
      write_backup_row(archive, table, row);
      ++rows;
    });
  }
  archive.write_line(to_text(JsonObject{{"rows", rows}}));
  archive.finish();
  return rows;
}

std::int64_t restore(const std::string& url, const std::filesystem::path& file) {
  BackupLines lines(file);
  const int schema_version = read_backup_header(lines);
  const auto database = open_database(url, Access::own);
  const auto connection = database->connect(Role::writer);
  begin_writing(*connection);
  const int found = lock_schema(*database, *connection);
  if (found > 0) require_no_realms(*database, *connection);
  if (found < schema_version) connection->script(migration_script(database->dialect(), found, kLatestSchema));
  std::int64_t rows = 0;
  for (const TableShape& table : kBackedUpTables) {
    if (table.since <= schema_version) rows += restore_table(lines, *connection, table);
  }
  lines.expect("rows", rows);
  lines.expect_end();
  restamp_realms(*connection);
  connection->commit();
  return rows;
}

}  // namespace earmark::store
