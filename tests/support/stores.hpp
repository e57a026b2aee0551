#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "store/sql/driver.hpp"
#include "store/store.hpp"
#include "support/expect.hpp"

/// Real stores for tests. Only a suite that links earmark_store may use these.
namespace earmark::test {

/// "memory", "sqlite" and "postgres", for ::testing::ValuesIn. PostgreSQL is left out, with a note on standard
/// error, where it is not installed.
std::vector<std::string> store_kinds();
/// Without "memory".
std::vector<std::string> durable_store_kinds();
/// Names each instance of a parameterised suite after its kind.
std::string kind_name(const ::testing::TestParamInfo<std::string>& info);

/// Called before each statement with its SQL ("COMMIT" for a commit), on the thread that runs it. It may block, and
/// what it throws is as if the database had failed there.
using StatementHook = std::function<void(const std::string& sql)>;

/// Where one store lives: a temporary file, or a database in this process's cluster. Outlives what it opens.
class StoreHome {
 public:
  /// A `schema_version` of 0 leaves it empty.
  explicit StoreHome(const std::string& kind, int schema_version = store::kLatestSchema);
  ~StoreHome();
  StoreHome(const StoreHome&) = delete;
  StoreHome& operator=(const StoreHome&) = delete;

  const std::string& url() const { return url_; }
  /// Never upgrades. PostgreSQL may be open many times at once, SQLite once, and memory is new each time.
  /// The hook sees only the statements of writers.
  std::unique_ptr<store::Store> open(const StatementHook& hook = {}) const;
  /// Runs statements behind the store's back.
  void sql(const std::string& script) const;

 private:
  TempFolder folder_;
  std::string url_;
  int schema_version_;
};

/// Fails one chosen statement. Pass hook() to StoreHome::open().
class StatementFault {
 public:
  /// The `nth` statement from now, counted from 1, and the next `times - 1` runs of that same statement throw.
  void arm(int nth, ErrorKind kind = ErrorKind::unavailable, int times = 1);
  /// Returns how many times it threw since arm().
  int disarm();
  StatementHook hook();

 private:
  std::mutex mutex_;
  int countdown_ = 0;
  int times_ = 0;
  int thrown_ = 0;
  ErrorKind kind_ = ErrorKind::unavailable;
  std::string chosen_;
};

}  // namespace earmark::test
