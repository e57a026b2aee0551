#pragma once

#include <cstdint>

namespace earmark::cli {

/// From now on the first SIGTERM or SIGINT is kept for wait_for_stop(); another ends the process at once.
void catch_stop_signals();
/// Whether one has come, after waiting for it at most that long.
bool wait_for_stop(std::int64_t seconds);

}  // namespace earmark::cli
