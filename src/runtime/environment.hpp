#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace earmark {

/// The release, such as "0.1.0".
std::string_view version();

std::int64_t system_time_ms();
/// From the operating system's secure source.
std::string random_bytes(std::size_t count);
/// Not negative.
std::int64_t random_integer();
std::string random_uuid();

std::string to_hex(std::string_view bytes);

/// The sources of time and chance, which tests replace. Both are called from any thread.
struct Environment {
  std::function<std::int64_t()> now_ms = system_time_ms;
  std::function<std::string()> new_uuid = random_uuid;
};

}  // namespace earmark
