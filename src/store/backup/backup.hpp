#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

/// A backup is gzipped JSON lines: a header, then for each table its name and one list for each row, then the count
/// of rows. It is the same whichever database it came from.
namespace earmark::store {

/// Saves one moment of the whole store, beside any servers that use it. Returns the number of rows.
std::int64_t back_up(const std::string& url, const std::filesystem::path& file);

/// Fills a store that has no realms, all or nothing. Returns the number of rows.
std::int64_t restore(const std::string& url, const std::filesystem::path& file);

}  // namespace earmark::store
