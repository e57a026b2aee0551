#include "service/mirror/mirror.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include "runtime/log.hpp"
#include "service/access/roles.hpp"
#include "service/catalog/catalogs.hpp"
#include "service/mirror/threads.hpp"

namespace earmark::service {
namespace {

/// How often the shared state is looked at, and a running sync's lease and progress are written.
constexpr std::int64_t kMirrorTickMs = 500;
constexpr std::int64_t kRetryCutShortSyncMs = 30'000;
constexpr std::array<const char*, 3> kSyncPhaseNames = {"listing", "reading", "storing"};

}  // namespace

Mirror::Mirror(Realm& realm, MirrorSettings settings, std::size_t number)
    : settings_(std::move(settings)),
      system_(system_caller(realm, "mirror")),
      upstream_(settings_, realm.options().limits),
      lookups_(system_, settings_.catalog, upstream_, stop_.get_token()),
      syncer_(system_, upstream_),
      age_gauge_("earmark_mirror_age_seconds", "Time since the start of the mirror's last successful sync.",
                 {{"mirror", std::to_string(number)}}),
      failing_gauge_("earmark_mirror_failing", "1 if the mirror's last sync failed, else 0.",
                     {{"mirror", std::to_string(number)}}) {
  ensure_catalog();
  age_refresher_ = metrics::before_render(
      [this] { age_gauge_.set(static_cast<double>(std::max<std::int64_t>(0, now_ms() - fresh_at_ms_)) / 1000); });
}

Mirror::~Mirror() {
  request_stop();
  join();
}

void Mirror::start() {
  thread_ = std::thread([this] { keep_in_sync(); });
}

void Mirror::join() {
  if (thread_.joinable()) thread_.join();
}

bool Mirror::is(const Realm& realm, std::string_view catalog) const {
  return system_.realm == &realm && settings_.catalog == catalog && !name_is_taken_;
}

void Mirror::wake() {
  const std::lock_guard lock(mutex_);
  awake_ = true;
  woken_.notify_one();
}

Id Mirror::ensure_catalog() {
  const auto find = [&](View& view) { return view.child(kNoId, Kind::catalog, settings_.catalog); };
  NodePtr catalog = read(system_, find);
  if (!catalog) {
    const PreparedCatalog prepared = prepare_mirror(settings_.catalog);
    catalog = write(system_, [&](Txn& txn) {
      NodePtr node = find(txn);
      if (!node) {
        node = create_catalog(txn, prepared);
        add_catalog_admin(txn, node);
      }
      return node;
    });
  }
  name_is_taken_ = !is_mirror(*catalog->object);
  if (name_is_taken_) {
    fail(ErrorKind::invalid,
         "Mirror {} cannot be set up: realm {} has an ordinary catalog of that name. Give the mirror another "
         "`catalog`, or drop that one.",
         printable(settings_.catalog), printable(settings_.realm));
  }
  const SyncState state = read(system_, [&](View& view) { return mirroring::read_sync_state(view, catalog->id()); });
  fresh_at_ms_ = state.synced_ms != 0 ? state.synced_ms : catalog->object->created_ms;
  failing_gauge_.set(state.last.error.empty() ? 0 : 1);
  return catalog->id();
}

void Mirror::keep_in_sync() {
  std::string last_trouble;
  while (!stop_.stop_requested()) {
    try {
      if (const std::optional<mirroring::Lease> lease = take_lease_if_due()) sync(*lease);
      last_trouble.clear();
    } catch (const std::exception& error) {
      if (last_trouble != error.what()) {
        last_trouble = error.what();
        log::error("mirror cannot sync", {{"catalog", settings_.catalog}, {"error", last_trouble}});
      }
    }
    std::unique_lock lock(mutex_);
    woken_.wait_for(lock, stop_.get_token(), std::chrono::milliseconds(kMirrorTickMs), [&] { return awake_; });
    awake_ = false;
  }
}

bool Mirror::is_due(const SyncState& state) const {
  // Where one server has the store to itself, a lease can only be left over from a crash.
  if (state.lease_until_ms > now_ms() && !realm().abilities().single_server) return false;
  if (state.requested > state.finished) return true;
  const std::int64_t interval_ms = settings_.interval_ms;
  const std::int64_t rest_ms = state.last.cut_short ? std::min(interval_ms, kRetryCutShortSyncMs) : interval_ms;
  return interval_ms > 0 && (state.finished == 0 || now_ms() - state.finished_ms >= rest_ms);
}

std::optional<mirroring::Lease> Mirror::take_lease_if_due() {
  const Id catalog = ensure_catalog();
  if (!is_due(read(system_, [&](View& view) { return mirroring::read_sync_state(view, catalog); }))) {
    return std::nullopt;
  }
  return write(system_, [&](Txn& txn) -> std::optional<mirroring::Lease> {
    SyncState state = mirroring::read_sync_state(txn, catalog);
    if (!txn.get(catalog) || !is_due(state)) return std::nullopt;
    ++state.started;
    state.lease_until_ms = txn.now_ms() + mirroring::kLeaseMs;
    state.phase = kSyncPhaseNames.front();
    state.done = state.total = 0;
    mirroring::write_sync_state(txn, catalog, state);
    return mirroring::Lease{catalog, state.started};
  });
}

void Mirror::sync(const mirroring::Lease& lease) {
  const std::int64_t began_ms = now_ms();
  mirroring::Progress progress;
  std::stop_source run;
  const std::stop_callback stop_with_server(stop_.get_token(), [&] { run.request_stop(); });
  SyncReport report;
  {
    const std::jthread renewer([&](const std::stop_token& stop) { renew_until_stopped(lease, progress, run, stop); });
    report = syncer_.run(lease, run.get_token(), progress);
  }
  // One that was stopped stays wanted, for another server or the next start.
  const bool finished = !run.stop_requested();
  write(system_, [&](Txn& txn) {
    lease.update(txn, [&](SyncState& state) {
      state.lease_until_ms = 0;
      if (!finished) return;
      state.finished = lease.number;
      state.finished_ms = txn.now_ms();
      if (report.error.empty()) state.synced_ms = began_ms;
      state.last = report;
    });
  });
  if (!finished) return;
  wake();
  if (!report.error.empty()) {
    log::warn("mirror sync failed", {{"catalog", settings_.catalog}, {"error", report.error}});
    return;
  }
  log::info("mirror synced", {{"catalog", settings_.catalog},
                              {"added", std::to_string(report.added)},
                              {"changed", std::to_string(report.changed)},
                              {"gone", std::to_string(report.gone)},
                              {"skipped", std::to_string(report.skipped)},
                              {"duration_ms", std::to_string(now_ms() - began_ms)}});
}

void Mirror::renew_until_stopped(const mirroring::Lease& lease, const mirroring::Progress& progress,
                                 std::stop_source& run, const std::stop_token& stop) {
  while (mirroring::sleep_unless_stopped(stop, kMirrorTickMs)) {
    try {
      write(system_, [&](Txn& txn) {
        lease.update(txn, [&](SyncState& state) {
          state.lease_until_ms = txn.now_ms() + mirroring::kLeaseMs;
          state.phase = kSyncPhaseNames.at(static_cast<std::size_t>(progress.phase.load()));
          state.done = static_cast<std::int64_t>(progress.done);
          state.total = static_cast<std::int64_t>(progress.total);
        });
      });
    } catch (const std::exception& error) {
      // Without a renewal another server may start, so this one stops calling the upstream.
      log::warn("mirror sync lost its lease", {{"catalog", settings_.catalog}, {"error", error.what()}});
      run.request_stop();
      return;
    }
  }
}

}  // namespace earmark::service
