#pragma once

#include <memory>

#include "store/open.hpp"
#include "store/sql/driver.hpp"

namespace earmark::store {

/// The store over a database that has been migrated to some schema version.
std::unique_ptr<Store> make_sql_store(std::unique_ptr<Database> database, const StoreOptions& options = {});

/// Returns the schema version, and refuses a database that holds no store yet.
int require_store(const Database& database, Connection& connection);

}  // namespace earmark::store
