#pragma once

#include <span>
#include <string>
#include <string_view>

#include "service/core/view.hpp"

/// From names to objects. Each `require_` throws `not_found` with the Subject of the first level that is missing.
namespace earmark::service {

/// How to answer for an object that exists but is hidden from the caller.
enum class Manner {
  frank,     ///< Find it; a privilege check then refuses. For the routes of one object.
  discreet,  ///< As if it were missing. For batches and SQL.
};

/// To start a message: "Catalog role".
std::string title_of(Kind kind);
/// For messages: a dotted path, or just the name of what has none.
std::string full_name(View& view, const Object& object);

/// Null if there is no live child of exactly that kind's name space, or if it is discreetly hidden.
NodePtr find_child(View& view, Id parent, Kind kind, std::string_view name, Manner manner);
/// For things named within a catalog or the realm: "Tag does not exist: NAME".
NodePtr require_child(View& view, Id parent, Kind kind, std::string_view name, Manner manner = Manner::frank);

NodePtr require_catalog(View& view, std::string_view name, Manner manner = Manner::frank);
/// With no levels, the catalog itself.
NodePtr require_namespace(View& view, const NodePtr& catalog, std::span<const std::string> levels,
                          Manner manner = Manner::frank);
/// An object of exactly that kind (table, generic_table or view) at the levels and name of `path`.
NodePtr require_in_namespace(View& view, const NodePtr& catalog, Kind kind, std::span<const std::string> path,
                             Manner manner = Manner::frank);

/// The object of a well-shaped target; for a column, its table. `invalid` if the type does not fit the object.
NodePtr require_object(View& view, const NodePtr& catalog, const Target& target, Manner manner = Manner::frank);
/// The field id of the target's column, or kWholeObject if it names none.
FieldId require_field(const Node& object, const Target& target);

}  // namespace earmark::service
