#include "cli/manuals.hpp"

#include <iostream>

#include <fmt/core.h>

#include "cli/command_line.hpp"
#include "model/text.hpp"
#include "runtime/environment.hpp"

namespace earmark::cli {
namespace {

/// Visits each command, parents first, with the words that lead to it: "earmark tag set".
void each_command(const Command& command, const std::string& path,
                  const std::function<void(const Command&, const std::string&)>& visit) {
  visit(command, path);
  for (const Command& each : command.subcommands) each_command(each, path + " " + each.name, visit);
}

/// What may follow a command: its subcommands, its options and the choices for its arguments.
std::string words_after(const Command& command) {
  std::string words = "--help";
  for (const Command& each : command.subcommands) words += " " + each.name;
  for (const Option& option : command.options) {
    words += " " + (is_positional(option) ? join(option.choices, " ") : names_of(option).back());
  }
  return words;
}

/// Shell statements that set `offered` from `typed` (the command so far) and `last` (the word before the cursor).
std::string completion_cases(const Command& program) {
  std::string cases = "  case \"$typed:$last\" in\n";
  each_command(program, program.name, [&](const Command& command, const std::string& path) {
    for (const Option& option : command.options) {
      if (is_positional(option) || option.value_name.empty()) continue;
      for (const std::string& name : names_of(option)) {
        cases += fmt::format("    '{}:{}') offered='{}' ;;\n", path, name, join(option.choices, " "));
      }
    }
    cases += fmt::format("    '{}:'*) offered='{}' ;;\n", path, words_after(command));
  });
  return cases + "  esac\n";
}

std::string quoted_paths(const Command& program, std::string_view separator) {
  std::vector<std::string> paths;
  each_command(program, program.name,
               [&](const Command&, const std::string& path) { paths.push_back("'" + path + "'"); });
  return join(paths, separator);
}

/// A shell statement that adds `word` to `typed` if that names a command.
std::string completion_descent(const Command& program) {
  return fmt::format("case \"$typed $word\" in {}) typed=\"$typed $word\" ;; esac", quoted_paths(program, "|"));
}

std::string bash_completion(const Command& program) {
  return fmt::format(R"sh(_earmark() {{
  local typed=earmark last=${{COMP_WORDS[COMP_CWORD-1]}} current=${{COMP_WORDS[COMP_CWORD]}} word offered
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do {}; done
{}  mapfile -t COMPREPLY < <(compgen -W "$offered" -- "$current" | if [[ $current == -* ]]; then cat; else grep -v '^-'; fi)
}}
complete -o default -F _earmark earmark
)sh",
                     completion_descent(program), completion_cases(program));
}

std::string zsh_completion(const Command& program) {
  return fmt::format(R"sh(#compdef earmark
_earmark() {{
  local typed=earmark last=${{words[CURRENT-1]}} word offered
  for word in "${{(@)words[2,CURRENT-1]}}"; do {}; done
{}  local -a choices=(${{=offered}})
  [[ $PREFIX == -* ]] || choices=(${{choices:#-*}})
  compadd -a choices || _files
}}
if [[ $funcstack[1] == _earmark ]]; then _earmark "$@"; else compdef _earmark earmark; fi
)sh",
                     completion_descent(program), completion_cases(program));
}

std::string fish_quoted(std::string_view text) {
  std::string quoted = "'";
  for (const char each : text) quoted.append(each == '\'' || each == '\\' ? "\\" : "").append(1, each);
  return quoted + "'";
}

/// The arguments of fish's `complete` that offer the option; empty for an argument without choices.
std::string fish_offer(const Option& option) {
  std::string offer;
  if (!is_positional(option)) {
    for (const std::string& name : names_of(option)) {
      offer += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
    }
    if (!option.value_name.empty()) offer += " -r";
  }
  if (!option.choices.empty()) offer += " -f -a " + fish_quoted(join(option.choices, " "));
  return offer;
}

std::string fish_completion(const Command& program) {
  std::string script = fmt::format(R"sh(function __earmark_at
  set -l typed earmark
  for word in (commandline -opc)
    if contains -- "$typed $word" {}
      set typed "$typed $word"
    end
  end
  test "$typed" = "$argv"
end
complete -c earmark -s h -l help -d 'Print help'
)sh",
                                   quoted_paths(program, " "));
  each_command(program, program.name, [&](const Command& command, const std::string& path) {
    const auto add = [&](const std::string& offer, const std::string& help) {
      if (offer.empty()) return;
      script += fmt::format("complete -c earmark -n '__earmark_at {}'{} -d {}\n", path, offer, fish_quoted(help));
    };
    for (const Command& each : command.subcommands) add(" -f -a " + each.name, each.summary);
    for (const Option& option : command.options) add(fish_offer(option), option.help);
  });
  return script;
}

std::string as_roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char each : text) {
    escaped += each == '\\'   ? "\\e"
               : each == '-'  ? "\\-"
               : each == '\'' ? "\\(aq"
               : each == '\n' ? "\n\\&"
                              : std::string(1, each);
  }
  return escaped;
}

std::string man_page(const Command& program) {
  std::string page = fmt::format(
      ".TH EARMARK 1 \"\" \"earmark {}\"\n.SH NAME\nearmark \\- {}\n.SH SYNOPSIS\n"
      ".B earmark\n.I COMMAND\n[\\fIOPTION\\fR...]\n.SH COMMANDS\n",
      version(), program.summary);
  each_command(program, program.name, [&](const Command& command, const std::string& path) {
    if (!command.run) return;
    page += fmt::format(".SS \"{}\"\n{}\n", as_roff(path), as_roff(command.summary));
    for (const Option& option : command.options) {
      const std::string value = !option.choices.empty() ? join(option.choices, "|")
                                : is_positional(option) ? ""
                                                        : option.value_name;
      page += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}{}\n", as_roff(join(names_of(option), ", ")), as_roff(value),
                          as_roff(option.help), option.variable.empty() ? "" : " [$" + option.variable + "]");
    }
    if (!command.examples.empty()) page += fmt::format(".PP\n.EX\n{}\n.EE\n", as_roff(join(command.examples, "\n")));
  });
  return page +
         ".SH ENVIRONMENT\nEach option of \\fBearmark serve\\fR is also a variable, such as EARMARK_LOG_LEVEL, and a "
         "key of the settings file.\n.SH EXIT STATUS\n0 on success, 1 on failure, 2 on wrong usage, and 3 when "
         "\\fBplan \\-\\-check\\fR finds a difference.\n";
}

}  // namespace

void add_manual_commands(Command& program) {
  program.subcommands.push_back(
      {.name = "completion",
       .summary = "Print a shell's completion script",
       .options = {{.names = "SHELL", .help = "The shell", .required = true, .choices = {"bash", "zsh", "fish"}}},
       .examples = {"source <(earmark completion bash)"},
       .run = [&program](const Arguments& arguments) {
         const auto shell = arguments.get("SHELL");
         std::cout << (shell == "bash" ? bash_completion : shell == "zsh" ? zsh_completion : fish_completion)(program);
         return 0;
       }});
  program.subcommands.push_back({.name = "manual",
                                 .summary = "Print the man page",
                                 .examples = {"earmark manual | man -l -"},
                                 .run = [&program](const Arguments&) {
                                   std::cout << man_page(program);
                                   return 0;
                                 }});
}

}  // namespace earmark::cli
