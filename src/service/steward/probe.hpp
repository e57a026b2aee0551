#pragma once

#include <string>
#include <unordered_map>

#include "service/tags/reads.hpp"

namespace earmark::service {

/// One tag's value at place after place, as applied_tags() would give it, remembering what each namespace hands down.
class Probe {
 public:
  Probe(View& view, NodePtr tag, TagView tag_view) : view_(&view), tag_(std::move(tag)), tag_view_(tag_view) {}

  const Object& tag() const { return *tag_->object; }
  bool inherits() const { return tag_view_ == TagView::effective && tag().tag->inherit; }
  /// Null if there is none. Lives as long as the probe and the node.
  const std::string* value_at(const Node& node, FieldId field);

 private:
  const std::string* handed_down(Id container);

  View* view_;
  NodePtr tag_;
  TagView tag_view_;
  /// By container, the nearest one at or above it that carries the tag, or null.
  std::unordered_map<Id, NodePtr> sources_;
};

}  // namespace earmark::service
