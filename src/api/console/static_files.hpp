#pragma once

#include "api/route.hpp"

namespace earmark::api {

/// The console's page, script, style sheet and icon, which need no token.
void add_console_files(Routes& routes);

}  // namespace earmark::api
