#pragma once

#include <memory>

#include "files/backend.hpp"

namespace earmark::files {

/// The local disk. It follows no link: locations are resolved first, so a link met here was put there since.
std::unique_ptr<Backend> make_local_backend();

}  // namespace earmark::files
