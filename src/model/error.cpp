#include "model/error.hpp"

namespace earmark {

void throw_error(ErrorKind kind, Subject subject, fmt::string_view format, fmt::format_args args) {
  throw Error(kind, fmt::vformat(format, args), subject);
}

}  // namespace earmark
