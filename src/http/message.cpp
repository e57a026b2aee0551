#include "http/message.hpp"

#include "model/text.hpp"

namespace earmark::http {

// Headers are kept as `name:value\n`, one after another: neither mark can be in a name, nor a line end in a value.

std::optional<std::string_view> Request::header(std::string_view name) const {
  for (std::string_view rest = headers_; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    if (line.size() > name.size() && line[name.size()] == ':' &&
        equal_ignoring_case(line.substr(0, name.size()), name)) {
      return line.substr(name.size() + 1);
    }
    rest.remove_prefix(line.size() + 1);
  }
  return std::nullopt;
}

void Request::add_header(std::string_view name, std::string_view value) {
  constexpr std::size_t kUsualBytes = 640;
  if (headers_.empty()) headers_.reserve(kUsualBytes);
  headers_.append(name).append(1, ':').append(value).append(1, '\n');
}

}  // namespace earmark::http
