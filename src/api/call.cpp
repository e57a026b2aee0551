#include "api/call.hpp"

#include <algorithm>

#include "model/error.hpp"
#include "model/text.hpp"
#include "service/core/realm.hpp"

namespace earmark::api {

void Call::confirm_caller() const {
  service::read(caller(), [](service::View&) {});
}

Json Call::json() {
  if (request().body.empty()) earmark::fail(ErrorKind::invalid, "This request needs a JSON body, and has none.");
  return parse_json(request().body, realm().options().limits.nesting);
}

bool Call::flag(std::string_view name) const {
  const std::string value = query(name).value_or("false");
  if (equal_ignoring_case(value, "true")) return true;
  if (equal_ignoring_case(value, "false")) return false;
  earmark::fail(ErrorKind::invalid, "The query parameter {} is true or false, not '{}'.", name, printable(value));
}

service::PageRequest Call::page() const {
  service::PageRequest page{.token = query("pageToken").value_or("")};
  if (const auto text = query("pageSize")) {
    if (text->find_first_not_of("0123456789") != std::string::npos ||
        text->find_first_not_of('0') == std::string::npos) {
      earmark::fail(ErrorKind::invalid, "pageSize must be a positive integer, not '{}'.", printable(*text));
    }
    page.size = std::min(static_cast<std::size_t>(parse_integer(*text).value_or(kMaxPageSize)), kMaxPageSize);
  }
  return page;
}

http::Response json_reply(const Json& body, int status) {
  return {.status = status, .body = to_text(body)};
}

http::Response page_reply(std::string opened, const std::string& next_token) {
  opened += R"(],"next-page-token":)";
  if (next_token.empty()) {
    opened += "null";
  } else {
    append_json_string(opened, next_token);
  }
  opened += '}';
  return {.body = std::move(opened)};
}

}  // namespace earmark::api
