#include "service/mirror/holdings.hpp"

#include <algorithm>
#include <map>

#include "service/mirror/placing.hpp"

namespace earmark::service::mirroring {
namespace {

constexpr std::size_t kHoldingsPerRead = 2000;

using ObjectsById = std::map<Id, std::shared_ptr<const Object>>;

void load_mirrored(View& view, std::span<const store::Entry> entries, ObjectsById& objects) {
  std::vector<Id> ids;
  for (const store::Entry& entry : entries) {
    if (entry.kind == Kind::namespace_ || entry.kind == Kind::table || entry.kind == Kind::view) {
      ids.push_back(entry.id);
    }
  }
  for (const Node& node : view.store().load(ids)) objects.emplace(node.id(), node.object);
}

}  // namespace

Holdings read_holdings(const Caller& system, Id catalog) {
  ObjectsById objects;
  Holdings holdings;
  holdings.revision = read(system, [&](View& view) {
    // Displaced objects sort after all others that are dormant.
    load_mirrored(view, view.store().dormant_since(catalog, kDisplacedMs), objects);
    return view.revision();
  });
  Id after = kNoId;
  do {
    after = read(system, [&](View& view) {
      const std::vector<store::Entry> entries = view.store().contents(catalog, after, kHoldingsPerRead);
      load_mirrored(view, entries, objects);
      return entries.size() < kHoldingsPerRead ? kNoId : entries.back().id;
    });
  } while (after != kNoId);

  holdings.objects.reserve(objects.size());
  for (const auto& [id, object] : objects) {
    Path path;
    Id next = id;
    for (auto at = objects.find(next); at != objects.end(); at = objects.find(next)) {
      path.push_back(at->second->name);
      next = at->second->parent;
    }
    // Otherwise its namespace came back between two of the reads.
    if (next != catalog) continue;
    std::reverse(path.begin(), path.end());
    holdings.objects.push_back({object, {object->kind, std::move(path)}});
  }
  return holdings;
}

}  // namespace earmark::service::mirroring
