"""Help, wrong usage, completions and the man page."""

import re
import subprocess

import pytest


def commands(earmark, *path):
    text = earmark(*path, "--help").stdout
    yield path, text
    listed = text.partition("\nCommands:\n")[2].partition("\n\n")[0]
    for name in re.findall(r"^  (\S+)", listed, re.MULTILINE):
        yield from commands(earmark, *path, name)


def test_version(earmark):
    assert re.fullmatch(r"earmark \d+\.\d+\.\d+\n", earmark("--version").stdout)


def test_every_command_has_help_and_a_place_in_the_man_page(earmark):
    page = earmark("manual").stdout.replace("\\-", "-")
    leaves = [(path, text) for path, text in commands(earmark) if "\nCommands:\n" not in text]
    assert len(leaves) > 10
    for path, text in leaves:
        assert f"Usage: earmark {' '.join(path)}" in text
        assert f'earmark {" ".join(path)}"' in page


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ((), "Usage: earmark"),
        (("tag",), "Usage: earmark tag"),
        (("serv",), "Unknown command 'serv'. Did you mean 'serve'?"),
        (("serve", "--lisen=hunter2"), "Unknown option '--lisen'. Did you mean '--listen'?"),
        (("manual", "extra"), "Unexpected argument 'extra'"),
        (("serve", "--listen"), "--listen"),
        (("completion",), "SHELL is required"),
        (("completion", "csh"), "bash, zsh, fish"),
    ],
)
def test_wrong_usage_exits_2(earmark, words, complaint):
    done = earmark(*words, status=2)
    assert complaint in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("ser", ["serve"]), ("serve --log-l", ["--log-level"]), ("sql --format j", ["json"]), ("mirror sy", ["sync"])],
)
def test_bash_completion(earmark, typed, offered):
    script = earmark("completion", "bash").stdout
    script += f'COMP_WORDS=(earmark {typed}); COMP_CWORD={len(typed.split())}; _earmark; echo "${{COMPREPLY[@]}}"'
    assert subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout.split() == offered
