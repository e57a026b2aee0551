#include "api/endpoint.hpp"

#include <algorithm>

#include "http/reply_head.hpp"

namespace earmark::api {

void Endpoint::record(int status, double seconds) {
  const int hundreds = std::clamp(status / 100, 2, 5);
  Series& series = series_.at(static_cast<std::size_t>(hundreds - 2));
  std::call_once(series.made, [&] {
    metrics::Labels labels = {{"method", std::string(http::method_name(route.method))}, {"route", route.pattern}};
    series.latency.emplace("earmark_http_request_duration_seconds", "From a request's head to its reply.",
                           std::vector{0.0001, 0.0005, 0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1.0, 5.0, 30.0}, labels);
    labels["status"] = fmt::format("{}xx", hundreds);
    series.requests.emplace("earmark_http_requests_total", "Requests that were answered.", labels);
  });
  series.requests->add();
  series.latency->observe(seconds);
}

}  // namespace earmark::api
