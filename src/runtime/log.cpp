#include "runtime/log.hpp"

#include <array>
#include <atomic>
#include <memory>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "model/json.hpp"
#include "model/text.hpp"
#include "runtime/environment.hpp"

namespace earmark::log {
namespace {

constexpr std::size_t kMaxFieldBytes = 2000;
constexpr std::array<std::string_view, 4> kLevelNames = {"debug", "info", "warn", "error"};

std::atomic<Level> lowest_level = Level::info;
std::atomic<Format> line_format = Format::text;

spdlog::logger& output() {
  // Never destroyed, so that a thread may log while the process exits.
  static spdlog::logger* const logger = [] {
    auto* made = new spdlog::logger("earmark", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made->set_pattern("%v");
    return made;
  }();
  return *logger;
}

std::string json_line(std::string_view level, std::string_view message, std::initializer_list<Field> fields) {
  std::string line = fmt::format(R"({{"time":"{}","level":"{}","message":)", iso_time(system_time_ms()), level);
  append_json_string(line, printable(message, kMaxFieldBytes));
  for (const auto& [name, value] : fields) {
    line += ',';
    append_json_string(line, name);
    line += ':';
    append_json_string(line, printable(value, kMaxFieldBytes));
  }
  return line + '}';
}

std::string text_line(std::string_view level, std::string_view message, std::initializer_list<Field> fields) {
  std::string line =
      fmt::format("{} {:5} {}", iso_time(system_time_ms()), ascii_upper(level), printable(message, kMaxFieldBytes));
  for (const auto& [name, value] : fields) {
    line += fmt::format(" {}=", name);
    const std::string shown = printable(value, kMaxFieldBytes);
    // Quoted, so that a value cannot pose as another field.
    if (shown.empty() || shown.find_first_of(" \"=\\") != std::string::npos) {
      append_json_string(line, shown);
    } else {
      line += shown;
    }
  }
  return line;
}

void write(Level level, std::string_view message, std::initializer_list<Field> fields) {
  if (!enabled(level)) return;
  const std::string_view name = kLevelNames.at(static_cast<std::size_t>(level));
  const std::string line =
      line_format == Format::json ? json_line(name, message, fields) : text_line(name, message, fields);
  output().log(spdlog::level::info, spdlog::string_view_t(line));
}

}  // namespace

void configure(Level level, Format format) {
  lowest_level = level;
  line_format = format;
}

bool enabled(Level level) {
  return level >= lowest_level.load(std::memory_order_relaxed);
}

void debug(std::string_view message, std::initializer_list<Field> fields) {
  write(Level::debug, message, fields);
}

void info(std::string_view message, std::initializer_list<Field> fields) {
  write(Level::info, message, fields);
}

void warn(std::string_view message, std::initializer_list<Field> fields) {
  write(Level::warn, message, fields);
}

void error(std::string_view message, std::initializer_list<Field> fields) {
  write(Level::error, message, fields);
}

}  // namespace earmark::log
