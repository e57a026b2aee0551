#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "cli/client_options.hpp"
#include "cli/steward/commands.hpp"
#include "cli/steward/options.hpp"
#include "cli/steward/output.hpp"
#include "model/text.hpp"
#include "runtime/environment.hpp"

namespace earmark::cli::steward {
namespace {

std::string import_query(const Arguments& arguments) {
  JsonObject tags;
  for (const std::string& word : arguments.all("--tag")) {
    const std::size_t equals = word.find('=');
    const std::string tag = word.substr(0, equals);
    const std::string header = equals == std::string::npos ? word : word.substr(equals + 1);
    if (tag.empty() || header.empty()) throw UsageError(fmt::format("--tag takes TAG or TAG=HEADER, not '{}'.", word));
    if (!tags.emplace(tag, header).second) throw UsageError(fmt::format("--tag names {} twice.", tag));
  }
  Parameters parameters{{"dry-run", arguments.has("--dry-run") ? "true" : ""},
                        {"tags", tags.empty() ? "" : to_text(tags)},
                        {"null", arguments.has("--null") ? to_text(to_json(arguments.all("--null"))) : ""}};
  for (const std::string name : {"namespace", "namespace-column", "table-column", "column-column"}) {
    parameters.emplace_back(name, arguments.filled("--" + name).value_or(""));
  }
  return client::query_string(parameters);
}

void print_import_preview(const Fields& reply) {
  std::string text;
  for (const Json& each : reply.array("changes")) {
    const Fields change(each, "a change");
    text += change_line(target_from_json(change.value("target")), change.string("tag"),
                        first_value(change, "old-values"), first_value(change, "new-values"));
    text += '\n';
  }
  const auto all =
      static_cast<std::size_t>(reply.integer("added") + reply.integer("changed") + reply.integer("removed"));
  const std::size_t listed = reply.array("changes").size();
  if (all > listed) text += fmt::format("... and {}\n", counted(all - listed, "more change"));
  print(text);
}

int run_import(const Arguments& arguments) {
  const std::string query = import_query(arguments);
  const std::string text = read_text_file(*arguments.get("FILE"));
  client::Connection connection = connect(arguments);
  const bool dry_run = arguments.has("--dry-run");
  Json json;
  try {
    Progress progress(dry_run ? "Checking" : "Importing");
    client::CallOptions options = patiently(progress);
    options.headers = {{"Content-Type", "text/csv; charset=utf-8"}};
    json = connection.call("POST", connection.earmark_path("/import" + query), text, options);
  } catch (const client::ServerError& error) {
    if (error.faults().empty()) throw;
    return report_file_faults(arguments, error);
  }
  const Fields reply(json, "the reply");
  // A wide sheet is expected to have other columns.
  if (const auto ignored = reply.strings("ignored-columns"); !ignored.empty() && !arguments.has("--tag")) {
    print_note(fmt::format("Ignored {}: {}.", counted(ignored.size(), "column"), shown(join(ignored, ", "))));
  }
  if (dry_run && !wants_json(arguments)) print_import_preview(reply);
  const std::string rows = counted(static_cast<std::size_t>(reply.integer("rows")), "row");
  return print_outcome(arguments, json,
                       dry_run ? fmt::format("Dry run of {}: {}. Nothing was written.", rows, batch_counts(reply))
                               : fmt::format("Imported {}: {}.", rows, batch_counts(reply)));
}

/// Through a draft beside it, so that a failure leaves an earlier export whole.
void replace_file(const std::string& path, std::string_view text) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::file_status earlier = fs::symlink_status(path, error);
  // A link, a pipe or a device is written through, never replaced.
  const bool in_place = fs::exists(earlier) && !fs::is_regular_file(earlier);
  const std::string draft = in_place ? path : path + "." + to_hex(random_bytes(4));
  std::ofstream file(draft, std::ios::binary);
  if (fs::is_regular_file(earlier)) fs::permissions(draft, earlier.permissions(), error);
  file.write(text.data(), static_cast<std::streamsize>(text.size()));
  file.close();
  if (file && (in_place || std::rename(draft.c_str(), path.c_str()) == 0)) return;
  const std::string cause = std::generic_category().message(errno);
  if (!in_place) fs::remove(draft, error);
  fail(ErrorKind::invalid, "Cannot write {}: {}.", printable(path), cause);
}

int run_export(const Arguments& arguments) {
  const std::string output = arguments.filled("--output").value_or("-");
  const std::string format =
      arguments.get("--format").value_or(output.ends_with(".yaml") || output.ends_with(".yml") ? "yaml" : "csv");
  const std::string query =
      client::query_string({{"format", format},
                            {"under", join(under_of(arguments), "\x1f")},
                            {"tags", arguments.has("--tag") ? to_text(to_json(arguments.all("--tag"))) : ""}});
  client::Connection connection = connect(arguments);
  Progress progress("Exporting");
  net::Reply reply = connection.exchange("GET", connection.earmark_path("/export" + query), {}, patiently(progress));
  progress.clear();
  if (reply.status != 200) throw client::error_of(reply);
  if (arguments.has("--bom")) reply.body.insert(0, "\xEF\xBB\xBF");
  if (output == "-") {
    print_data(reply.body);
  } else {
    replace_file(output, reply.body);
  }
  return 0;
}

}  // namespace

Command import_command() {
  return {"import",
          "Apply a spreadsheet of tags, all of it or none",
          report_options(
              {{.names = "FILE", .help = "A CSV or TSV file, or - for standard input", .required = true},
               {"--dry-run", "Show what would change, and write nothing"},
               {.names = "--tag",
                .help = "For a sheet with a column for each tag: a tag, and its column if that is named otherwise",
                .value_name = "TAG[=HEADER]",
                .repeated = true},
               {.names = "--namespace", .help = "The namespace of rows that name none", .value_name = "NAMESPACE"},
               {.names = "--namespace-column", .help = "The column that names namespaces", .value_name = "HEADER"},
               {.names = "--table-column", .help = "The column that names tables", .value_name = "HEADER"},
               {.names = "--column-column", .help = "The column that names columns", .value_name = "HEADER"},
               {.names = "--null",
                .help = "A cell that counts as empty, such as NA",
                .value_name = "TEXT",
                .repeated = true}}),
          {"earmark import tags.csv --dry-run", "earmark import tags.csv",
           "earmark import fields.csv --namespace shop --table-column Dataset --tag pii=Personal --null NA"},
          run_import};
}

Command export_command() {
  return {"export",
          "Write the direct assignments as a spreadsheet, or with the definitions as a tag file",
          with_client_options(
              {{.names = "--format",
                .help = "csv for import, yaml for apply (default: by the output's name, or csv)",
                .value_name = "FORMAT",
                .choices = {"csv", "yaml", "json"}},
               {.names = "-o,--output", .help = "Write this file, not standard output", .value_name = "FILE"},
               under_option("Only assignments in this namespace"),
               {.names = "--tag", .help = "Only this tag; may be repeated", .value_name = "TAG", .repeated = true},
               {"--bom", "Start with a byte order mark, so that Excel reads the file as UTF-8"}}),
          {"earmark export > tags.csv", "earmark export --format yaml --under shop --output shop.yaml"},
          run_export};
}

}  // namespace earmark::cli::steward
