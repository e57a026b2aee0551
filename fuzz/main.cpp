#include <cstdint>
#include <cstdlib>
#include <string>

#include "targets.hpp"

/// One program serves every target, since linking each would take longer than a short run.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const chosen = std::getenv("EARMARK_FUZZ_TARGET");
  earmark::fuzz::run_target(chosen != nullptr ? chosen : "", {reinterpret_cast<const char*>(data), size});
  return 0;
}
