"""Each way of getting Earmark gives one that does its main job away from the checkout."""

import contextlib
import re
import signal
import subprocess

import pytest
from support.server import BINARY, ROOT, isolated_environment
from support.web import Client, wait_until


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextlib.contextmanager
def serving(command, env, home):
    """Yields the URL of a server that the command starts with nothing set but a home."""
    output = home / "output"
    with output.open("w") as out:
        process = subprocess.Popen([*command, "--listen", "127.0.0.1:0"], env=env, cwd=home, stdout=out, stderr=out)
    try:
        wait_until(lambda: "listening on" in output.read_text() or process.poll() is not None, seconds=180)
        assert process.poll() is None, output.read_text()
        yield re.search(r"listening on (\S+)", output.read_text())[1]
    finally:
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0


def check_installation(prefix, home):
    earmark, env = prefix / "bin/earmark", isolated_environment(home)
    for name in ("man/man1/earmark.1", "bash-completion/completions/earmark", "earmark/earmark.toml"):
        assert "earmark" in (prefix / "share" / name).read_text()
    assert "ExecStart=" in (prefix / "lib/systemd/system/earmark.service").read_text()
    with serving([earmark, "serve"], env, home) as url:
        job = """CREATE TABLE buyers (mail VARCHAR); CREATE TAG pii;
                 ALTER TABLE buyers ALTER COLUMN mail SET TAG pii = 'email';
                 SELECT column_name, tag_value FROM system.tag_references"""
        assert "mail,email" in run(earmark, "sql", "--format", "csv", "-e", job, env=env, cwd=home)
        assert "<title>" in Client(url).get("/").text
        assert len(Client(url).get("/console.js").body) > 10_000
    assert (home / ".local/share/earmark/earmark.db").exists()


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run("cpack", "--config", BINARY.parent / "CPackConfig.cmake", "-B", folder)
    return folder


def test_cmake_install(tmp_path):
    run("cmake", "--install", BINARY.parent, "--prefix", tmp_path / "prefix")
    check_installation(tmp_path / "prefix", tmp_path)


def test_tarball(packages, tmp_path):
    (tarball,) = packages.glob("*.tar.gz")
    run("tar", "xzf", tarball, "--strip-components=1", "-C", tmp_path)
    check_installation(tmp_path, tmp_path)


def test_debian_package(packages, tmp_path):
    (package,) = packages.glob("*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert all(name in depends for name in ("libsqlite3-0", "libpq5", "libssl3", "libboost-json1.81"))
    assert "-dev" not in depends
    run("dpkg-deb", "--extract", package, tmp_path)
    check_installation(tmp_path / "usr", tmp_path)


@pytest.mark.parametrize("credentials", [{}, {"EARMARK_BOOTSTRAP_CREDENTIALS": "default,me,a-chosen-secret"}])
def test_the_demo_loads_again_without_change(tmp_path, credentials):
    env = isolated_environment(tmp_path) | {"EARMARK_BINARY": str(BINARY)} | credentials
    histories = []
    for _ in range(2):
        with serving([ROOT / "scripts/run", "--demo"], env, tmp_path) as url:
            mine = env | {"EARMARK_URL": url}
            if credentials:
                mine |= {"EARMARK_CLIENT_ID": "me", "EARMARK_CLIENT_SECRET": "a-chosen-secret"}
            assert "sales,customers,email,pii,email" in run(BINARY, "export", env=mine)
            histories.append(run(BINARY, "sql", "-e", "SELECT count(*) FROM system.tag_history", env=mine))
            wait_until(lambda: "Ctrl-C" in (tmp_path / "output").read_text())
            shown = (tmp_path / "output").read_text()
            assert "could not be loaded" not in shown
            for suggestion in re.findall(r"^  earmark (.*)", shown, re.MULTILINE):
                run("bash", "-c", f"{BINARY} {suggestion}", env=mine)
    assert histories[0] == histories[1]
