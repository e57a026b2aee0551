#pragma once

#include <filesystem>
#include <memory>

#include "store/database.hpp"

namespace earmark::store {

std::unique_ptr<Database> open_sqlite(const std::filesystem::path& path, Access access);

/// An empty database that touches no disk.
std::unique_ptr<Database> open_memory();

}  // namespace earmark::store
