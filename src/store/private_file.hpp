#pragma once

#include <filesystem>
#include <string>

#include "runtime/descriptor.hpp"

namespace earmark::store {

/// As open(2), with mode 0600. Throws `invalid`, starting with "Cannot `doing` PATH".
Descriptor open_private_file(const std::filesystem::path& path, int flags, const std::string& doing);

/// Throws `invalid` with errno's text.
[[noreturn]] void fail_on_file(const std::string& doing, const std::filesystem::path& path);

/// Makes a finished file durable and gives it its final name.
void publish_file(const std::filesystem::path& finished, const std::filesystem::path& path);

}  // namespace earmark::store
