#include "runtime/pool.hpp"

#include <exception>
#include <system_error>

#include "runtime/log.hpp"

namespace earmark {

Pool::Pool(const std::string& name, std::size_t threads, std::size_t queue)
    : max_threads_(threads),
      max_jobs_(threads + queue),
      busy_gauge_("earmark_pool_busy_threads", "Threads that are running a job.", {{"pool", name}}),
      waiting_gauge_("earmark_pool_waiting_jobs", "Jobs that wait for a thread.", {{"pool", name}}),
      refused_counter_("earmark_pool_refused_total", "Jobs refused because the pool was full.", {{"pool", name}}) {
  metrics::Gauge("earmark_pool_max_threads", "The most threads that the pool starts.", {{"pool", name}})
      .set(static_cast<double>(threads));
}

Pool::~Pool() {
  finish();
}

bool Pool::submit(std::function<void()> job) {
  {
    const std::lock_guard lock(mutex_);
    const std::size_t jobs = running_ + waiting_.size();
    if (finished_ || jobs >= max_jobs_) {
      refused_counter_.add();
      return false;
    }
    if (jobs >= threads_.size() && threads_.size() < max_threads_) {
      try {
        threads_.emplace_back([this] { work(); });
      } catch (const std::system_error&) {
        // The system has no more threads; those that there are will get to the job.
        if (threads_.empty()) return false;
      }
    }
    waiting_.push_back(std::move(job));
    waiting_gauge_.add(1);
  }
  changed_.notify_one();
  return true;
}

void Pool::finish() {
  std::vector<std::thread> threads;
  {
    const std::lock_guard lock(mutex_);
    finished_ = true;
    threads.swap(threads_);
  }
  changed_.notify_all();
  for (std::thread& thread : threads) thread.join();
}

void Pool::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return finished_ || !waiting_.empty(); });
    if (waiting_.empty()) return;
    std::function<void()> job = std::move(waiting_.front());
    waiting_.pop_front();
    ++running_;
    lock.unlock();
    waiting_gauge_.add(-1);
    busy_gauge_.add(1);
    try {
      job();
    } catch (const std::exception& error) {
      log::error("A background job failed", {{"error", error.what()}});
    }
    job = nullptr;
    busy_gauge_.add(-1);
    lock.lock();
    --running_;
  }
}

}  // namespace earmark
