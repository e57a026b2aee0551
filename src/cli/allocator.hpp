#pragma once

namespace earmark::cli {

/// Starts this program again, in the same process, with glibc's allocator set for a server, since glibc takes these
/// settings only from the environment. Returns if that is done already, if the operator has set GLIBC_TUNABLES, or
/// if it cannot be done. Call it before anything with an effect.
void restart_with_tuned_allocator();

}  // namespace earmark::cli
