#pragma once

#include <memory>
#include <string>

#include "store/sql/driver.hpp"

namespace earmark::store {

/// Takes any URL that libpq does. Of several hosts it uses the first that accepts writes. Does not connect yet.
std::unique_ptr<Database> open_postgres(const std::string& url);

}  // namespace earmark::store
