#include "service/tags/assignments.hpp"

#include "model/text.hpp"

namespace earmark::service {
namespace {

struct Slot {
  std::shared_ptr<const Object> tag;
  store::Place place;
};

Slot require_slot(View& view, const NodePtr& catalog, std::string_view tag, const Target& target, Verb verb,
                  Manner manner) {
  const NodePtr object = require_object(view, catalog, target, manner);
  const NodePtr definition = require_child(view, catalog->id(), Kind::tag, tag, manner);
  return {definition->object, require_place(view, *definition->object, *object, target, verb)};
}

}  // namespace

store::Place require_place(View& view, const Object& tag, const Node& object, const Target& target, Verb verb) {
  view.rights().require(verb, tag);
  view.rights().require(verb, *object.object);
  return {object.id(), require_field(object, target)};
}

Outcome assign(Txn& txn, const NodePtr& catalog, std::string_view tag, const Target& target, std::string_view value,
               Manner manner) {
  check_text("A tag value", value, kMaxValueBytes);
  const Slot slot = require_slot(txn, catalog, tag, target, Verb::attach, manner);
  slot.tag->tag->check_assignable(tag, target.type, value);
  return txn.set(*slot.tag, slot.place, value);
}

bool unassign(Txn& txn, const NodePtr& catalog, std::string_view tag, const Target& target, Manner manner) {
  const Slot slot = require_slot(txn, catalog, tag, target, Verb::detach, manner);
  return txn.unset(*slot.tag, slot.place);
}

}  // namespace earmark::service
