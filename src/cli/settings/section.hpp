#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/settings/toml.hpp"
#include "cli/settings/value.hpp"

namespace earmark::cli {

/// A table of the settings file. It remembers the keys that it is asked for, so that it can refuse the others.
class Section {
 public:
  /// Borrows `table`. `title` names it in messages: "[[mirror]]"; it is empty for the top of the file.
  Section(const TomlValue& table, std::filesystem::path file, std::string title)
      : table_(&table), file_(std::move(file)), title_(std::move(title)) {}

  std::optional<SettingValue> value(const std::string& key);
  /// From `key`, or from the file that `key-file` names.
  std::optional<SettingValue> secret(const std::string& key);
  /// A lone value counts as a list of one.
  std::vector<const TomlValue*> list(const std::string& key);
  std::vector<std::string> texts(const std::string& key);
  /// Of `[key]` or each `[[key]]`.
  std::vector<Section> sections(const std::string& key, const std::string& title);
  /// Each of these leaves its target alone if the key is absent.
  void read(const std::string& key, std::string& text);
  void read(const std::string& key, bool& truth);
  void read_path(const std::string& key, std::string& path);
  void read_secret(const std::string& key, std::string& text);

  SettingValue scalar(const TomlValue& member) const;
  Section section(const TomlValue& member, const std::string& title) const;
  const std::vector<TomlValue>& members() const { return table_->members; }

  /// Last: throws `invalid` for a key that nobody asked for, and then for one of `required` that is missing.
  void finish(std::initializer_list<std::string> required = {});

 private:
  const TomlValue* find(const std::string& key);
  std::string place(const TomlValue& member) const;

  const TomlValue* table_;
  std::filesystem::path file_;
  std::string title_;
  std::vector<std::string> known_;
};

}  // namespace earmark::cli
