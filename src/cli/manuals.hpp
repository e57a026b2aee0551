#pragma once

#include "cli/command.hpp"

namespace earmark::cli {

/// Adds `completion` and `manual`, which describe `program` as it is when they run. It must not move meanwhile.
void add_manual_commands(Command& program);

}  // namespace earmark::cli
