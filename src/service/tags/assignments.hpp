#pragma once

#include <memory>
#include <string_view>

#include "service/core/realm.hpp"
#include "service/core/resolve.hpp"

namespace earmark::service {

/// A tag and a place where the caller may set or unset it.
struct Slot {
  std::shared_ptr<const Object> tag;
  store::Place place;
};

/// Finds both and checks both privileges. `verb` is attach or detach.
Slot require_slot(View& view, const NodePtr& catalog, std::string_view tag, const Target& target, Verb verb,
                  Manner manner);

/// Sets or replaces the target's value. Setting the same value again records nothing.
Outcome assign(Txn& txn, const NodePtr& catalog, std::string_view tag, const Target& target, std::string_view value,
               Manner manner = Manner::frank);

/// Returns whether the tag was set there.
bool unassign(Txn& txn, const NodePtr& catalog, std::string_view tag, const Target& target,
              Manner manner = Manner::frank);

}  // namespace earmark::service
