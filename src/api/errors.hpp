#pragma once

#include "api/route.hpp"
#include "http/application.hpp"

namespace earmark::api {

/// The route's way of telling the error, with the headers that its status calls for.
http::Response reply_to_error(const Route& route, const Error& error);
http::Response reply_to_refusal(const http::Refusal& refusal);

}  // namespace earmark::api
