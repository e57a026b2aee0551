#include "cli/sql/line_editor.hpp"

#include <algorithm>
#include <clocale>

#include <fcntl.h>
#include <histedit.h>
#include <unistd.h>

#include "cli/terminal.hpp"
#include "client/user_folder.hpp"
#include "formats/display.hpp"
#include "model/text.hpp"

namespace earmark::cli {
namespace {

constexpr int kHistoryEntries = 1000;
constexpr std::size_t kCandidatesShown = 100;

/// Made here so that only the user can read it. Absent if there is nowhere to keep it.
std::optional<std::filesystem::path> prepare_history_file() {
  const auto folder = client::user_folder("XDG_STATE_HOME", ".local/state");
  if (!folder) return std::nullopt;
  std::error_code failure;
  std::filesystem::create_directories(*folder, failure);
  const int file = ::open((*folder / "sql_history").c_str(), O_CREAT | O_WRONLY | O_CLOEXEC, 0600);
  if (file < 0) return std::nullopt;
  ::close(file);
  return *folder / "sql_history";
}

/// libedit drops what the locale cannot spell, and statements are UTF-8 whatever the locale.
editline* open_utf8_editor() {
  if (std::setlocale(LC_CTYPE, "C.UTF-8") == nullptr) std::setlocale(LC_CTYPE, "");
  return el_init("earmark", stdin, stdout, stderr);
}

bool starts_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0) != 0x80;
}

std::string common_start(const std::vector<std::string>& sorted) {
  const std::string& first = sorted.front();
  auto end = std::mismatch(first.begin(), first.end(), sorted.back().begin(), sorted.back().end()).first;
  while (end != first.begin() && end != first.end() && !starts_character(*end)) --end;
  return {first.begin(), end};
}

void print_candidates(const std::vector<std::string>& candidates, int screen_width) {
  const auto listed = std::span(candidates).first(std::min(candidates.size(), kCandidatesShown));
  std::size_t widest = 0;
  for (const std::string& each : listed) widest = std::max(widest, formats::display_width(each));
  const std::size_t across = std::max<std::size_t>(1, static_cast<std::size_t>(screen_width) / (widest + 2));
  TextTable table;
  for (std::size_t at = 0; at < listed.size(); ++at) {
    if (at % across == 0) table.rows.emplace_back();
    table.rows.back().push_back(listed[at]);
  }
  print("\n" + table.render());
  if (listed.size() < candidates.size()) print(fmt::format("and {} more\n", candidates.size() - listed.size()));
}

}  // namespace

LineEditor::LineEditor(Completer complete)
    : complete_(std::move(complete)),
      history_file_(prepare_history_file()),
      history_(history_init(), history_end),
      editor_(open_utf8_editor(), el_end) {
  if (!history_ || !editor_) fail(ErrorKind::internal, "The line editor could not start. Use -e or a file.");
  HistEvent event{};
  history(history_.get(), &event, H_SETSIZE, kHistoryEntries);
  history(history_.get(), &event, H_SETUNIQUE, 1);
  if (history_file_) history(history_.get(), &event, H_LOAD, history_file_->c_str());

  editline* editor = editor_.get();
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_HIST, history, history_.get());
  el_set(editor, EL_PROMPT, +[](editline* asking) { return of(asking).prompt_.data(); });
  el_set(
      editor, EL_ADDFN, "complete", "Complete a keyword or a name",
      +[](editline* asking, int) { return of(asking).complete(); });
  el_set(editor, EL_BIND, "^I", "complete", nullptr);
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(editor, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
  el_source(editor, nullptr);
}

LineEditor& LineEditor::of(editline* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return *static_cast<LineEditor*>(self);
}

std::optional<std::string> LineEditor::read_line(std::string prompt) {
  prompt_ = std::move(prompt);
  int size = 0;
  const char* line = el_gets(editor_.get(), &size);
  return line == nullptr || size <= 0 ? std::nullopt : std::optional<std::string>(line);
}

void LineEditor::remember(const std::string& entry) {
  HistEvent event{};
  // Another shell may have saved since this one started.
  if (history_file_) {
    history(history_.get(), &event, H_CLEAR);
    history(history_.get(), &event, H_LOAD, history_file_->c_str());
  }
  history(history_.get(), &event, H_ENTER, entry.c_str());
  if (history_file_) history(history_.get(), &event, H_SAVE, history_file_->c_str());
}

unsigned char LineEditor::complete() {
  editline* editor = editor_.get();
  const LineInfo* line = el_line(editor);
  const std::string_view typed(line->buffer, static_cast<std::size_t>(line->cursor - line->buffer));
  // A tab at the start of a line is indentation, as in a pasted script.
  if (trim(typed).empty()) return el_insertstr(editor, "  ") == 0 ? CC_REFRESH : CC_ERROR;
  const auto [stem, candidates] = complete_(typed);
  if (candidates.empty()) return CC_REFRESH_BEEP;
  std::string text = common_start(candidates);
  if (candidates.size() > 1 && text.size() <= stem.size()) {
    int width = 80;
    el_get(editor, EL_GETTC, "co", &width, nullptr);
    print_candidates(candidates, width);
    return CC_REDISPLAY;
  }
  if (candidates.size() == 1 && !text.ends_with('.') && !text.ends_with('\'')) text += ' ';
  el_deletestr(editor, static_cast<int>(std::count_if(stem.begin(), stem.end(), starts_character)));
  return el_insertstr(editor, text.c_str()) == 0 ? CC_REFRESH : CC_ERROR;
}

}  // namespace earmark::cli
