#pragma once

#include "api/routes.hpp"

namespace earmark::api {

/// Everything that a server serves.
Routes all_routes(const Context& context);

}  // namespace earmark::api
