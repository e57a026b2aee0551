#include "support/expect.hpp"

#include <cstdlib>
#include <string>

namespace earmark::test {

::testing::AssertionResult fails(ErrorKind kind, std::string_view text, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.kind() == kind && std::string_view(error.what()).find(text) != std::string_view::npos) {
      return ::testing::AssertionSuccess();
    }
    return ::testing::AssertionFailure() << "threw kind " << static_cast<int>(error.kind()) << ": " << error.what();
  }
  return ::testing::AssertionFailure() << "did not throw";
}

std::optional<std::filesystem::path> reference_folder() {
  const char* chosen = std::getenv("EARMARK_REFERENCE");
  std::filesystem::path folder = chosen != nullptr ? chosen : EARMARK_SOURCE_DIR "/../shared/reference";
  if (!std::filesystem::is_directory(folder)) return std::nullopt;
  return folder;
}

TempFolder::TempFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "earmark-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) fail(ErrorKind::internal, "Cannot make a folder like {}", pattern);
  path_ = std::filesystem::canonical(pattern);
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace earmark::test
