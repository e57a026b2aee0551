#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/json.hpp"

namespace earmark {

/// Names from the catalog down, without the catalog's own.
using Path = std::vector<std::string>;

/// What a tag can be set on. The numbers are stored.
enum class TargetType : std::uint8_t { catalog, namespace_, table_like, column, view, stage, connection };
inline constexpr int kTargetTypeCount = 7;

/// The name on the wire: "table-like".
std::string_view name_of(TargetType type);
/// Throws `invalid`, listing the known names.
TargetType parse_target_type(std::string_view name);

/// A thing that can carry tags, by name, within a catalog.
struct Target {
  TargetType type = TargetType::catalog;
  Path path;
  std::string column;

  auto operator<=>(const Target&) const = default;
};

/// Throws `invalid` unless the path and column fit the type.
void check_shape(const Target& target);

/// Reads and checks `{"type","path","column"}`.
Target target_from_json(const Json& json);
/// Leaves out what the type does not use.
JsonObject to_json(const Target& target);
void append_json(std::string& out, const Target& target);

/// Levels joined by dots, with double quotes round a level that holds a dot or a quote, or has outer spaces.
std::string dotted(std::span<const std::string> path);
/// The reverse of dotted(). Throws `invalid` for an empty level or a stray quote.
Path parse_dotted(std::string_view text);

/// For messages: "column shop.buyers.mail".
std::string describe(const Target& target);

}  // namespace earmark
