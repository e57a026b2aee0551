#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace earmark::cli {

struct Invocation {
  /// Null if the command line was answered already (help, the version, wrong usage).
  const Command* command = nullptr;
  Arguments arguments;
  /// The exit status when there is no command.
  int status = 0;
};

/// Finds which of `program`'s commands the words ask for. Prints help and complaints itself.
Invocation parse_command_line(const Command& program, int argc, const char* const* argv);

/// An option's names: "-e" and "--execute". The last is its key in Arguments.
std::vector<std::string> names_of(const Option& option);
inline bool is_positional(const Option& option) {
  return !option.names.starts_with('-');
}

}  // namespace earmark::cli
