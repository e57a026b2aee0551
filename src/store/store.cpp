#include "store/store.hpp"

namespace earmark::store {
namespace {

[[noreturn]] void refuse_assignments() {
  fail(ErrorKind::unsupported, "This store does not keep tag assignments. Use a sqlite: or postgresql:// store.");
}

}  // namespace

std::vector<AssignmentRow> Snapshot::assignments(Id, const std::optional<std::string>&, Place, std::size_t) {
  return {};
}

void Transaction::put_assignments(std::span<const AssignmentRow>) {
  refuse_assignments();
}

void Transaction::delete_assignments(std::span<const AssignmentRow>) {
  refuse_assignments();
}

void Transaction::set_assignments_aside(Id) {
  refuse_assignments();
}

std::vector<AssignmentRow> Transaction::take_assignments_aside(Id, std::size_t) {
  refuse_assignments();
}

}  // namespace earmark::store
