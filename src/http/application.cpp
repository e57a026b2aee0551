#include "http/application.hpp"

#include <fmt/core.h>

namespace earmark::http {

Refusal BodyLimit::refusal() const {
  return {413,
          fmt::format("The request body is larger than the limit of {} bytes ({}). Send less at a time.", bytes, name)};
}

}  // namespace earmark::http
