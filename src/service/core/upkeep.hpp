#pragma once

#include "service/core/realm.hpp"

namespace earmark::service {

/// Deletes the dormant objects and the history that are past their retention, in small writes. Blocks.
/// A server calls it now and then; nothing is wrong in between.
void run_upkeep(Realm& realm);

}  // namespace earmark::service
