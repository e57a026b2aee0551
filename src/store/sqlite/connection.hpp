#pragma once

#include <memory>
#include <string>
#include <vector>

#include "store/sql/driver.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace earmark::store {

class SqliteConnection final : public Connection {
 public:
  /// The file must exist. `vfs` is null for the disk.
  SqliteConnection(std::string path, const char* vfs);

  sqlite3* handle() const { return handle_.get(); }

 private:
  struct Close {
    void operator()(sqlite3* handle) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  void do_send(const Statement& statement, std::size_t count, const Fill& fill, const OnRow& on_row) override;
  void do_wait() override {}
  void do_script(const std::string& text) override;
  void do_commit() override;
  bool do_reset() override;

  sqlite3_stmt* prepared(const Statement& statement, bool wide);
  void bind(sqlite3_stmt* compiled, std::size_t position, char type, const Cell& cell) const;
  void run(sqlite3_stmt* compiled, const OnRow& on_row) const;
  /// Sends as many rows as fill whole wide statements, and returns how many.
  std::size_t send_wide(const Statement& statement, std::size_t count, const Fill& fill);
  [[noreturn]] void fail_with(int code) const;

  std::string path_;
  std::unique_ptr<sqlite3, Close> handle_;
  /// By Statement::id().
  std::vector<std::unique_ptr<sqlite3_stmt, Close>> statements_;
  Cells cells_;
};

}  // namespace earmark::store
