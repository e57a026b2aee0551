#include "service/core/resolve.hpp"

#include "model/text.hpp"

namespace earmark::service {
namespace {

[[noreturn]] void fail_missing(Kind kind, std::string_view name) {
  fail(ErrorKind::not_found, subject_of(kind), "{} does not exist: {}", title_of(kind), printable(name));
}

/// What has the last name of `path` among tables, generic tables and views.
NodePtr find_table_like(View& view, const NodePtr& catalog, std::span<const std::string> path, Manner manner) {
  const NodePtr parent = require_namespace(view, catalog, path.first(path.size() - 1), manner);
  return find_child(view, parent->id(), Kind::table, path.back(), manner);
}

}  // namespace

std::string title_of(Kind kind) {
  const std::string_view noun = noun_of(kind);
  return ascii_upper(noun.substr(0, 1)).append(noun.substr(1));
}

std::string full_name(View& view, const Object& object) {
  const bool has_path = object.kind == Kind::namespace_ || name_space_of(object.kind) == Kind::table;
  return has_path ? dotted(view.path_of(object)) : object.name;
}

NodePtr find_child(View& view, Id parent, Kind kind, std::string_view name, Manner manner) {
  NodePtr node = view.child(parent, kind, name);
  if (node && manner == Manner::discreet && !view.rights().knows(*node->object)) node.reset();
  return node;
}

NodePtr require_child(View& view, Id parent, Kind kind, std::string_view name, Manner manner) {
  NodePtr node = find_child(view, parent, kind, name, manner);
  if (!node || node->kind() != kind) fail_missing(kind, name);
  return node;
}

NodePtr require_catalog(View& view, std::string_view name, Manner manner) {
  return require_child(view, kNoId, Kind::catalog, name, manner);
}

NodePtr require_namespace(View& view, const NodePtr& catalog, std::span<const std::string> levels, Manner manner) {
  const std::size_t max_depth = view.options().limits.namespace_depth;
  NodePtr node = catalog;
  for (const std::string& level : levels) {
    node = find_child(view, node->id(), Kind::namespace_, level, manner);
    if (node) continue;
    if (levels.size() > max_depth) {
      fail(ErrorKind::invalid, "The namespace has {} levels; the depth limit is {}.", levels.size(), max_depth);
    }
    fail_missing(Kind::namespace_, dotted(levels));
  }
  return node;
}

NodePtr require_in_namespace(View& view, const NodePtr& catalog, Kind kind, std::span<const std::string> path,
                             Manner manner) {
  NodePtr node = find_table_like(view, catalog, path, manner);
  if (!node || node->kind() != kind) fail_missing(kind, dotted(path));
  return node;
}

NodePtr require_object(View& view, const NodePtr& catalog, const Target& target, Manner manner) {
  switch (target.type) {
    case TargetType::catalog:
    case TargetType::namespace_:
      return require_namespace(view, catalog, target.path, manner);
    case TargetType::stage:
      return require_child(view, catalog->id(), Kind::stage, target.path.front(), manner);
    case TargetType::connection:
      return require_child(view, catalog->id(), Kind::connection, target.path.front(), manner);
    case TargetType::view:
      return require_in_namespace(view, catalog, Kind::view, target.path, manner);
    case TargetType::table_like:
    case TargetType::column:
      break;
  }
  NodePtr node = find_table_like(view, catalog, target.path, manner);
  if (!node) fail_missing(Kind::table, dotted(target.path));
  if (node->kind() == Kind::view) {
    fail(ErrorKind::invalid, "{} is a view. Tag it as a whole, with the target type view.", dotted(target.path));
  }
  if (node->kind() == Kind::generic_table && target.type == TargetType::column) {
    fail(ErrorKind::invalid, "{} is a generic table, which has no columns to tag.", dotted(target.path));
  }
  return node;
}

FieldId require_field(const Node& object, const Target& target) {
  if (target.type != TargetType::column) return kWholeObject;
  const Columns& columns = object.object->columns;
  if (const auto column = columns.find(target.column)) return column->id;
  std::string hint;
  for (const Column& column : columns.list()) {
    if (equal_ignoring_case(column.name, target.column)) {
      hint = fmt::format(" Names are case-sensitive: did you mean {}?", printable(column.name));
    } else if (hint.empty() && target.column.starts_with(std::string(column.name) + '.')) {
      hint = " Only top-level columns can be tagged, not nested fields.";
    }
  }
  fail(ErrorKind::not_found, Subject::column, "Column does not exist: {} in table {}.{}", printable(target.column),
       dotted(target.path), hint);
}

}  // namespace earmark::service
