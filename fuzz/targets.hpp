#pragma once

#include <string_view>

namespace earmark::fuzz {

/// Gives any bytes to the parser that a folder of fuzz/corpus is named for, and returns whether it accepted them.
/// A clear refusal is fine. Any other exception, and any broken promise such as a round trip, is thrown.
bool run_target(std::string_view name, std::string_view input);

}  // namespace earmark::fuzz
