#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

/// Structured logs on standard error, one line an event. Safe from any thread. Never pass a secret.
namespace earmark::log {

using Field = std::pair<std::string_view, std::string>;

enum class Level { debug, info, warn, error };
enum class Format { json, text };

/// Until it is called, events from `info` up are written as text.
void configure(Level level, Format format);
/// Lets a hot path skip making its fields.
bool enabled(Level level);

void debug(std::string_view message, std::initializer_list<Field> fields = {});
void info(std::string_view message, std::initializer_list<Field> fields = {});
void warn(std::string_view message, std::initializer_list<Field> fields = {});
void error(std::string_view message, std::initializer_list<Field> fields = {});

}  // namespace earmark::log
