// The part of Txn that writes assignments.
#include <algorithm>

#include "service/core/draft.hpp"
#include "service/core/realm.hpp"
#include "service/core/txn.hpp"

namespace earmark::service {
namespace {

constexpr std::size_t kRowsAtOnce = 5000;

std::vector<Assignment>::iterator position_of(std::vector<Assignment>& assignments, FieldId field, Id tag) {
  return std::partition_point(assignments.begin(), assignments.end(), [&](const Assignment& each) {
    return std::pair(each.field, each.tag) < std::pair(field, tag);
  });
}

}  // namespace

void Txn::require_assignments() {
  if (!caller().realm->abilities().assignments) {
    fail(ErrorKind::unsupported, "Tag assignments are not supported by this store, so tags cannot be set or dropped.");
  }
  if (draft_.head().schema_version < store::kAssignmentSchema) {
    fail(ErrorKind::invalid, "Assigning tags needs schema version {}, and the store is at {}. Run `earmark migrate`.",
         store::kAssignmentSchema, draft_.head().schema_version);
  }
}

Outcome Txn::set(const Object& tag, store::Place place, std::string_view value) {
  require_assignments();
  Values old_values;
  if (const NodePtr node = at(place.object); const std::string* old = node->value_of(place.field, tag.id)) {
    if (*old == value) return Outcome::unchanged;
    old_values.push_back(*old);
  }
  const Outcome outcome = old_values.empty() ? Outcome::added : Outcome::changed;
  Node& node = draft_.edit(place.object);
  if (outcome == Outcome::added) {
    // A cached node keeps its spare capacity, so it grows by little.
    const std::size_t size = node.assignments.size();
    if (size == node.assignments.capacity()) node.assignments.reserve(size + size / 4 + 1);
    node.assignments.insert(position_of(node.assignments, place.field, tag.id),
                            {place.field, tag.id, std::string(value)});
  } else {
    position_of(node.assignments, place.field, tag.id)->value = value;
  }
  const std::shared_ptr<const Object> object = node.shows(place.field) ? node.object : nullptr;
  draft_.queue_assignment({place, tag.id, std::string(value)}, false);
  if (object) log_assignment(tag, *object, place.field, std::move(old_values), {std::string(value)});
  return outcome;
}

bool Txn::unset(const Object& tag, store::Place place) {
  require_assignments();
  if (at(place.object)->value_of(place.field, tag.id) == nullptr) return false;
  Node& node = draft_.edit(place.object);
  const auto position = position_of(node.assignments, place.field, tag.id);
  Values old_values{std::move(position->value)};
  node.assignments.erase(position);
  const std::shared_ptr<const Object> object = node.object;
  draft_.queue_assignment({place, tag.id, {}}, true);
  log_assignment(tag, *object, place.field, std::move(old_values), {});
  return true;
}

void Txn::set_aside(const Object& tag) {
  std::vector<Id> carriers;
  for (store::Place after;;) {
    std::vector<store::AssignmentRow> rows = assignments(tag.id, std::nullopt, after, kRowsAtOnce);
    if (rows.empty()) break;
    const std::vector<NodePtr> nodes = carriers_of(rows);
    for (std::size_t index = 0; index < rows.size(); ++index) {
      const FieldId field = rows[index].place.field;
      carriers.push_back(rows[index].place.object);
      if (nodes[index] && nodes[index]->shows(field)) {
        log_assignment(tag, *nodes[index]->object, field, {std::move(rows[index].value)}, {});
      }
    }
    after = rows.back().place;
  }
  if (carriers.empty()) return;
  draft_.for_writing().set_assignments_aside(tag.id);
  for (const Id id : carriers) draft_.forget(id);
}

void Txn::put_back(const Object& tag) {
  if (!keeps_assignments()) return;
  for (;;) {
    const std::vector<store::AssignmentRow> rows = draft_.for_writing().take_assignments_aside(tag.id, kRowsAtOnce);
    if (rows.empty()) return;
    const std::vector<NodePtr> nodes = carriers_of(rows);
    for (std::size_t index = 0; index < rows.size(); ++index) {
      if (nodes[index]) set(tag, rows[index].place, rows[index].value);
    }
  }
}

}  // namespace earmark::service
