#include "api/lanes.hpp"

#include <array>

#include "model/error.hpp"

namespace earmark::api {
namespace {

/// In the order of Lane.
constexpr std::array<std::pair<std::string_view, std::size_t LaneSizes::*>, 5> kLaneTable = {{
    {"read", &LaneSizes::read},
    {"write", &LaneSizes::write},
    {"query", &LaneSizes::query},
    {"batch", &LaneSizes::batch},
    {"sign-in", &LaneSizes::sign_in},
}};

}  // namespace

Lanes::Lanes(const LaneSizes& sizes) {
  for (const auto& [name, threads] : kLaneTable) {
    pools_.emplace_back(std::string(name), sizes.*threads, sizes.*threads * sizes.queue_per_thread);
  }
}

void Lanes::submit(Lane lane, std::function<void()> job) {
  const auto index = static_cast<std::size_t>(lane);
  if (pools_[index].submit(std::move(job))) return;
  fail(ErrorKind::unavailable,
       "The server is busy: its {0} queue is full ({0}-threads). Nothing was done; try again shortly.",
       kLaneTable.at(index).first);
}

void Lanes::finish() {
  for (Pool& pool : pools_) pool.finish();
}

}  // namespace earmark::api
