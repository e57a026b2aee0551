#include "runtime/metrics.hpp"

#include <list>
#include <mutex>

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace earmark::metrics {
namespace {

struct State {
  prometheus::Registry registry;
  std::mutex refreshers_mutex;
  std::list<std::function<void()>> refreshers;
};

State& state() {
  // Never destroyed, so that a metric kept in a static outlives nothing that it needs.
  static auto* const made = new State;
  return *made;
}

}  // namespace

Counter::Counter(const std::string& name, const std::string& help, const Labels& labels)
    : metric_(&prometheus::BuildCounter().Name(name).Help(help).Register(state().registry).Add(labels)) {}

void Counter::add(double amount) const {
  metric_->Increment(amount);
}

Gauge::Gauge(const std::string& name, const std::string& help, const Labels& labels)
    : metric_(&prometheus::BuildGauge().Name(name).Help(help).Register(state().registry).Add(labels)) {}

void Gauge::set(double value) const {
  metric_->Set(value);
}

void Gauge::add(double amount) const {
  if (amount < 0) {
    metric_->Decrement(-amount);
  } else {
    metric_->Increment(amount);
  }
}

Histogram::Histogram(const std::string& name, const std::string& help, const std::vector<double>& bounds,
                     const Labels& labels)
    : metric_(&prometheus::BuildHistogram().Name(name).Help(help).Register(state().registry).Add(labels, bounds)) {}

void Histogram::observe(double value) const {
  metric_->Observe(value);
}

std::shared_ptr<void> before_render(std::function<void()> refresh) {
  const std::lock_guard lock(state().refreshers_mutex);
  const auto place = state().refreshers.insert(state().refreshers.end(), std::move(refresh));
  return {&*place, [place](void*) {
            const std::lock_guard removing(state().refreshers_mutex);
            state().refreshers.erase(place);
          }};
}

std::string render() {
  {
    const std::lock_guard lock(state().refreshers_mutex);
    for (const auto& refresh : state().refreshers) refresh();
  }
  return prometheus::TextSerializer().Serialize(state().registry.Collect());
}

}  // namespace earmark::metrics
