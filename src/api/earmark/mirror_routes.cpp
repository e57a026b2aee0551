#include <algorithm>

#include "api/routes.hpp"
#include "model/text.hpp"
#include "service/mirror/mirrors.hpp"
#include "service/mirror/status.hpp"

namespace earmark::api {
namespace {

JsonObject sync_report_json(const service::SyncReport& report) {
  return {{"namespaces", report.namespaces},
          {"tables", report.tables},
          {"views", report.views},
          {"added", report.added},
          {"changed", report.changed},
          {"gone", report.gone},
          {"skipped", report.skipped},
          {"skipped-reasons", to_json(std::span<const std::string>(report.skipped_reasons))}};
}

JsonObject mirror_status_json(const service::MirrorStatus& status) {
  const service::SyncState& state = status.state;
  const bool syncing = state.lease_until_ms > status.now_ms;
  const char* resting = state.requested > state.finished ? "waiting" : "idle";
  JsonObject json = {{"catalog", status.catalog},
                     {"state", syncing ? "syncing" : resting},
                     {"interval-ms", status.interval_ms},
                     {"requested-sync", state.requested},
                     {"finished-sync", state.finished}};
  if (state.synced_ms != 0) {
    json["synced-at"] = iso_time(state.synced_ms);
    json["age-ms"] = std::max<std::int64_t>(0, status.now_ms - state.synced_ms);
  }
  if (state.finished_ms != 0) json["finished-at"] = iso_time(state.finished_ms);
  if (!state.last.error.empty()) json["last-error"] = state.last.error;
  if (status.detailed && syncing) {
    json["progress"] = JsonObject{{"phase", state.phase}, {"done", state.done}, {"total", state.total}};
  }
  if (status.detailed && state.finished != 0) json["last-sync"] = sync_report_json(state.last);
  return json;
}

}  // namespace

void add_mirror_routes(Routes& routes, const Context& context) {
  service::Mirrors& mirrors = context.mirrors;
  const auto list = [&mirrors](Call& call) {
    JsonArray all;
    for (const service::MirrorStatus& status : mirrors.statuses(call.caller())) {
      all.emplace_back(mirror_status_json(status));
    }
    return json_reply(JsonObject{{"mirrors", std::move(all)}});
  };
  const auto show = [&mirrors](Call& call) {
    return json_reply(mirror_status_json(mirrors.status(call.caller(), call.param("catalog"))));
  };
  const auto sync = [&mirrors](Call& call) {
    return json_reply(mirror_status_json(mirrors.request_sync(call.caller(), call.param("catalog"))), 202);
  };
  routes.push_back({http::Method::get, "/api/earmark/mirrors", list});
  routes.push_back({http::Method::get, "/api/earmark/v1/{catalog}/mirror", show});
  routes.push_back({http::Method::post, "/api/earmark/v1/{catalog}/mirror/sync", sync, Lane::write});
}

}  // namespace earmark::api
