#include "service/mirror/lease.hpp"

namespace earmark::service::mirroring {
namespace {

constexpr std::string_view kSyncRecordName = "mirror";

}  // namespace

SyncState read_sync_state(View& view, Id catalog) {
  const NodePtr record = view.child(catalog, Kind::record, kSyncRecordName);
  return record ? decode_sync_state(record->object->extra) : SyncState();
}

void write_sync_state(Txn& txn, Id catalog, const SyncState& state) {
  if (const NodePtr record = txn.child(catalog, Kind::record, kSyncRecordName)) {
    Object object = *record->object;
    object.extra = encode_sync_state(state);
    txn.update(std::move(object));
  } else {
    txn.create({.parent = catalog,
                .kind = Kind::record,
                .name = std::string(kSyncRecordName),
                .extra = encode_sync_state(state)});
  }
}

SyncState Lease::require(View& view) const {
  SyncState state = read_sync_state(view, catalog);
  if (state.started != number) {
    fail(ErrorKind::conflict, "Another server took over the sync, or the mirror was dropped.");
  }
  return state;
}

void Lease::update(Txn& txn, const std::function<void(SyncState&)>& change) const {
  SyncState state = require(txn);
  change(state);
  write_sync_state(txn, catalog, state);
}

}  // namespace earmark::service::mirroring
