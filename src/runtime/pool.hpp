#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "runtime/metrics.hpp"

namespace earmark {

/// Threads for work that blocks, started as they are needed, behind a bounded queue. Safe from any thread.
class Pool {
 public:
  /// `name` labels its metrics. At most `threads` jobs run and `queue` more wait.
  Pool(const std::string& name, std::size_t threads, std::size_t queue);
  /// As finish().
  ~Pool();
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  /// False, and the job never runs, if the pool is full or finished. What a job throws is logged.
  [[nodiscard]] bool submit(std::function<void()> job);
  /// Refuses new jobs, and waits for those that were accepted. Not from one of them.
  void finish();

 private:
  void work();

  const std::size_t max_threads_;
  const std::size_t max_jobs_;
  const metrics::Gauge busy_gauge_;
  const metrics::Gauge waiting_gauge_;
  const metrics::Counter refused_counter_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> waiting_;
  std::vector<std::thread> threads_;
  std::size_t running_ = 0;
  bool finished_ = false;
};

}  // namespace earmark
