#include "service/core/upkeep.hpp"

namespace earmark::service {

void run_upkeep(Realm& realm) {
  constexpr std::size_t kObjectsAtOnce = 200;
  const Caller caller = system_caller(realm);
  const Options& options = realm.options();
  const std::int64_t now_ms = options.environment.now_ms();

  const auto delete_expired = [&](Txn& txn) {
    const auto expired = txn.store().dormant_before(now_ms - options.retention_ms, kObjectsAtOnce);
    for (const store::Entry& entry : expired) txn.drop(entry.id);
    return expired.size() == kObjectsAtOnce;
  };
  // Looked for first, so that an idle server takes no lock.
  bool more =
      read(caller, [&](View& view) { return !view.store().dormant_before(now_ms - options.retention_ms, 1).empty(); });
  while (more) more = write(caller, delete_expired);

  more = options.history_retention_ms > 0;
  while (more) more = write(caller, [&](Txn& txn) { return txn.prune_history(now_ms - options.history_retention_ms); });
}

}  // namespace earmark::service
