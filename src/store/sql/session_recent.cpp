// SQLite logs a whole page for each index entry that a commit touches, and an assignment with its history touches
// five, far apart. So small writes go to the small recent_ tables, which have no further indexes, and move on in
// bulk. Every read goes through the all_ views, which show both.
#include "store/sql/session.hpp"

namespace earmark::store {
namespace {

/// A larger set is a bulk already.
constexpr std::size_t kMaxRecentSet = 1024;
/// Bounds what a read by tag or by object must scan, and the pause while the rows move.
constexpr std::int64_t kChangesPerSettling = 32'768;

}  // namespace

bool SqlSession::goes_to_recent(std::size_t rows) const {
  return has_recent_ && rows <= kMaxRecentSet;
}

void SqlSession::settle_if_due(const Head& head) {
  if (head.last_sequence / kChangesPerSettling != head_.last_sequence / kChangesPerSettling) settle();
}

void SqlSession::settle() {
  if (has_recent_) settle_recent_rows(connection(), head_.schema_version);
}

void settle_recent_rows(Connection& connection, int schema_version) {
  // OR FAIL spares SQLite a copy of each page for undoing one statement. Any error ends the transaction anyway.
  static const Statement kMoveChanges("", "INSERT OR FAIL INTO changes SELECT * FROM recent_changes");
  static const Statement kClearChanges("", "DELETE FROM recent_changes");
  static const Statement kReplaceValues(
      "",
      "UPDATE OR FAIL assignments AS a SET value = r.value FROM recent_assignments r "
      "WHERE (a.realm, a.object, a.field, a.tag) = (+r.realm, +r.object, +r.field, +r.tag)");
  static const Statement kAddAssignments("", "INSERT OR IGNORE INTO assignments SELECT * FROM recent_assignments");
  static const Statement kClearAssignments("", "DELETE FROM recent_assignments");
  connection.send(kMoveChanges);
  connection.send(kClearChanges);
  if (schema_version < kAssignmentSchema) return;
  for (const Statement* each : {&kReplaceValues, &kAddAssignments, &kClearAssignments}) connection.send(*each);
}

}  // namespace earmark::store
