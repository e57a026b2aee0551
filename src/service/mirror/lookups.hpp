#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "service/mirror/mirrors.hpp"
#include "service/mirror/turnstile.hpp"
#include "service/mirror/upstream.hpp"

namespace earmark::service::mirroring {

/// Reads of single names upstream, for a caller who waits. See Mirrors::discover and Mirrors::load.
/// Safe from any thread.
class Lookups {
 public:
  /// The references outlive this.
  Lookups(const Caller& system, const std::string& catalog, Upstream& upstream, std::stop_token stop);

  void discover(const Caller& caller, std::span<const Target> targets);
  LiveObject load(const Caller& caller, const Name& name, bool all_snapshots);

 private:
  /// What a request is about to tag, as the mirror has it at one revision.
  struct Survey {
    Id catalog = kNoId;
    Revision since = 0;
    /// Names that are new here, or have a column that is.
    std::set<Name> unknown;
    /// The other tables and views; none if they are too many to ask about.
    std::map<Name, NodePtr> known;
  };

  Survey survey(View& view, std::span<const Target> targets) const;
  /// What the upstream has under those known names that are out of date. Gives up quietly if it does not answer.
  std::vector<Sighting> recheck(const std::map<Name, NodePtr>& known);
  /// Absent if adopt() calls for another round, unless this is the last.
  std::optional<LiveObject> load_once(const Caller& caller, const Name& name, bool all_snapshots, bool last);
  /// Asks about several names at once, and returns what was found in their order. Throws only `unavailable`.
  std::vector<Sighting> ask_all(const std::vector<Name>& names, const Patience& patience);
  /// Absent if the upstream lacks it or the mirror leaves it out. A namespace has only its name.
  std::optional<Loaded> ask(const Name& name, const Patience& patience, bool all_snapshots = false);
  /// Stores what was seen, unless the upstream still has the object under the name that it has here.
  /// False if another write came first, whose news may be older or newer: only asking again can tell.
  bool adopt(Id catalog, std::span<const Sighting> seen, Revision since);

  const Caller& system_;
  const std::string& catalog_;
  Upstream& upstream_;
  Patience patience_;
  Turnstile turnstile_;
  std::atomic<std::int64_t> next_recheck_ms_ = 0;
};

}  // namespace earmark::service::mirroring
