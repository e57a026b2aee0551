#include "api/tags/tag_calls.hpp"

#include "api/tags/tag_json.hpp"

namespace earmark::api {
namespace {

void answer_when_current(Call& call, Render& render) {
  std::string body;
  if (call.realm().read_cached(call.caller(), [&](service::View& view) { body = render(view, call); })) {
    call.reply({.body = std::move(body)});
    return;
  }
  call.run_on(Lane::read, [render = std::move(render)](Call& slow) {
    return http::Response{.body =
                              service::read(slow.caller(), [&](service::View& view) { return render(view, slow); })};
  });
}

}  // namespace

void add_tag_family(Routes& routes, std::string_view base, Routes family) {
  for (Route& route : family) {
    route.pattern.insert(0, base);
    route.wording = tag_wording;
    routes.push_back(std::move(route));
  }
}

void answer_from_cache(const CallPtr& call, Render render) {
  service::Realm& realm = call->realm();
  if (realm.always_current()) {
    answer_when_current(*call, render);
    return;
  }
  realm.when_current([call, render = std::move(render)](const std::exception_ptr& error) mutable {
    try {
      if (error) std::rethrow_exception(error);
      answer_when_current(*call, render);
    } catch (...) {
      call->fail(std::current_exception());
    }
  });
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
