#include "client/user_folder.hpp"

#include <cstdlib>

namespace earmark::client {

std::optional<std::filesystem::path> user_folder(const char* variable, const char* in_home) {
  namespace fs = std::filesystem;
  const char* chosen = std::getenv(variable);
  if (chosen != nullptr && *chosen == '/') return (fs::path(chosen) / "earmark").lexically_normal();
  const char* home = std::getenv("HOME");
  if (home != nullptr && *home == '/') return (fs::path(home) / in_home / "earmark").lexically_normal();
  return std::nullopt;
}

}  // namespace earmark::client
