#pragma once

#include <functional>

#include "service/core/txn.hpp"
#include "service/mirror/status.hpp"

namespace earmark::service::mirroring {

/// How long after its last sign of life a sync is taken for dead.
inline constexpr std::int64_t kLeaseMs = 15'000;

/// From the catalog's Kind::record.
SyncState read_sync_state(View& view, Id catalog);
void write_sync_state(Txn& txn, Id catalog, const SyncState& state);

/// The right of one sync to write. Clocks only decide when another may start; the number is what shuts this one out.
struct Lease {
  Id catalog = kNoId;
  std::int64_t number = 0;

  /// The state. Throws `conflict` if a later sync has started or the catalog is gone.
  SyncState require(View& view) const;
  void update(Txn& txn, const std::function<void(SyncState&)>& change) const;
};

}  // namespace earmark::service::mirroring
