#pragma once

#include <deque>

#include "api/call.hpp"
#include "api/lane_sizes.hpp"
#include "runtime/pool.hpp"

namespace earmark::api {

/// A pool for each Lane. Safe from any thread.
class Lanes {
 public:
  explicit Lanes(const LaneSizes& sizes);

  /// Throws `unavailable` if the lane is full.
  void submit(Lane lane, std::function<void()> job);
  /// Refuses new jobs, and waits for those that were accepted.
  void finish();

 private:
  std::deque<Pool> pools_;
};

}  // namespace earmark::api
