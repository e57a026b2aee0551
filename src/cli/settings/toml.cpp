#include "cli/settings/toml.hpp"

#include <toml++/toml.h>

#include "model/error.hpp"

namespace earmark::cli {
namespace {

TomlValue convert(const toml::node& node, std::string_view key) {
  TomlValue value{.type = TomlValue::Type::scalar, .key = std::string(key), .line = node.source().begin.line};
  if (const auto* table = node.as_table()) {
    value.type = TomlValue::Type::table;
    for (const auto& [name, member] : *table) value.members.push_back(convert(member, name.str()));
  } else if (const auto* list = node.as_array()) {
    value.type = TomlValue::Type::list;
    for (const toml::node& member : *list) value.members.push_back(convert(member, key));
  } else if (const auto* text = node.as_string()) {
    value.text = text->get();
  } else if (const auto* number = node.as_integer()) {
    value.text = std::to_string(number->get());
  } else if (const auto* truth = node.as_boolean()) {
    value.text = truth->get() ? "true" : "false";
  } else {
    fail(ErrorKind::invalid, "line {}: {} is a fraction or a date, which no setting takes. Put text in double quotes.",
         value.line, key);
  }
  return value;
}

/// The library's complaint, less the pieces of a value that it quotes.
std::string explain(std::string_view cause) {
  const auto mentions = [&](std::string_view word) { return cause.find(word) != std::string_view::npos; };
  if (mentions("redefine")) return fmt::format("{}.", cause);
  if (mentions("saw '\\u")) return fmt::format("{}. Look for a curly quote or an unusual space there.", cause);
  if (mentions("string") || mentions("key") || mentions("table")) {
    return fmt::format("{}.", cause.substr(0, cause.find(", saw")));
  }
  return R"(the value cannot be read. Text, sizes and durations go in straight double quotes, as in "30s".)";
}

}  // namespace

TomlValue parse_toml(std::string_view text) {
  try {
    return convert(toml::parse(text), "");
  } catch (const toml::parse_error& error) {
    fail(ErrorKind::invalid, "line {}, column {}: {}", error.source().begin.line, error.source().begin.column,
         explain(error.description()));
  }
}

}  // namespace earmark::cli
