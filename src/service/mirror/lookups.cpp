#include "service/mirror/lookups.hpp"

#include <algorithm>

#include "service/catalog/catalogs.hpp"
#include "service/mirror/placing.hpp"
#include "service/mirror/threads.hpp"

namespace earmark::service::mirroring {
namespace {

constexpr std::size_t kMaxLookups = 1000;
constexpr std::size_t kMaxLookupThreads = 4;
constexpr std::int64_t kLookupTimeoutMs = 15'000;
constexpr std::int64_t kLookupRetryForMs = 3000;
constexpr int kLookupRounds = 3;
/// Known names can be tagged without the upstream, so checking them must cost little when it is down.
constexpr std::size_t kMaxRechecks = 100;
constexpr std::int64_t kRecheckTimeoutMs = 5000;
constexpr std::int64_t kRecheckPauseMs = 30'000;

/// What is here under a name.
struct Nearest {
  /// The deepest namespace on the way that is known, or else the catalog.
  NodePtr above;
  /// Null unless it is known, and of the right kind.
  NodePtr object;

  /// Where the privileges about the name come from.
  const Object& securable() const { return *(object ? object : above)->object; }
};

Nearest nearest_known(View& view, const NodePtr& catalog, const Name& name) {
  Nearest nearest{.above = catalog};
  for (std::size_t level = 0; level + 1 < name.path.size(); ++level) {
    NodePtr next = view.child(nearest.above->id(), Kind::namespace_, name.path[level]);
    if (!next) return nearest;
    nearest.above = std::move(next);
  }
  nearest.object = view.child(nearest.above->id(), name.kind, name.path.back());
  if (nearest.object && nearest.object->kind() != name.kind) nearest.object = nullptr;
  return nearest;
}

std::optional<Kind> mirrored_kind_of(const Target& target) {
  if (target.path.empty()) return std::nullopt;
  if (target.type == TargetType::namespace_) return Kind::namespace_;
  if (target.type == TargetType::view) return Kind::view;
  if (target.type == TargetType::table_like || target.type == TargetType::column) return Kind::table;
  return std::nullopt;
}

bool is_as_sighted(const NodePtr& node, const Sighting& sighting) {
  return node && node->object->uuid == sighting.uuid && node->object->columns == sighting.columns;
}

[[noreturn]] void fail_as_missing_upstream(const Name& name) {
  fail(ErrorKind::not_found, subject_of(name.kind), "{} does not exist: {}", title_of(name.kind),
       printable(dotted(name.path)));
}

}  // namespace

Lookups::Lookups(const Caller& system, const std::string& catalog, Upstream& upstream, std::stop_token stop)
    : system_(system),
      catalog_(catalog),
      upstream_(upstream),
      patience_{std::move(stop), kLookupTimeoutMs, kLookupRetryForMs} {}

std::optional<Loaded> Lookups::ask(const Name& name, const Patience& patience, bool all_snapshots) {
  std::optional<Loaded> loaded;
  if (!upstream_.covers(name)) return loaded;
  turnstile_.pass([&] {
    if (upstream_.why_unusable(name, patience)) return;
    if (name.kind != Kind::namespace_) {
      loaded = upstream_.load(name, patience, nullptr, all_snapshots);
    } else if (upstream_.has_namespace(name.path, patience)) {
      loaded = Loaded{.sighting = {.name = name}};
    }
  });
  return loaded;
}

std::vector<Sighting> Lookups::ask_all(const std::vector<Name>& names, const Patience& patience) {
  std::vector<std::optional<Sighting>> answers(names.size());
  for_each_in_parallel(names.size(), std::min(upstream_.parallelism(), kMaxLookupThreads), [&](std::size_t index) {
    try {
      if (std::optional<Loaded> loaded = ask(names[index], patience)) answers[index] = std::move(loaded->sighting);
    } catch (const Error& error) {
      // A name that the upstream refuses for good is as missing as one that it lacks.
      if (error.kind() != ErrorKind::unavailable) return;
      fail(ErrorKind::unavailable, "Mirror {} could not look for {}, which it does not know as named. {}",
           printable(catalog_), label_of(names[index]), error.what());
    }
  });
  std::vector<Sighting> found;
  for (std::optional<Sighting>& answer : answers) {
    if (answer) found.push_back(std::move(*answer));
  }
  return found;
}

Lookups::Survey Lookups::survey(View& view, std::span<const Target> targets) const {
  const NodePtr catalog = view.child(kNoId, Kind::catalog, catalog_);
  if (!catalog || !is_mirror(*catalog->object)) return {};
  Survey result{.catalog = catalog->id(), .since = view.revision()};
  Name name;
  Nearest nearest;
  bool may_ask = false;
  for (const Target& target : targets) {
    const std::optional<Kind> kind = mirrored_kind_of(target);
    if (!kind) continue;
    // The columns of one table tend to come in a row.
    if (*kind != name.kind || target.path != name.path) {
      name = {*kind, target.path};
      nearest = nearest_known(view, catalog, name);
      const Privileges tagging = bit(privilege_to(Verb::attach, *kind)) | bit(privilege_to(Verb::detach, *kind));
      may_ask = (view.rights().on(nearest.securable()) & tagging) != 0 && upstream_.covers(name);
    }
    if (!may_ask) continue;
    const NodePtr& node = nearest.object;
    if (!node || (target.type == TargetType::column && !node->object->columns.find(target.column))) {
      result.unknown.insert(name);
      if (result.unknown.size() > kMaxLookups) break;
    } else if (*kind != Kind::namespace_ && result.known.size() <= kMaxRechecks) {
      result.known.try_emplace(name, node);
    }
  }
  if (result.known.size() > kMaxRechecks) result.known.clear();
  for (const Name& each : result.unknown) result.known.erase(each);
  return result;
}

std::vector<Sighting> Lookups::recheck(const std::map<Name, NodePtr>& known) {
  const auto& now_ms = system_.realm->options().environment.now_ms;
  if (now_ms() < next_recheck_ms_) return {};
  std::vector<Name> names;
  names.reserve(known.size());
  for (const auto& [name, node] : known) names.push_back(name);
  try {
    std::vector<Sighting> found = ask_all(names, {patience_.stop, kRecheckTimeoutMs, 0});
    std::erase_if(found, [&](const Sighting& each) { return is_as_sighted(known.at(each.name), each); });
    return found;
  } catch (const Error&) {
    next_recheck_ms_ = now_ms() + kRecheckPauseMs;
    return {};
  }
}

void Lookups::discover(const Caller& caller, std::span<const Target> targets) {
  for (int round = 0; round < kLookupRounds; ++round) {
    const Survey here = read(caller, [&](View& view) { return survey(view, targets); });
    std::vector<Name> unknown(here.unknown.begin(), here.unknown.end());
    unknown.resize(std::min(unknown.size(), kMaxLookups));
    std::vector<Sighting> seen = ask_all(unknown, patience_);
    const bool too_many = !seen.empty() && here.unknown.size() > kMaxLookups;
    // A table that was replaced upstream would otherwise take the tag, and hide it at the next sync.
    for (Sighting& each : recheck(here.known)) seen.push_back(std::move(each));
    const bool settled = adopt(here.catalog, seen, here.since);
    if (too_many) {
      fail(
          ErrorKind::unavailable,
          "Over {} of these names are new to mirror {}, which is the limit for one request. Run `earmark mirror sync`, "
          "then try again.",
          kMaxLookups, printable(catalog_));
    }
    if (settled) return;
  }
}

bool Lookups::adopt(Id catalog, std::span<const Sighting> seen, Revision since) {
  if (seen.empty()) return true;
  std::vector<Path> namespaces;
  std::vector<const Sighting*> sightings;
  for (const Sighting& each : seen) {
    if (each.name.kind == Kind::namespace_) {
      namespaces.push_back(each.name.path);
    } else {
      sightings.push_back(&each);
    }
  }
  std::set<Identity> identities;
  std::set<Path> paths;
  std::map<const Sighting*, Name> homes;
  read(system_, [&](View& view) {
    for (const Sighting* sighting : sightings) {
      const NodePtr same = find_by_identity(view, catalog, sighting->identity());
      if (same && same->object->live()) homes[sighting] = {same->kind(), view.path_of(*same->object)};
    }
  });
  std::erase_if(sightings, [&](const Sighting* sighting) {
    if (const auto home = homes.find(sighting); home != homes.end() && home->second != sighting->name) {
      try {
        const std::optional<Loaded> there = ask(home->second, patience_);
        if (there && there->sighting.uuid == sighting->uuid) return true;
      } catch (const Error& error) {
        // The old name stays out of the message: the caller may have no right to it.
        if (error.kind() == ErrorKind::unavailable) {
          fail(ErrorKind::unavailable, "The upstream of mirror {} stopped answering. Try again.", printable(catalog_));
        }
      }
    }
    return !identities.insert(sighting->identity()).second || !paths.insert(sighting->name.path).second;
  });
  if (namespaces.empty() && sightings.empty()) return true;
  return write(system_, [&](Txn& txn) {
    if (!txn.get(catalog)) return true;
    Tally tally;
    for (const Path& path : namespaces) place_namespace(txn, catalog, path, tally);
    return place_sightings(txn, catalog, sightings, since).overtaken == 0;
  });
}

LiveObject Lookups::load(const Caller& caller, const Name& name, bool all_snapshots) {
  if (name.path.size() < 2) fail_as_missing_upstream(name);
  for (int round = 1;; ++round) {
    if (auto live = load_once(caller, name, all_snapshots, round == kLookupRounds)) return std::move(*live);
  }
}

std::optional<LiveObject> Lookups::load_once(const Caller& caller, const Name& name, bool all_snapshots, bool last) {
  const Privilege privilege = privilege_to(Verb::read, name.kind);
  Id catalog_id = kNoId;
  NodePtr known;
  const Revision since = read(caller, [&](View& view) {
    const NodePtr catalog = require_catalog(view, catalog_);
    if (!is_mirror(*catalog->object)) fail_as_missing_upstream(name);
    const Nearest nearest = nearest_known(view, catalog, name);
    if (!nearest.object && !view.rights().has(privilege, nearest.securable())) fail_as_missing_upstream(name);
    view.rights().require(privilege, nearest.securable());
    catalog_id = catalog->id();
    known = nearest.object;
    return view.revision();
  });

  std::optional<Loaded> loaded;
  try {
    loaded = ask(name, patience_, all_snapshots);
  } catch (const Error& error) {
    fail(error.kind() == ErrorKind::forbidden ? ErrorKind::forbidden : ErrorKind::unavailable,
         "Mirror {} could not read {} from its upstream. {}", printable(catalog_), label_of(name), error.what());
  }
  if (!loaded) fail_as_missing_upstream(name);

  const Sighting& sighting = loaded->sighting;
  if (!is_as_sighted(known, sighting)) {
    if (!adopt(catalog_id, {&sighting, 1}, since) && !last) return std::nullopt;
    // A grant on the table that had this name is none on the table that has it now.
    read(caller, [&](View& view) {
      Nearest nearest = nearest_known(view, require_catalog(view, catalog_), name);
      if (nearest.object && nearest.object->object->uuid != sighting.uuid) nearest.object = nullptr;
      view.rights().require(privilege, nearest.securable());
    });
  }
  return LiveObject{sighting.uuid, std::move(loaded->metadata_location), std::move(loaded->metadata)};
}

}  // namespace earmark::service::mirroring
