#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace earmark::cli {

/// A TOML value. Scalars are kept as text, which is how flags and variables give them too.
struct TomlValue {
  enum class Type { scalar, list, table };

  Type type = Type::table;
  /// Its name in the table that holds it.
  std::string key;
  std::size_t line = 1;
  std::string text;
  std::vector<TomlValue> members;
};

/// Throws `invalid`, starting with "line N". The message shows none of the text, which may be a secret.
TomlValue parse_toml(std::string_view text);

}  // namespace earmark::cli
