#include "service/tags/walk.hpp"

#include <algorithm>

namespace earmark::service {
namespace {

/// A region with more is dense enough to sift.
constexpr std::size_t kMaxNarrowObjects = 16'384;
constexpr std::size_t kMaxNarrowNamespaces = 256;
/// Steps double, so that a short page reads little ahead and a long walk makes few trips.
constexpr std::size_t kFirstStep = 64;
constexpr std::size_t kLastStep = 1024;

}  // namespace

Region::Region(View& view, Id catalog, std::vector<Id> roots)
    : view_(&view), catalog_(catalog), roots_(std::move(roots)) {
  std::sort(roots_.begin(), roots_.end());
  roots_.erase(std::unique(roots_.begin(), roots_.end()), roots_.end());
}

Region Region::granted(View& view, Id catalog) {
  Rights& rights = view.rights();
  const Privileges on_catalog = rights.on(catalog, kNoId);
  const auto reads = [&](Kind kind) { return (on_catalog & bit(privilege_to(Verb::read, kind))) != 0; };
  if (reads(Kind::namespace_) || reads(Kind::table) || reads(Kind::view)) return {view, catalog, {catalog}};
  // Other grants on the catalog, such as TAG_READ, open none of its namespaces.
  std::vector<Id> roots = rights.granted_in(catalog);
  std::erase(roots, catalog);
  for (const Kind kind : {Kind::stage, Kind::connection}) {
    if (!reads(kind)) continue;
    for (const store::Entry& entry : view.children(catalog, kind)) roots.push_back(entry.id);
  }
  Region region(view, catalog, std::move(roots));
  region.catalog_itself_ = reads(Kind::catalog);
  return region;
}

bool Region::is_whole_catalog() const {
  return std::binary_search(roots_.begin(), roots_.end(), catalog_);
}

bool Region::contains(Id id, Id parent) {
  if (id == catalog_ && catalog_itself_) return true;
  return std::binary_search(roots_.begin(), roots_.end(), id) || holds_inside(parent);
}

bool Region::holds_inside(Id container) {
  if (container == kNoId) return false;
  if (std::binary_search(roots_.begin(), roots_.end(), container)) return true;
  if (const auto found = containers_.find(container); found != containers_.end()) return found->second;
  const bool inside = holds_inside(view_->at(container)->parent());
  return containers_[container] = inside;
}

Region Region::intersect(Region& other) {
  std::vector<Id> roots;
  for (const auto& [from, within] : {std::pair(this, &other), std::pair(&other, this)}) {
    for (const NodePtr& root : view_->get_all(from->roots_)) {
      if (!root || !root->object->live()) continue;
      if (within->holds_inside(root->id())) roots.push_back(root->id());
    }
  }
  Region both(*view_, catalog_, std::move(roots));
  both.catalog_itself_ = contains(catalog_, kNoId) && other.contains(catalog_, kNoId);
  return both;
}

Walk::Walk(View& view, Region region, Id after)
    : view_(view),
      region_(Region::granted(view, region.catalog()).intersect(region)),
      after_(after),
      step_(kFirstStep) {
  std::optional<std::vector<store::Entry>> entries = region_.is_whole_catalog() ? std::nullopt : list_region();
  if (!entries) return;
  narrow_ = exhausted_ = true;
  listed_ = std::move(*entries);
  std::erase_if(listed_,
                [&](const store::Entry& entry) { return entry.id <= after_ || !view_.rights().may_read(entry); });
  std::sort(listed_.begin(), listed_.end(), [](const auto& a, const auto& b) { return a.id > b.id; });
}

std::optional<std::vector<store::Entry>> Walk::list_region() {
  std::vector<store::Entry> entries;
  std::vector<Id> namespaces;
  if (region_.contains(region_.catalog(), kNoId))
    entries.push_back({region_.catalog(), kNoId, Kind::catalog, view_.at(region_.catalog())->name()});
  for (const NodePtr& root : view_.get_all(region_.roots())) {
    if (!target_type_of(root->kind()) || region_.holds_inside(root->parent())) continue;
    entries.push_back({root->id(), root->parent(), root->kind(), root->name()});
    if (root->kind() == Kind::namespace_) namespaces.push_back(root->id());
  }
  for (std::size_t next = 0; next < namespaces.size(); ++next) {
    for (const Kind kind : {Kind::namespace_, Kind::table}) {
      if (entries.size() > kMaxNarrowObjects || namespaces.size() > kMaxNarrowNamespaces) return std::nullopt;
      for (store::Entry& entry : view_.children(namespaces[next], kind, {}, kMaxNarrowObjects + 1 - entries.size())) {
        if (kind == Kind::namespace_) namespaces.push_back(entry.id);
        entries.push_back(std::move(entry));
      }
    }
  }
  if (entries.size() > kMaxNarrowObjects) return std::nullopt;
  return entries;
}

void Walk::keep_to(std::function<bool(const store::Entry&)> wanted) {
  wanted_ = std::move(wanted);
  std::erase_if(listed_, std::not_fn(std::cref(wanted_)));
}

void Walk::refill() {
  while (listed_.empty() && !exhausted_) {
    listed_ = view_.store().contents(region_.catalog(), after_, step_);
    exhausted_ = listed_.size() < step_;
    step_ = std::min(step_ * 2, kLastStep);
    if (!listed_.empty()) after_ = listed_.back().id;
    std::erase_if(listed_, [&](const store::Entry& entry) {
      return !target_type_of(entry.kind) || !region_.contains(entry.id, entry.parent) ||
             !view_.rights().may_read(entry) || (wanted_ && !wanted_(entry));
    });
    std::reverse(listed_.begin(), listed_.end());
  }
  const std::size_t count = std::min(listed_.size(), step_);
  if (narrow_) step_ = std::min(step_ * 2, kLastStep);
  loaded_ = view_.nodes_of(std::span(listed_).last(count));
  listed_.resize(listed_.size() - count);
}

NodePtr Walk::next() {
  if (loaded_.empty()) refill();
  if (loaded_.empty()) return nullptr;
  NodePtr node = std::move(loaded_.back());
  loaded_.pop_back();
  return node;
}

}  // namespace earmark::service
