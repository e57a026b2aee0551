#include "api/earmark/steward_handlers.hpp"
#include "api/tags/tag_json.hpp"
#include "model/text.hpp"

namespace earmark::api {
namespace {

/// A larger body waits its turn on the lane for batches.
constexpr std::size_t kSmallBatchBytes = 256 * kKiB;
constexpr std::size_t kReportedDifferences = 1000;

/// The definition is under "definition" or "tag", or is the change itself.
void read_tag_change(const Fields& change, bool create, service::Batch& batch) {
  const Json* tag = change.find("tag");
  const bool named = tag != nullptr && !tag->is_object();
  const Json* nested = change.has("definition") ? change.find("definition") : named ? nullptr : tag;
  const Fields definition = nested != nullptr ? Fields(*nested, "the definition") : change;
  std::string name = named ? change.string("tag") : definition.string("name");
  if (create) {
    batch.create_tag(std::move(name), definition_from_json(definition));
  } else {
    batch.update_tag(std::move(name), tag_update_from_json(definition));
  }
}

void read_change(const Json& json, service::Batch& batch) {
  const Fields change(json, "the change");
  const std::string op = change.string("op");
  if (op == "set") {
    batch.set(change.string("tag"), target_from_json(change.value("target")), single_value(change));
  } else if (op == "unset") {
    if (change.has("values")) {
      fail(ErrorKind::invalid, "'unset' removes the tag whatever its value, and takes no 'values'.");
    }
    batch.unset(change.string("tag"), target_from_json(change.value("target")));
  } else if (op == "create-tag" || op == "update-tag") {
    read_tag_change(change, op == "create-tag", batch);
  } else {
    fail(ErrorKind::invalid, "Unknown op '{}' (known: set, unset, create-tag, update-tag).", printable(op));
  }
}

service::Batch read_batch(std::string_view text, const Limits& limits) {
  service::Batch batch(limits);
  const Json body = parse_json_streaming(text, limits.nesting, "changes", [&](const Json& change) {
    try {
      read_change(change, batch);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::invalid) throw;
      batch.add_fault(error);
    }
  });
  const Fields fields(body, "the batch");
  // A misspelt "dry-run" must not be taken for a real run.
  fields.allow_only({"changes", "dry-run", "if-unchanged-since", "report"});
  fields.array("changes");
  batch.dry_run = fields.optional_boolean("dry-run").value_or(false);
  batch.max_differences = fields.optional_boolean("report").value_or(false) ? kReportedDifferences : 0;
  if (const Json* since = fields.find("if-unchanged-since")) {
    const Fields precondition(*since, "if-unchanged-since");
    batch.if_unchanged_since = {precondition.integer("revision"), precondition.strings("tags")};
  }
  return batch;
}

}  // namespace

JsonObject batch_counts_json(const service::BatchResult& result) {
  return {{"revision", result.revision},
          {"added", result.added},
          {"changed", result.changed},
          {"removed", result.removed},
          {"unchanged", result.unchanged}};
}

void start_batch(const CallPtr& call, service::Mirrors& mirrors) {
  call->run_on(call->request().body.size() > kSmallBatchBytes ? Lane::batch : Lane::write, [&mirrors](Call& running) {
    service::Batch batch = read_batch(running.request().body, running.realm().options().limits);
    std::string().swap(running.request().body);
    const bool report = batch.max_differences > 0;
    const service::BatchResult result =
        service::apply_batch(running.caller(), running.param("catalog"), std::move(batch), &mirrors);
    JsonObject reply = batch_counts_json(result);
    if (report) {
      JsonArray& changes = reply["changes"].emplace_array();
      for (const service::Difference& each : result.differences) {
        changes.push_back(JsonObject{
            {"index", each.index}, {"outcome", name_of(each.effect)}, {"old-values", to_json(each.old_values)}});
      }
    }
    return json_reply(std::move(reply));
  });
}

}  // namespace earmark::api
