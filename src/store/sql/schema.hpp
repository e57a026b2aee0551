#pragma once

#include <string>

#include "store/sql/driver.hpp"

namespace earmark::store {

/// The statements that take a store from one schema version to a later one, without BEGIN and COMMIT.
std::string migration_script(Dialect dialect, int from, int to);

/// 0 for an empty database. Refuses one that is not Earmark's, or is newer than this program, and changes nothing.
int read_schema_version(const Database& database, Connection& connection);

/// Throws `unavailable` for a version newer than this program.
void require_known_schema(const Database& database, int version);

/// Within a writing transaction: keeps other migrations out until it ends, and returns the version.
int lock_schema(const Database& database, Connection& connection);

/// Throws `invalid` for a version that does not exist or lies behind.
void check_migration(const Database& database, int from, int to);

/// Raises the schema to version `to`, all or nothing. Returns the version that it found.
int migrate(Database& database, int to);

}  // namespace earmark::store
