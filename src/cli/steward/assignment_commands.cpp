#include <set>
#include <utility>

#include "cli/client_options.hpp"
#include "cli/steward/commands.hpp"
#include "cli/steward/options.hpp"
#include "cli/steward/output.hpp"
#include "client/steward.hpp"
#include "formats/entry.hpp"
#include "model/text.hpp"

namespace earmark::cli::steward {
namespace {

/// As a batch of one, which takes every name and value that SQL takes, and tells whether anything changed.
int change_one_tag(const Arguments& arguments, const std::optional<std::string>& value) {
  const formats::Entry entry{required_object(arguments), arguments.get("TAG").value_or(""), value};
  client::BatchText batch;
  batch.add(entry);
  client::Connection connection = connect(arguments);
  Json reply;
  try {
    reply = connection.call("POST", connection.earmark_path("/batch"), std::move(batch).finish({}));
  } catch (const client::ServerError& error) {
    if (error.faults().empty()) throw;
    throw Error(error.kind(), error.faults().front().message);
  }
  const bool changed = Fields(reply, "the reply").integer("unchanged") == 0;
  const std::string object = typed_name(entry.target);
  if (!value) {
    return print_outcome(arguments, reply,
                         changed ? fmt::format("Unset {} on {}.", entry.tag, object)
                                 : fmt::format("Tag {} is not set on {} itself; nothing changed.", entry.tag, object));
  }
  return print_outcome(
      arguments, reply,
      fmt::format("{} {} = {} on {}.", changed ? "Set" : "Already set:", entry.tag, visible_value(*value), object));
}

void add_applied_rows(TextTable& table, const Target& target, const JsonArray& tags) {
  for (const Json& each : tags) {
    const Fields tag(each, "an object's tag");
    const bool inherited = tag.string("apply-method") == "INHERITED";
    table.rows.push_back({std::string(formats::type_word(target.type)), full_name(target),
                          Fields(tag.value("tag"), "a tag").string("name"), first_value(tag, "values").value_or(""),
                          inherited ? typed_name(target_from_json(tag.value("assigned-at"))) : ""});
  }
}

int run_tag_get(const Arguments& arguments) {
  const Target target = required_object(arguments);
  Parameters parameters = address_of(target);
  parameters.emplace_back("view", arguments.has("--direct") ? "direct" : "effective");
  const std::string query = client::query_string(parameters);
  client::Connection connection = connect(arguments);
  const Json reply =
      connection.get(target.type == TargetType::table_like ? connection.earmark_path("/table-tags" + query)
                                                           : connection.polaris_path("/object-tags" + query));
  const Fields fields(reply, "the reply");
  TextTable table{{"type", "object", "tag", "value", "inherited-from"}};
  add_applied_rows(table, target, fields.array("object-tags"));
  if (fields.has("columns")) {
    for (const Json& each : fields.array("columns")) {
      const Fields column(each, "a column");
      add_applied_rows(table, {TargetType::column, target.path, column.string("name")}, column.array("object-tags"));
    }
  }
  return print_listing(arguments, reply, table, fmt::format("No tags on {}.", typed_name(target)));
}

std::vector<formats::Entry> read_lost_tags(client::Connection& connection, const Arguments& arguments,
                                           JsonArray& json) {
  Progress progress("Reading the history");
  const std::string query = client::query_string({{"under", join(under_of(arguments), "\x1f")}});
  const Json reply = connection.call("GET", connection.earmark_path("/lost-tags" + query), {}, patiently(progress));
  std::vector<formats::Entry> entries;
  for (const Json& each : Fields(reply, "the reply").array("lost")) {
    const Fields lost(each, "a lost tag");
    if (arguments.has("--tag") && arguments.get("--tag") != lost.string("tag")) continue;
    entries.push_back({target_from_json(lost.value("target")), lost.string("tag"), first_value(lost, "values")});
    json.push_back(each);
  }
  return entries;
}

int restore_lost_tags(client::Connection& connection, const Arguments& arguments,
                      const std::vector<formats::Entry>& entries, const JsonObject& guard) {
  client::BatchText batch;
  for (const formats::Entry& entry : entries) batch.add(entry);
  Json reply;
  try {
    Progress progress("Restoring");
    reply =
        connection.call("POST", connection.earmark_path("/batch"), std::move(batch).finish(guard), patiently(progress));
  } catch (const client::ServerError& error) {
    if (error.faults().empty()) throw;
    for (const Fault& fault : error.faults()) {
      print_note(fmt::format("{}: {}", describe(entries.at(fault.index).target), fault.message));
    }
    fail(error.kind(), "Nothing was restored. Set those tags by hand, or leave them out with --tag or --under.");
  }
  if (!wants_json(arguments)) {
    for (const formats::Entry& entry : entries) print(change_line(entry.target, entry.tag, {}, entry.value) + "\n");
  }
  return print_outcome(arguments, reply, fmt::format("Restored {}.", counted(entries.size(), "tag")));
}

int run_tag_lost(const Arguments& arguments) {
  client::Connection connection = connect(arguments);
  const bool restore = arguments.has("--restore");
  const Revision revision = restore ? client::current_revision(connection) : 0;
  JsonArray lost;
  const std::vector<formats::Entry> entries = read_lost_tags(connection, arguments, lost);
  if (restore) {
    // A value that someone has set in the meantime must not be overwritten with the old one.
    std::set<std::string> tags;
    for (const formats::Entry& entry : entries) tags.insert(entry.tag);
    return restore_lost_tags(connection, arguments, entries,
                             client::unless_changed(revision, {tags.begin(), tags.end()}));
  }
  TextTable table{{"type", "object", "tag", "value", "lost-at"}};
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const formats::Entry& entry = entries[index];
    table.rows.push_back({std::string(formats::type_word(entry.target.type)), full_name(entry.target), entry.tag,
                          entry.value.value_or(""), Fields(lost[index], "a lost tag").string("time")});
  }
  return print_listing(arguments, JsonObject{{"lost", std::move(lost)}}, table, "No tags were lost.");
}

}  // namespace

void add_assignment_commands(Commands& commands) {
  const Option value{.names = "VALUE", .help = "Its value", .required = true};
  commands.push_back(
      {"set",
       "Set a tag on an object",
       report_options(with_object_options({tag_argument(), value})),
       {"earmark tag set owner sales --namespace shop", "earmark tag set pii email --table shop.buyers --column mail"},
       [](const Arguments& arguments) { return change_one_tag(arguments, arguments.get("VALUE").value_or("")); }});
  commands.push_back({"unset",
                      "Take a tag off an object",
                      report_options(with_object_options({tag_argument()})),
                      {"earmark tag unset tier --table shop.buyers"},
                      [](const Arguments& arguments) { return change_one_tag(arguments, std::nullopt); }});
  commands.push_back({"get",
                      "Show an object's tags, and a table's columns' too",
                      listing_options(with_object_options({{"--direct", "Leave out what is inherited"}})),
                      {"earmark tag get --table shop.buyers", "earmark tag get --namespace shop --direct"},
                      run_tag_get});
  commands.push_back({"lost",
                      "List the tags that an object lost when it was dropped and made again",
                      listing_options({under_option("Only in this namespace"),
                                       {.names = "--tag", .help = "Only this tag", .value_name = "TAG"},
                                       {"--restore", "Set them again, all or none"}}),
                      {"earmark tag lost", "earmark tag lost --under shop --restore"},
                      run_tag_lost});
}

}  // namespace earmark::cli::steward
