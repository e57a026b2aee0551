#include "model/columns.hpp"

#include "model/prefetch.hpp"

namespace earmark {

void Columns::add(FieldId id, std::string_view name, std::string_view type) {
  const auto name_end = static_cast<std::uint32_t>(text_.append(name).size());
  entries_.push_back({id, name_end, static_cast<std::uint32_t>(text_.append(type).size())});
}

void Columns::shrink_to_fit() {
  entries_.shrink_to_fit();
  text_.shrink_to_fit();
}

void Columns::prefetch() const {
  earmark::prefetch(entries_.data(), entries_.size() * sizeof(Entry));
  earmark::prefetch(text_.data(), text_.size());
}

Column Columns::operator[](std::size_t index) const {
  const Entry& entry = entries_[index];
  const std::uint32_t start = index == 0 ? 0 : entries_[index - 1].type_end;
  return {entry.id,
          {text_.data() + start, entry.name_end - start},
          {text_.data() + entry.name_end, entry.type_end - entry.name_end}};
}

std::vector<Column> Columns::list() const {
  std::vector<Column> columns;
  columns.reserve(size());
  for (std::size_t index = 0; index < size(); ++index) columns.push_back((*this)[index]);
  return columns;
}

std::optional<Column> Columns::find(std::string_view name) const {
  for (std::size_t index = 0; index < size(); ++index) {
    if (const Column column = (*this)[index]; column.name == name) return column;
  }
  return std::nullopt;
}

std::optional<Column> Columns::find(FieldId id) const {
  for (std::size_t index = 0; index < size(); ++index) {
    if (entries_[index].id == id) return (*this)[index];
  }
  return std::nullopt;
}

}  // namespace earmark
