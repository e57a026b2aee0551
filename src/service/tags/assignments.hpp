#pragma once

#include <string_view>

#include "service/core/realm.hpp"
#include "service/core/resolve.hpp"

namespace earmark::service {

/// Sets or replaces the target's value. Setting the same value again records nothing.
/// Discreetly, that also holds for a value that is no longer allowed, so that a file can be applied twice.
Outcome assign(Txn& txn, const NodePtr& catalog, std::string_view tag, const Target& target, std::string_view value,
               Manner manner = Manner::frank);

/// Returns whether the tag was set there.
bool unassign(Txn& txn, const NodePtr& catalog, std::string_view tag, const Target& target,
              Manner manner = Manner::frank);

}  // namespace earmark::service
