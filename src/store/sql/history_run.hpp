#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/change.hpp"
#include "store/sql/driver.hpp"

/// History is stored in runs: neighbouring entries of one write and one catalog share a row, whose key is the last
/// one's sequence. Each entry is a line of JSON. This form is stored, so it never changes:
///
///     [tag, object, parent, field, action, tag name, [type, column, level, ...], old values, new values, details]
namespace earmark::store {

/// In a row of history.
inline constexpr int kEntriesColumn = 7;

/// Appends to `text` the run that starts `changes`, and returns its length.
std::size_t encode_run(std::span<const Change> changes, std::string& text);

/// The distinct tags and objects that a run's entries name, in order. They are its keys in history_index.
std::vector<Id> ids_in_run(std::string_view text);

/// From all the columns of a row of history. An entry whose tag and object `wanted` refuses is not parsed.
std::vector<Change> decode_run(const Row& row, const std::function<bool(Id tag, Id object)>& wanted = {});

}  // namespace earmark::store
