#include "store/sqlite/connection.hpp"

#include <sqlite3.h>

#include "model/error.hpp"

namespace earmark::store {
namespace {

constexpr int kSqliteBusyMs = 10'000;

class SqliteRow final : public Row {
 public:
  explicit SqliteRow(sqlite3_stmt* statement) : statement_(statement) {}
  ~SqliteRow() { sqlite3_reset(statement_); }
  SqliteRow(const SqliteRow&) = delete;
  SqliteRow& operator=(const SqliteRow&) = delete;

  std::int64_t integer(int column) const override { return sqlite3_column_int64(statement_, column); }
  std::string_view text(int column) const override {
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
    return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
  }

 private:
  sqlite3_stmt* statement_;
};

int bind_sqlite_cell(sqlite3_stmt* statement, int number, char type, const Cell& cell) {
  if (type == 'i') return sqlite3_bind_int64(statement, number, cell.integer);
  // A null pointer would bind NULL.
  const char* bytes = cell.text.empty() ? "" : cell.text.data();
  return sqlite3_bind_text64(statement, number, bytes, cell.text.size(), SQLITE_STATIC, SQLITE_UTF8);
}

}  // namespace

void SqliteConnection::Close::operator()(sqlite3* handle) const {
  sqlite3_close_v2(handle);
}

void SqliteConnection::Close::operator()(sqlite3_stmt* statement) const {
  sqlite3_finalize(statement);
}

SqliteConnection::SqliteConnection(std::string path, const char* vfs) : path_(std::move(path)) {
  sqlite3* opened = nullptr;
  const int code =
      sqlite3_open_v2(path_.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE, vfs);
  handle_.reset(opened);
  if (code != SQLITE_OK) fail_with(code);
  sqlite3_busy_timeout(opened, kSqliteBusyMs);
}

sqlite3_stmt* SqliteConnection::prepared(const Statement& statement, bool wide) {
  const std::size_t number = 2 * statement.id() + (wide ? 1 : 0);
  if (number >= statements_.size()) statements_.resize(number + 1);
  auto& slot = statements_[number];
  if (!slot) {
    const std::string& text = wide ? statement.wide_text() : statement.text(Dialect::sqlite);
    sqlite3_stmt* made = nullptr;
    const int code = sqlite3_prepare_v3(handle(), text.c_str(), -1, SQLITE_PREPARE_PERSISTENT, &made, nullptr);
    if (code != SQLITE_OK) fail_with(code);
    slot.reset(made);
  }
  return slot.get();
}

void SqliteConnection::bind(sqlite3_stmt* compiled, std::size_t position, char type, const Cell& cell) const {
  const int code = bind_sqlite_cell(compiled, static_cast<int>(position) + 1, type, cell);
  if (code != SQLITE_OK) fail_with(code);
}

void SqliteConnection::run(sqlite3_stmt* compiled, const OnRow& on_row) const {
  const SqliteRow row(compiled);
  int code = sqlite3_step(compiled);
  for (; code == SQLITE_ROW; code = sqlite3_step(compiled)) {
    if (on_row) on_row(row);
  }
  if (code != SQLITE_DONE) fail_with(code);
}

std::size_t SqliteConnection::send_wide(const Statement& statement, std::size_t count, const Fill& fill) {
  if (statement.wide_text().empty() || count < Statement::kWideRows) return 0;
  sqlite3_stmt* const compiled = prepared(statement, true);
  const std::string& types = statement.types();
  // A row's text lasts only until the next is filled.
  std::vector<std::string> texts(Statement::kWideRows * types.size());
  const std::size_t whole = count - count % Statement::kWideRows;
  std::size_t position = 0;
  for (std::size_t index = 0; index < whole; ++index) {
    fill(index, cells_);
    for (std::size_t at = 0; at < types.size(); ++at, ++position) {
      bind(compiled, position, types[at],
           types[at] == 'i' ? cells_.at(at) : Cell(texts[position] = cells_.at(at).text));
    }
    if (position < texts.size()) continue;
    run(compiled, {});
    position = 0;
  }
  return whole;
}

void SqliteConnection::do_send(const Statement& statement, std::size_t count, const Fill& fill, const OnRow& on_row) {
  if (statement.text(Dialect::sqlite).empty()) return;
  sqlite3_stmt* const compiled = prepared(statement, false);
  const auto parameters = static_cast<std::size_t>(sqlite3_bind_parameter_count(compiled));
  for (std::size_t index = send_wide(statement, count, fill); index < count; ++index) {
    fill(index, cells_);
    for (std::size_t at = 0; at < parameters; ++at) bind(compiled, at, statement.types()[at], cells_.at(at));
    run(compiled, on_row);
  }
}

void SqliteConnection::do_script(const std::string& text) {
  const int code = sqlite3_exec(handle(), text.c_str(), nullptr, nullptr, nullptr);
  if (code != SQLITE_OK) fail_with(code);
}

void SqliteConnection::do_commit() {
  const int code = sqlite3_exec(handle(), "COMMIT", nullptr, nullptr, nullptr);
  if (code == SQLITE_OK) return;
  // After any other I/O error the commit's last frame may be whole in the log, where recovery would find it.
  if ((code & 0xff) == SQLITE_IOERR && code != SQLITE_IOERR_WRITE) {
    fail(ErrorKind::outcome_unknown,
         "The disk failed while committing to {} ({}), so the write may or may not last. Check the disk.", path_,
         sqlite3_errmsg(handle()));
  }
  fail_with(code);
}

bool SqliteConnection::do_reset() {
  static const Statement kRollback("", "ROLLBACK");
  if (sqlite3_get_autocommit(handle()) == 0) send(kRollback);
  return true;
}

void SqliteConnection::fail_with(int code) const {
  const std::string cause = handle_ ? sqlite3_errmsg(handle()) : sqlite3_errstr(code);
  if (code == SQLITE_CONSTRAINT_UNIQUE || code == SQLITE_CONSTRAINT_PRIMARYKEY) {
    fail(ErrorKind::lost_race, "The write collided with another in the store: {}.", cause);
  }
  switch (code & 0xff) {
    case SQLITE_FULL:
      fail(ErrorKind::unavailable, "The disk that holds {} is full, so nothing was written. Free some space.", path_);
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
      fail(ErrorKind::unavailable,
           "Cannot use the store {} ({}), so nothing was written. Check that its disk is not full and that this user "
           "may write to its folder.",
           path_, cause);
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
    case SQLITE_PROTOCOL:
      fail(ErrorKind::unavailable, "Another program has locked the store {}. Try again when it has finished.", path_);
    case SQLITE_NOMEM:
      fail(ErrorKind::unavailable, "The store ran out of memory, so nothing was written.");
    case SQLITE_NOTADB:
      fail(ErrorKind::invalid, "{} is not an Earmark store: it is no SQLite database. Name another file.", path_);
    case SQLITE_CORRUPT:
      fail(ErrorKind::internal, "The store {} is damaged ({}). Restore a backup.", path_, cause);
    default:
      fail(ErrorKind::internal, "The store {} failed: {}.", path_, cause);
  }
}

}  // namespace earmark::store
