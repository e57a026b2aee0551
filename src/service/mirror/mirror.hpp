#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "runtime/metrics.hpp"
#include "service/mirror/lookups.hpp"
#include "service/mirror/syncer.hpp"

namespace earmark::service {

/// One mirror on this server: its catalog, and the thread that syncs it when that is due and no other server does.
class Mirror {
 public:
  /// Makes the catalog if it is missing. `number` is the entry's place in the settings, which labels its metrics.
  Mirror(Realm& realm, MirrorSettings settings, std::size_t number);
  ~Mirror();
  Mirror(const Mirror&) = delete;
  Mirror& operator=(const Mirror&) = delete;

  void start();
  void request_stop() { stop_.request_stop(); }
  void join();

  /// False too while an ordinary catalog has taken the name.
  bool is(const Realm& realm, std::string_view catalog) const;
  const Realm& realm() const { return *system_.realm; }
  const MirrorSettings& settings() const { return settings_; }
  mirroring::Lookups& lookups() { return lookups_; }

  /// Has the thread look at the shared state now.
  void wake();

 private:
  std::int64_t now_ms() const { return realm().options().environment.now_ms(); }
  Id ensure_catalog();
  void keep_in_sync();
  bool is_due(const SyncState& state) const;
  std::optional<mirroring::Lease> take_lease_if_due();
  void sync(const mirroring::Lease& lease);
  void renew_until_stopped(const mirroring::Lease& lease, const mirroring::Progress& progress, std::stop_source& run,
                           const std::stop_token& stop);

  const MirrorSettings settings_;
  const Caller system_;
  std::stop_source stop_;
  mirroring::Upstream upstream_;
  mirroring::Lookups lookups_;
  mirroring::Syncer syncer_;
  std::atomic<bool> name_is_taken_ = false;

  /// When the last good sync began; before there was one, when the catalog was made.
  std::atomic<std::int64_t> fresh_at_ms_ = 0;
  const metrics::Gauge age_gauge_;
  const metrics::Gauge failing_gauge_;
  std::shared_ptr<void> age_refresher_;

  std::mutex mutex_;
  std::condition_variable_any woken_;
  bool awake_ = false;
  std::thread thread_;
};

}  // namespace earmark::service
