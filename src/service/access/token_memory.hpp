#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "service/access/authenticator.hpp"

namespace earmark::service {

/// Tokens whose signatures were checked, in a bounded table. Safe from any thread. Each thread keeps its own copies
/// of those that it sees, so a hit takes no lock and shares no reference count with another thread.
class TokenMemory {
 public:
  TokenMemory();

  /// Null if it is not remembered for that realm at that time.
  CallerPtr find(const Realm& realm, std::string_view token, std::int64_t now_ms);
  void keep(std::string_view token, const CallerPtr& caller, std::int64_t until_ms);

 private:
  struct Slot {
    std::uint64_t owner = 0;
    std::size_t hash = 0;
    std::int64_t until_ms = 0;
    std::string token;
    CallerPtr caller;
  };

  /// Tells this table's copies from those of one that stood at the same address before.
  std::uint64_t serial_;
  std::mutex mutex_;
  std::vector<Slot> shared_;
};

}  // namespace earmark::service
