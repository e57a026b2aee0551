#include <filesystem>
#include <fstream>
#include <sstream>

#include <gtest/gtest.h>

#include "targets.hpp"

TEST(FuzzCorpus, EveryKeptInputIsAcceptedOrClearlyRefused) {
  for (const auto& folder : std::filesystem::directory_iterator(EARMARK_SOURCE_DIR "/fuzz/corpus")) {
    int accepted = 0;
    for (const auto& file : std::filesystem::directory_iterator(folder)) {
      std::ostringstream input;
      input << std::ifstream(file.path(), std::ios::binary).rdbuf();
      EXPECT_NO_THROW(accepted += earmark::fuzz::run_target(folder.path().filename().string(), input.str())) << file;
    }
    EXPECT_GT(accepted, 0) << folder << " has no seed that gets past the parser";
  }
}
