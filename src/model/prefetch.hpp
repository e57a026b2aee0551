#pragma once

#include <algorithm>
#include <cstddef>

namespace earmark {

/// Starts to bring the first part of some memory into the processor's cache, without waiting for it.
inline void prefetch(const void* start, std::size_t bytes) {
  constexpr std::size_t kLineBytes = 64;
  constexpr std::size_t kMostBytes = 768;
  for (std::size_t at = 0; at < std::min(bytes, kMostBytes); at += kLineBytes) {
    __builtin_prefetch(static_cast<const char*>(start) + at);
  }
}

}  // namespace earmark
