#pragma once

#include <cstdint>

namespace earmark {

/// Names an object within its realm. Never reused.
using Id = std::int64_t;
/// No object; also the parent of what belongs to the realm itself.
inline constexpr Id kNoId = 0;

/// An Iceberg field id.
using FieldId = std::int32_t;
/// The field of an assignment to an object rather than to a column. Iceberg allows a field id of 0.
inline constexpr FieldId kWholeObject = -1;

/// Counts a realm's writes.
using Revision = std::int64_t;
/// A random number given to each commit, so that two histories that reach one revision are told apart.
using Stamp = std::int64_t;

}  // namespace earmark
