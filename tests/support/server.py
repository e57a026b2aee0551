"""Runs the real binary."""

import os
import re
import signal
import subprocess
from pathlib import Path

from support.api import Api
from support.ports import reserve_port
from support.postgres import fresh_database
from support.web import Client, wait_until

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("EARMARK_BINARY", ROOT / "build/dev/earmark")).resolve()
STORE = os.environ.get("EARMARK_TEST_STORE", "sqlite")
ROOT_ID, ROOT_SECRET = "root-id", "root-secret-for-tests"


def isolated_environment(home):
    """This process's environment, less whatever could lead a command to a server, files or proxy of the user's."""
    unwanted = re.compile(r"EARMARK_|XDG_|AWS_|PG|(?i:\w+_proxy$)")
    kept = {name: value for name, value in os.environ.items() if not unwanted.match(name)}
    return kept | {"HOME": str(home), "AWS_EC2_METADATA_DISABLED": "true"}


def run_earmark(*arguments, env, stdin="", status=0, cwd=None, timeout=120):
    """Returns the finished process, with text in stdout and stderr. Asserts its exit status unless that is None."""
    __tracebackhide__ = True
    env = {name: str(value) for name, value in env.items() if value is not None}
    command = [BINARY, *map(str, arguments)]
    done = subprocess.run(
        command, env=env, input=stdin, capture_output=True, encoding="utf-8", cwd=cwd, timeout=timeout
    )
    assert status in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def fresh_store(kind):
    """The --store of an empty store of that kind (None for the embedded one). A URL is taken as it is."""
    if kind == "postgres":
        url = fresh_database()
        run_earmark("migrate", "--store", url, env=isolated_environment(ROOT / "build"))
        return url
    return {"sqlite": None, "memory": "memory:"}.get(kind, kind)


class Server:
    """`earmark serve` on a free port of loopback, with a home of its own. A restart keeps the port.

    `store` is sqlite, memory, postgres or a URL, by default $EARMARK_TEST_STORE. `settings` is TOML. A variable
    that is None in `env` is unset. `wrapper` is a command to run it under; `tls` an ssl.SSLContext for clients.
    All may be changed between runs.
    """

    def __init__(self, folder, *, store=None, data=None, flags=(), settings=None, env=None, wrapper=(), tls=None):
        self.folder = Path(folder)
        self.home = self.folder / "home"
        self.home.mkdir(parents=True, exist_ok=True)
        self.home_environment = isolated_environment(self.home)
        self.data = Path(data or self.folder / "data")
        self.store = fresh_store(store or STORE)
        self.flags, self.settings, self.wrapper, self.tls = list(flags), settings, list(wrapper), tls
        self.env = {"EARMARK_BOOTSTRAP_CREDENTIALS": f"default,{ROOT_ID},{ROOT_SECRET}"} | (env or {})
        self.process = self.url = self._root = None
        self.port = 0

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    @property
    def store_flags(self):
        """What tells backup, check and the like where this server's store is."""
        return ["--data", str(self.data), *(["--store", self.store] if self.store else [])]

    @property
    def log(self):
        """Standard error, of every run."""
        return (self.folder / "stderr").read_text(errors="replace")

    @property
    def output(self):
        return (self.folder / "stdout").read_text()

    def _spawn(self):
        command = [*self.wrapper, BINARY, "serve", *self.store_flags, *self.flags]
        if "--listen" not in self.flags:
            command += ["--listen", f"127.0.0.1:{self.port or reserve_port()}"]
        if self.settings is not None:
            path = self.folder / "earmark.toml"
            path.write_bytes(self.settings.encode() if isinstance(self.settings, str) else self.settings)
            command += ["--config", path]
        env = {name: str(value) for name, value in (self.home_environment | self.env).items() if value is not None}
        with open(self.folder / "stdout", "w") as out, open(self.folder / "stderr", "a") as err:
            self.process = subprocess.Popen(
                list(map(str, command)), env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=err
            )
        listening = re.compile(r"listening on (https?://\S+:(\d+))\n")
        wait_until(lambda: self.process.poll() is not None or listening.search(self.output), "the server", 120)
        return listening.search(self.output)

    def start(self):
        found = self._spawn()
        if not found:
            process, self.process = self.process, None
            raise AssertionError(f"the server exited with {process.returncode}:\n{self.log}")
        self.url, self.port, self._root = found[1], int(found[2]), None
        return self

    def refusal(self):
        """Asserts that the server does not start, and returns its log."""
        if self._spawn():
            self.stop()
            raise AssertionError("the server started")
        process, self.process = self.process, None
        assert process.returncode in (1, 2), f"exit {process.returncode}:\n{self.log}"
        return self.log

    def stop(self):
        """Sends SIGTERM and asserts a clean exit, so that a crash or a sanitizer's report fails the test."""
        if not self.process:
            return
        self.process.send_signal(signal.SIGTERM)
        try:
            status = self.process.wait(90)
        finally:
            self.kill()
        assert status == 0, f"the server exited with {status}:\n{self.log[-6000:]}"

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def restart(self):
        self.stop()
        return self.start()

    def client(self, token=None, realm=None):
        return Client(self.url, token, realm, self.tls)

    def api(self, catalog="default", client_id=ROOT_ID, secret=ROOT_SECRET, realm=None):
        """A signed-in client, by default root's."""
        if (client_id, secret, realm) != (ROOT_ID, ROOT_SECRET, None):
            return Api(self, catalog, client_id, secret, realm)
        self._root = self._root or Api(self, "default", client_id, secret)
        return self._root.in_catalog(catalog)

    def cli(self, *arguments, env=None, **options):
        """Runs a command as the server's user, who has only what the server saved; see run_earmark."""
        return run_earmark(*arguments, env=self.home_environment | (env or {}), **options)

    def metrics(self):
        """A dict from each series, as `name{labels}`, to its value."""
        lines = self.client().get("/metrics").text.splitlines()
        return {line.rpartition(" ")[0]: float(line.rpartition(" ")[2]) for line in lines if line[:1] not in "#"}

    def routes(self):
        """Every route, as {"method", "pattern", "auth"}; auth is bearer, bearer-or-basic or open."""
        return self.api().get("/api/earmark/routes").ok()["routes"]
