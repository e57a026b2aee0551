#pragma once

#include <string_view>

#include "service/core/realm.hpp"
#include "service/core/resolve.hpp"

namespace earmark::service {

/// Checks both privileges, and finds where in `object` the target lies. `verb` is attach or detach.
store::Place require_place(View& view, const Object& tag, const Node& object, const Target& target, Verb verb);

/// Sets or replaces the target's value. Setting the same value again records nothing.
Outcome assign(Txn& txn, const NodePtr& catalog, std::string_view tag, const Target& target, std::string_view value,
               Manner manner = Manner::frank);

/// Returns whether the tag was set there.
bool unassign(Txn& txn, const NodePtr& catalog, std::string_view tag, const Target& target,
              Manner manner = Manner::frank);

}  // namespace earmark::service
