#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/ids.hpp"

namespace earmark {

/// Borrows its text from the Columns that gave it.
struct Column {
  FieldId id = kWholeObject;
  std::string_view name;
  /// A primitive Iceberg type, or just "struct", "list" or "map".
  std::string_view type;
};

/// The top-level columns of a current schema, in order. Packed, since the cache holds them for every hot table.
class Columns {
 public:
  void add(FieldId id, std::string_view name, std::string_view type);
  void shrink_to_fit();

  std::size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }
  Column operator[](std::size_t index) const;
  std::vector<Column> list() const;
  std::optional<Column> find(std::string_view name) const;
  std::optional<Column> find(FieldId id) const;
  std::size_t heap_bytes() const { return entries_.capacity() * sizeof(Entry) + text_.capacity(); }
  /// For a find() that will come soon.
  void prefetch() const;

  bool operator==(const Columns&) const = default;

 private:
  struct Entry {
    FieldId id;
    std::uint32_t name_end;
    std::uint32_t type_end;
    bool operator==(const Entry&) const = default;
  };

  std::vector<Entry> entries_;
  std::string text_;
};

}  // namespace earmark
