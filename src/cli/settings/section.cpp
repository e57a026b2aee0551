#include "cli/settings/section.hpp"

#include <algorithm>

#include "model/error.hpp"
#include "model/text.hpp"

namespace earmark::cli {

const TomlValue* Section::find(const std::string& key) {
  known_.push_back(key);
  const auto found =
      std::find_if(members().begin(), members().end(), [&](const TomlValue& each) { return each.key == key; });
  return found == members().end() ? nullptr : &*found;
}

std::string Section::place(const TomlValue& member) const {
  return fmt::format("{}, line {}", file_.string(), member.line);
}

SettingValue Section::scalar(const TomlValue& member) const {
  SettingValue value{member.text, place(member) + ": " + printable(member.key), file_.parent_path()};
  if (member.type != TomlValue::Type::scalar) value.refuse("takes one value, not a list or a table");
  if (!is_text(member.text)) value.refuse("holds NUL");
  return value;
}

Section Section::section(const TomlValue& member, const std::string& title) const {
  if (member.type != TomlValue::Type::table) {
    fail(ErrorKind::invalid, "{}: {} must be a table. Write {}.", place(member), member.key, title);
  }
  return {member, file_, title};
}

std::optional<SettingValue> Section::value(const std::string& key) {
  const TomlValue* member = find(key);
  return member != nullptr ? std::optional(scalar(*member)) : std::nullopt;
}

std::optional<SettingValue> Section::secret(const std::string& key) {
  std::optional<SettingValue> plain = value(key);
  const std::optional<SettingValue> file = value(key + "-file");
  if (plain && file) file->refuse(fmt::format("and {} are both set. Keep one", key));
  if (file) return file->from_file();
  return plain;
}

std::vector<const TomlValue*> Section::list(const std::string& key) {
  const TomlValue* member = find(key);
  if (member == nullptr) return {};
  if (member->type != TomlValue::Type::list) return {member};
  std::vector<const TomlValue*> items;
  items.reserve(member->members.size());
  for (const TomlValue& item : member->members) items.push_back(&item);
  return items;
}

std::vector<std::string> Section::texts(const std::string& key) {
  std::vector<std::string> texts;
  for (const TomlValue* item : list(key)) texts.push_back(scalar(*item).text);
  return texts;
}

std::vector<Section> Section::sections(const std::string& key, const std::string& title) {
  std::vector<Section> sections;
  for (const TomlValue* item : list(key)) sections.push_back(section(*item, title));
  return sections;
}

void Section::read(const std::string& key, std::string& text) {
  if (const auto given = value(key)) text = given->text;
}

void Section::read(const std::string& key, bool& truth) {
  if (const auto given = value(key)) truth = given->boolean();
}

void Section::read_path(const std::string& key, std::string& path) {
  if (const auto given = value(key)) path = given->path();
}

void Section::read_secret(const std::string& key, std::string& text) {
  if (const auto given = secret(key)) text = given->text;
}

void Section::finish(std::initializer_list<std::string> required) {
  for (const TomlValue& member : members()) {
    if (std::find(known_.begin(), known_.end(), member.key) != known_.end()) continue;
    std::string usual = ascii_lower(member.key);
    std::replace(usual.begin(), usual.end(), '_', '-');
    std::string hint = title_.empty()
                           ? "'earmark serve --help' lists the settings."
                           : fmt::format("It takes {}; other settings go above the first table.", join(known_, ", "));
    if (const auto meant = nearest(usual, known_)) hint = fmt::format("Did you mean '{}'?", *meant);
    fail(ErrorKind::invalid, "{}: unknown key '{}'{}. {}", place(member), printable(member.key),
         title_.empty() ? "" : " in " + title_, hint);
  }
  for (const std::string& key : required) {
    if (find(key) == nullptr) fail(ErrorKind::invalid, "{}: {} needs the key '{}'.", place(*table_), title_, key);
  }
}

}  // namespace earmark::cli
