// The part of Txn that says in the history what it did.
#include <unordered_map>

#include "service/core/txn.hpp"

namespace earmark::service {
namespace {

std::string action_on(std::string_view verb, Kind kind) {
  return fmt::format("{}-{}", verb, noun_of(kind == Kind::generic_table ? Kind::table : kind));
}

std::string former_name_details(const Target& target, Id parent) {
  return to_text(JsonObject{{"old-target", to_json(target)}, {"old-parent", parent}});
}

}  // namespace

Change Txn::change_at(std::string action, const Object& object, FieldId field) {
  return {.action = std::move(action),
          .catalog = object.catalog,
          .object = object.id,
          .field = field,
          .parent = object.parent,
          .target = target_of(object, field)};
}

void Txn::log_assignment(const Object& tag, const Object& object, FieldId field, Values old_values, Values new_values,
                         std::string_view details) {
  Change change = change_at(new_values.empty() ? "unset" : "set", object, field);
  change.tag = tag.id;
  change.tag_name = tag.name;
  change.old_values = std::move(old_values);
  change.new_values = std::move(new_values);
  change.details = details;
  record(std::move(change));
}

/// In an order that can be replayed by name: what goes, under its old names; renames; what comes, under the new.
void Txn::log_update(const Node& before, const Node* after) {
  const Object& old = *before.object;
  for (const Assignment& each : before.assignments) {
    if (before.shows(each.field) && (after == nullptr || !after->shows(each.field))) {
      log_assignment(*at(each.tag)->object, old, each.field, {each.value}, {}, kCausedByDrop);
    }
  }
  if (after == nullptr || !after->object->live()) {
    if (old.live()) record(change_at(action_on("drop", old.kind), old));
    return;
  }
  const Object& now = *after->object;
  if (old.live()) {
    log_renames(old, now);
  } else {
    record(change_at(action_on("restore", now.kind), now));
  }
  for (const Assignment& each : after->assignments) {
    if (!before.shows(each.field) && after->shows(each.field)) {
      log_assignment(*at(each.tag)->object, now, each.field, {}, {each.value});
    }
  }
}

void Txn::log_renames(const Object& old, const Object& now) {
  if (old.parent != now.parent || old.name != now.name) {
    Change change = change_at(action_on(old.parent == now.parent ? "rename" : "move", now.kind), now);
    change.details = former_name_details(target_of(old), old.parent);
    record(std::move(change));
  }
  if (old.columns == now.columns) return;
  std::unordered_map<FieldId, std::string_view> names;
  for (const Column& column : now.columns.list()) names.emplace(column.id, column.name);
  const auto former = [&](const Column& column) {
    return Target{TargetType::column, path_of(now), std::string(column.name)};
  };
  for (const Column& column : old.columns.list()) {
    if (names.contains(column.id)) continue;
    Change change = change_at("drop-column", now);
    change.field = column.id;
    change.target = former(column);
    record(std::move(change));
  }
  for (const Column& column : old.columns.list()) {
    const auto found = names.find(column.id);
    if (found == names.end() || found->second == column.name) continue;
    Change change = change_at("rename-column", now, column.id);
    change.details = former_name_details(former(column), now.parent);
    record(std::move(change));
  }
}

void Txn::log_grant(std::string action, const Object& grantee, const Grant& grant) {
  const NodePtr securable = at(grant.securable);
  const Object& object = *securable->object;
  Change change{.action = std::move(action), .catalog = object.catalog, .object = object.id, .parent = object.parent};
  JsonObject details{{"grantee", grantee.name}};
  if (grant.privilege == Privilege::role_usage) {
    details["role"] = object.name;
  } else {
    details["privilege"] = name_of(grant.privilege);
  }
  if (object.kind == Kind::tag) {
    change.tag = object.id;
    change.tag_name = object.name;
  } else if (target_type_of(object.kind)) {
    change.target = target_of(object);
  }
  change.details = to_text(details);
  record(std::move(change));
}

}  // namespace earmark::service
