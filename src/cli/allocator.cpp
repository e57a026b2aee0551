#include "cli/allocator.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include <fmt/core.h>
#include <sys/auxv.h>
#include <unistd.h>

namespace earmark::cli {

void restart_with_tuned_allocator() {
  constexpr const char* kVariable = "GLIBC_TUNABLES";
  // A privileged program's tunables are taken away, so it would restart for ever.
  if (std::getenv(kVariable) != nullptr || getauxval(AT_SECURE) != 0) return;
  std::vector<std::string> words;
  std::ifstream command_line("/proc/self/cmdline");
  for (std::string word; std::getline(command_line, word, '\0');) words.push_back(word);
  std::error_code fault;
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", fault);
  if (fault || words.empty()) return;
  std::vector<char*> arguments(words.size() + 1);
  std::transform(words.begin(), words.end(), arguments.begin(), [](std::string& word) { return word.data(); });

  // The cache is read at random, which huge pages make cheaper. Its nodes are loaded by one thread and replaced by
  // another, so with an arena for each thread the freed memory would not be used again.
  const unsigned arenas = std::max(1U, std::thread::hardware_concurrency() / 2);
  const std::string tunables = fmt::format(
      "glibc.malloc.hugetlb=1:glibc.malloc.tcache_count=64:glibc.malloc.top_pad=8388608:glibc.malloc.arena_max={}",
      arenas);
  if (setenv(kVariable, tunables.c_str(), 0) == 0) execv(program.c_str(), arguments.data());
}

}  // namespace earmark::cli
