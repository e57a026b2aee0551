#pragma once

#include <string>
#include <vector>

#include "formats/entry.hpp"
#include "model/error.hpp"

namespace earmark::formats {

using Lines = std::vector<std::string>;

/// "2 column shop.buyers.mail pii=email", for comparing with what a test expects.
inline Lines entry_lines(const std::vector<Entry>& entries) {
  Lines lines;
  lines.reserve(entries.size());
  for (const Entry& entry : entries) {
    lines.push_back(fmt::format("{} {} {}{}", entry.line, describe(entry.target), entry.tag,
                                entry.value ? "=" + *entry.value : " unset"));
  }
  return lines;
}

}  // namespace earmark::formats
