#pragma once

#include <filesystem>
#include <optional>

namespace earmark::client {

/// Earmark's folder under the XDG `variable`, or else under `in_home` of HOME. Absent if neither is an absolute path.
std::optional<std::filesystem::path> user_folder(const char* variable, const char* in_home);

}  // namespace earmark::client
