import ssl
import subprocess

import pytest
from support.tls import make_certificate
from support.wire import Wire, head


@pytest.fixture
def secure(start_server, tmp_path):
    certificate, key = make_certificate(tmp_path, "ours")
    flags = ["--tls-certificate", certificate, "--tls-key", key, "--header-timeout", "3s"]
    return start_server(flags=flags, tls=ssl.create_default_context(cafile=certificate))


def test_the_api_works_over_tls(secure):
    assert secure.url.startswith("https://")
    api = secure.api()
    values = [f"{index}" + "x" * 1000 for index in range(1000)]
    assert api.create_tag("wide", values)["allowed-values"] == values
    api.post(api.polaris("/tags"), body=b" " * (17 << 20)).refused(413)
    api.get("/readyz").ok()


def test_clients_that_do_not_shake_hands_are_dropped(secure):
    with Wire(secure) as silent, Wire(secure, head("GET", "/healthz")) as plain:
        secure.client().get("/healthz").ok()
        assert silent.ends()
        assert plain.ends()


def test_bad_files_are_named(make_server, tmp_path):
    certificate, key = make_certificate(tmp_path, "ours")
    _, other_key = make_certificate(tmp_path, "other")
    for pair, complaint in [
        ((certificate, other_key), f"tls-key {other_key} is not"),
        ((key, key), "holds no usable PEM certificate"),
        ((certificate, tmp_path / "absent"), "No such file"),
    ]:
        assert complaint in make_server(flags=["--tls-certificate", pair[0], "--tls-key", pair[1]]).refusal()


def test_plain_http_beyond_loopback_is_warned_of(server, start_server):
    assert "plain HTTP" not in server.log
    # In a network namespace of its own, "every address" reaches nothing.
    private = ["unshare", "--map-root-user", "--net"]
    if subprocess.run([*private, "true"], capture_output=True).returncode:
        pytest.skip("cannot make a network namespace")
    exposed = start_server(store="memory", wrapper=private, flags=["--listen", "0.0.0.0:0"])
    assert "plain HTTP beyond loopback" in exposed.log
