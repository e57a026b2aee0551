#pragma once

#include <chrono>
#include <list>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace earmark::api {

/// Keeps values by key until they have lain unused for a time, or newer ones need the room. Not thread-safe.
template <typename Value>
class Shelf {
 public:
  using Clock = std::chrono::steady_clock;

  Shelf(std::size_t max_bytes, Clock::duration lifetime) : max_bytes_(max_bytes), lifetime_(lifetime) {}

  void put(const std::string& key, Value value, std::size_t bytes) {
    remove(key);
    items_.push_back({key, std::move(value), bytes + key.size() + 2 * sizeof(Item), Clock::now()});
    places_.emplace(items_.back().key, std::prev(items_.end()));
    bytes_ += items_.back().bytes;
    while (bytes_ > max_bytes_ && items_.size() > 1) remove(items_.front().key);
  }

  /// Null if there is none. Counts as a use.
  const Value* find(std::string_view key) {
    sweep();
    const auto place = places_.find(key);
    if (place == places_.end()) return nullptr;
    items_.splice(items_.end(), items_, place->second);
    items_.back().used = Clock::now();
    return &items_.back().value;
  }

  void remove(std::string_view key) {
    const auto place = places_.find(key);
    if (place == places_.end()) return;
    const auto item = place->second;
    bytes_ -= item->bytes;
    places_.erase(place);
    items_.erase(item);
  }

  /// Lets go of what is past its time.
  void sweep() {
    while (!items_.empty() && Clock::now() - items_.front().used > lifetime_) remove(items_.front().key);
  }

 private:
  struct Item {
    std::string key;
    Value value;
    std::size_t bytes;
    Clock::time_point used;
  };

  std::size_t max_bytes_;
  Clock::duration lifetime_;
  std::size_t bytes_ = 0;
  /// The least lately used first.
  std::list<Item> items_;
  std::unordered_map<std::string_view, typename std::list<Item>::iterator> places_;
};

}  // namespace earmark::api
