#pragma once

#include "api/call.hpp"
#include "service/steward/batch.hpp"

/// The handlers of Earmark's own routes that have a file to themselves.
namespace earmark::api {

void start_batch(const CallPtr& call, service::Mirrors& mirrors);
/// The revision and the four counts.
JsonObject batch_counts_json(const service::BatchResult& result);

void start_search(const CallPtr& call);
void start_changes(const CallPtr& call);

}  // namespace earmark::api
