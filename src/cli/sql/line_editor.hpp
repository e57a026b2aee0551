#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "cli/sql/completion.hpp"

struct editline;
struct history;

namespace earmark::cli {

/// Reads lines from the terminal through libedit, with a history that lasts and completion on Tab.
class LineEditor {
 public:
  /// Given the line up to the cursor.
  using Completer = std::function<Completion(std::string_view)>;

  explicit LineEditor(Completer complete);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  /// With its line end. Absent at the end of input, and after Ctrl-C.
  std::optional<std::string> read_line(std::string prompt);
  void remember(const std::string& entry);

 private:
  static LineEditor& of(editline* editor);
  unsigned char complete();

  Completer complete_;
  std::string prompt_;
  std::optional<std::filesystem::path> history_file_;
  std::unique_ptr<struct history, void (*)(struct history*)> history_;
  std::unique_ptr<editline, void (*)(editline*)> editor_;
};

}  // namespace earmark::cli
