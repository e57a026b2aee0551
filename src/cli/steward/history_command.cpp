#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "cli/client_options.hpp"
#include "cli/steward/commands.hpp"
#include "cli/steward/options.hpp"
#include "cli/steward/output.hpp"
#include "formats/tag_file.hpp"
#include "model/text.hpp"

namespace earmark::cli::steward {
namespace {

constexpr std::size_t kRecentChanges = 50;
constexpr std::size_t kFeedPageSize = 1000;

Values stated_definition(const Fields& change, std::string_view key) {
  if (!change.has(key)) return {};
  return formats::definition_lines(definition_from_json(Fields(change.value(key), "a definition")));
}

/// What held before or after: values, the parts of a definition that differ, or a grant.
std::string history_side(const Fields& change, bool old) {
  Values parts = change.optional_strings(old ? "old-values" : "new-values").value_or(Values());
  for (std::string& value : parts) value = visible_value(value);
  const Values other = stated_definition(change, old ? "definition" : "old-definition");
  for (std::string& line : stated_definition(change, old ? "old-definition" : "definition")) {
    if (std::count(other.begin(), other.end(), line) == 0) parts.push_back(std::move(line));
  }
  if (change.has("grantee") && old == (change.string("action") == "revoke")) {
    const std::string held = change.optional_string(change.has("privilege") ? "privilege" : "role").value_or("");
    parts.push_back(held + " for " + change.string("grantee"));
  }
  return join(parts, ", ");
}

std::vector<std::string> history_row(const Json& json) {
  const Fields change(json, "a change");
  std::string object = change.has("target") ? typed_name(target_from_json(change.value("target"))) : "";
  if (change.has("old-target")) object += " (was " + full_name(target_from_json(change.value("old-target"))) + ")";
  std::string tag = change.optional_string("tag").value_or("");
  if (change.has("old-tag")) tag += " (was " + change.string("old-tag") + ")";
  return {std::to_string(change.integer("revision")),
          change.string("time"),
          change.string("principal"),
          change.string("action"),
          object,
          tag,
          history_side(change, true),
          history_side(change, false)};
}

TextTable history_table(const JsonArray& changes) {
  TextTable table{.header = {"revision", "time", "principal", "action", "object", "tag", "old", "new"},
                  .right_aligned = {true}};
  for (const Json& change : changes) table.rows.push_back(history_row(change));
  return table;
}

/// The change feed under the command's filters.
class FeedReader {
 public:
  explicit FeedReader(const Arguments& arguments) : connection_(connect(arguments)) {
    if (const auto target = named_object(arguments)) filter_ = address_of(*target);
    if (arguments.has("--on-catalog")) filter_.emplace_back("target-type", "catalog");
    filter_.emplace_back("tag", arguments.filled("--tag").value_or(""));
  }

  /// Where the feed goes on after what has been returned; empty for its start.
  std::string cursor;

  /// The last `limit` changes, oldest first.
  JsonArray latest(std::size_t limit) {
    JsonArray changes;
    const std::string now = read(changes, limit, "newest");
    std::reverse(changes.begin(), changes.end());
    cursor = now;
    return changes;
  }

  /// The next `limit` changes.
  JsonArray onward(std::size_t limit) {
    JsonArray changes;
    read(changes, limit, "");
    return changes;
  }

  /// The next changes, if any come soon.
  JsonArray await() {
    Json reply = page({{"limit", std::to_string(kFeedPageSize)}, {"wait", "25"}});
    return std::move(reply.at("changes").as_array());
  }

 private:
  Json page(Parameters parameters) {
    parameters.insert(parameters.end(), filter_.begin(), filter_.end());
    parameters.emplace_back("after", cursor);
    Json reply = connection_.call("GET", connection_.earmark_path("/changes" + client::query_string(parameters)), {},
                                  {.timeout_ms = 120'000});
    cursor = Fields(reply, "the feed").string("next");
    return reply;
  }

  /// Returns the cursor of the moment at which it began.
  std::string read(JsonArray& changes, std::size_t limit, const std::string& order) {
    Progress progress("Reading the history");
    std::string began;
    for (bool more = true; more && changes.size() < limit; progress.update(changes.size())) {
      const Json reply =
          page({{"limit", std::to_string(std::min(limit - changes.size(), kFeedPageSize))}, {"order", order}});
      const Fields feed(reply, "the feed");
      for (const Json& change : feed.array("changes")) changes.push_back(change);
      if (began.empty()) began = feed.string("latest");
      more = feed.boolean("more");
    }
    return began;
  }

  client::Connection connection_;
  Parameters filter_;
};

/// One line a change, since a stream has no end at which to close a list or to measure its columns.
void print_followed(const std::string& format, const JsonArray& changes, bool with_header) {
  TextTable table = history_table(changes);
  if (format == "json") {
    for (const Json& change : changes) print_json(change);
    return;
  }
  if (!with_header) table.header.clear();
  print_table(format, table);
}

[[noreturn]] void follow_history(FeedReader& feed, const std::string& format) {
  for (bool cut_off = false;;) {
    try {
      const JsonArray changes = feed.await();
      if (std::exchange(cut_off, false)) print_note("The server is back.");
      print_followed(format, changes, false);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::unavailable) throw;
      if (!std::exchange(cut_off, true)) print_note("The server does not answer. Waiting for it; no change is missed.");
      std::this_thread::sleep_for(std::chrono::seconds(1));
    }
  }
}

int run_history(const Arguments& arguments) {
  const std::optional<std::size_t> limit = limit_of(arguments);
  const bool onward = arguments.has("--after") || arguments.has("--all");
  FeedReader feed(arguments);
  feed.cursor = arguments.get("--after").value_or("");
  JsonArray changes = onward ? feed.onward(limit.value_or(SIZE_MAX)) : feed.latest(limit.value_or(kRecentChanges));
  if (arguments.has("--follow")) {
    const std::string format = arguments.get("--format").value_or("table");
    print_followed(format, changes, true);
    follow_history(feed, format);
  }
  const TextTable table = history_table(changes);
  return print_listing(arguments, JsonObject{{"changes", std::move(changes)}, {"next", feed.cursor}}, table,
                       "No changes.");
}

}  // namespace

Command history_command() {
  return {"history",
          "Show who changed what, and when; name an object to see only its changes",
          listing_options(with_object_options(
              {{.names = "--tag", .help = "Only this tag's changes", .value_name = "TAG"},
               {.names = "--limit", .help = "How many to show (default: the last 50)", .value_name = "N"},
               {"--all", "From the start"},
               {.names = "--after", .help = "From the `next` of an earlier JSON result", .value_name = "CURSOR"},
               {"-f,--follow", "Then wait for changes and print each as it happens; JSON is one a line"}})),
          {"earmark history --table shop.buyers", "earmark history --tag pii --all --format csv",
           "earmark history --follow --format json"},
          run_history};
}

}  // namespace earmark::cli::steward
