#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

/// The process's Prometheus metrics. Look a metric up once and keep it; using it is cheap and safe from any
/// thread. Labels never hold the names or values of users' objects.
namespace earmark::metrics {

using Labels = std::map<std::string, std::string>;

class Counter {
 public:
  Counter(const std::string& name, const std::string& help, const Labels& labels = {});
  void add(double amount = 1) const;

 private:
  void* metric_;
};

class Gauge {
 public:
  Gauge(const std::string& name, const std::string& help, const Labels& labels = {});
  void set(double value) const;
  void add(double amount) const;

 private:
  void* metric_;
};

class Histogram {
 public:
  Histogram(const std::string& name, const std::string& help, const std::vector<double>& bounds,
            const Labels& labels = {});
  void observe(double value) const;

 private:
  void* metric_;
};

/// Everything, in Prometheus's text format.
std::string render();

}  // namespace earmark::metrics
