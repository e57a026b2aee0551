#pragma once

#include <optional>
#include <span>
#include <stop_token>
#include <string>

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
  /// Absent if the upstream lacks it or the mirror leaves it out. A namespace has only its name.
  std::optional<Loaded> ask(const Name& name, bool all_snapshots = false);
  /// Stores what was seen, unless the upstream still has the object under the name that it has here.
  void adopt(Id catalog, const std::vector<Path>& namespaces, std::vector<const Sighting*> sightings, Revision since);

  const Caller& system_;
  const std::string& catalog_;
  Upstream& upstream_;
  Patience patience_;
  Turnstile turnstile_;
};

}  // namespace earmark::service::mirroring
