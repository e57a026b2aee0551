#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>

#include <gtest/gtest.h>

#include "model/error.hpp"

namespace earmark::test {

/// Succeeds if `action` throws an Error of that kind whose message contains `text`.
::testing::AssertionResult fails(ErrorKind kind, std::string_view text, const std::function<void()>& action);

/// The folder of outside test data: $EARMARK_REFERENCE, or ../shared/reference. A test without it skips.
std::optional<std::filesystem::path> reference_folder();

/// A new folder that is removed with the object.
class TempFolder {
 public:
  TempFolder();
  ~TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace earmark::test

#define EXPECT_ERROR(kind, text, ...) \
  EXPECT_TRUE(::earmark::test::fails(::earmark::ErrorKind::kind, text, [&] { (void)(__VA_ARGS__); }))
