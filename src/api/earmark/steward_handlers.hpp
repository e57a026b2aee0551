#pragma once

#include "api/call.hpp"
#include "service/steward/batch.hpp"

/// The handlers of Earmark's own routes that have a file to themselves.
namespace earmark::api {

void start_batch(const CallPtr& call, service::Mirrors& mirrors);
/// The revision and the four counts.
JsonObject batch_counts_json(const service::BatchResult& result);

void start_search(const CallPtr& call);
/// The `start` of the change feed's route, with the threads that it owns.
std::function<void(const CallPtr&)> changes_starter();

}  // namespace earmark::api
