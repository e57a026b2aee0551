#include "service/mirror/syncer.hpp"

#include <algorithm>

namespace earmark::service::mirroring {
namespace {

/// Small, so that people's writes never wait long for a sync's.
constexpr std::size_t kObjectsPerSyncWrite = 200;
constexpr std::size_t kMaxSkippedReasons = 20;
constexpr std::int64_t kSyncCallTimeoutMs = 60'000;
constexpr std::int64_t kSyncRetryForMs = 120'000;

template <typename Item, typename Each>
void in_sync_batches(std::span<const Item> items, const Each& each) {
  for (std::size_t at = 0; at < items.size(); at += kObjectsPerSyncWrite) {
    each(items.subspan(at, std::min(kObjectsPerSyncWrite, items.size() - at)));
  }
}

SyncReport report_of_crawl(const Crawl& crawl, const Plan& plan) {
  SyncReport report{.cut_short = crawl.abandoned, .namespaces = std::ssize(crawl.namespaces)};
  if (!crawl.failures.empty()) report.error = crawl.failures.front();
  if (crawl.failures.size() > 1) report.error += fmt::format(" ({} calls failed in all.)", crawl.failures.size());
  for (const auto& [name, sighting] : crawl.sightings) ++(name.kind == Kind::view ? report.views : report.tables);
  for (const auto* reasons : {&crawl.skipped, &plan.skipped}) {
    for (const std::string& reason : *reasons) {
      if (report.skipped_reasons.size() < kMaxSkippedReasons) report.skipped_reasons.push_back(reason);
      ++report.skipped;
    }
  }
  return report;
}

}  // namespace

SyncReport Syncer::run(const Lease& lease, const std::stop_token& stop, Progress& progress) {
  Run run{lease, {stop, kSyncCallTimeoutMs, kSyncRetryForMs}, progress};
  absences_.begin_sync();
  try {
    int crawls = 1;
    while (crawl_and_store(run, crawls == kMaxCrawls)) ++crawls;
  } catch (const std::exception& error) {
    run.report.error = printable(error.what(), kKiB);
    run.report.cut_short = true;
  }
  run.report.added = static_cast<std::int64_t>(run.tally.added);
  run.report.changed = static_cast<std::int64_t>(run.tally.changed);
  run.report.gone = static_cast<std::int64_t>(run.tally.gone);
  return run.report;
}

bool Syncer::crawl_and_store(Run& run, bool last) {
  const Holdings holdings = read_holdings(system_, run.lease.catalog);
  std::vector<Name> known;
  for (const Held& held : holdings.objects) {
    if (held.object->live()) known.push_back(held.name);
  }
  Crawl crawl = crawl_upstream(upstream_, run.patience, known, earlier_, run.progress);
  const Absences::Verdict verdict = absences_.judge(holdings, crawl);
  // Nothing is stored while an object is unaccounted for, or it could lose its name only to turn up under another.
  bool again = verdict.crawl_again && !last;
  if (!again) {
    const Plan plan = plan_changes(holdings, crawl, kObjectsPerSyncWrite);
    run.report = report_of_crawl(crawl, plan);
    again = store(run, plan, verdict.gone, holdings.revision) && !last && !crawl.abandoned;
  }
  if (crawl.abandoned) crawl.sightings.merge(earlier_);
  earlier_ = std::move(crawl.sightings);
  std::erase_if(earlier_, [](const auto& entry) { return entry.second.etag.empty(); });
  return again;
}

bool Syncer::store(Run& run, const Plan& plan, std::span<const Id> gone, Revision since) {
  const Id catalog = run.lease.catalog;
  std::size_t total = plan.namespaces.size() + gone.size();
  for (const auto& batch : plan.batches) total += batch.size();
  run.progress.begin(Phase::storing, total);
  const std::size_t overtaken_before = run.tally.overtaken;
  const auto step = [&](std::size_t count, const std::function<Tally(Txn&)>& change) {
    if (run.patience.stop.stop_requested()) fail(ErrorKind::unavailable, "The sync was stopped.");
    run.tally += write(system_, [&](Txn& txn) {
      run.lease.require(txn);
      return change(txn);
    });
    run.progress.done += count;
  };

  in_sync_batches(std::span(plan.namespaces), [&](std::span<const Path> paths) {
    step(paths.size(), [&](Txn& txn) {
      Tally tally;
      for (const Path& path : paths) place_namespace(txn, catalog, path, tally);
      return tally;
    });
  });
  for (const auto& batch : plan.batches) {
    step(batch.size(), [&](Txn& txn) { return place_sightings(txn, catalog, batch, since); });
  }
  // Last, so that tables have moved out of the namespaces that go.
  in_sync_batches(gone, [&](std::span<const Id> ids) {
    step(ids.size(), [&](Txn& txn) { return retire_objects(txn, ids, since); });
  });
  return run.tally.overtaken > overtaken_before;
}

}  // namespace earmark::service::mirroring
