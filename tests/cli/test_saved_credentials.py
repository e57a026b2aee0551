"""What a server's first start leaves for the same user's commands."""

import json
import stat

RANDOM_ROOT = {"EARMARK_BOOTSTRAP_CREDENTIALS": None}


def credentials_file(server):
    return server.home / ".config/earmark/credentials.json"


def saved_urls(server):
    return [login["url"] for login in json.loads(credentials_file(server).read_text())["logins"]]


def test_commands_just_work_and_follow_the_server_to_a_new_port(start_server, durable_store):
    server = start_server(store=durable_store, env=RANDOM_ROOT)
    assert stat.S_IMODE(credentials_file(server).stat().st_mode) == 0o600
    assert saved_urls(server) == [server.url]
    server.cli("tag", "create", "owner", "--any-value")
    server.stop()
    assert "earmark serve" in server.cli("tag", "list", status=1).stderr
    server.port = 0
    server.start()
    assert saved_urls(server) == [server.url]
    assert "owner" in server.cli("tag", "list").stdout
    assert "owner" in server.cli("tag", "list", "--url", server.url + "/").stdout


def test_a_saved_secret_goes_to_no_other_url(start_server, stub):
    server = start_server(env=RANDOM_ROOT)
    url, requests = stub.url, stub.bodies
    client_id = json.loads(credentials_file(server).read_text())["logins"][0]["client-id"]
    for options in [[], ["--client-id", client_id]]:
        assert "no credentials for " + url in server.cli("tag", "list", "--url", url, *options, status=1).stderr
    assert requests == []

    refused = server.cli("tag", "list", "--url", url, "--client-id", "me", "--client-secret", "given", status=1)
    assert "Earmark server" in refused.stderr
    assert "client_secret=given" in requests[0]


def test_a_token_stands_in_for_a_secret_and_a_wrong_secret_is_not_echoed(api):
    api.cli("tag", "list", env={"EARMARK_TOKEN": api.token, "EARMARK_CLIENT_SECRET": None})
    refused = api.principal().cli("tag", "list", env={"EARMARK_CLIENT_SECRET": "not-the-secret"}, status=1)
    assert "Cannot sign in" in refused.stderr
    assert "not-the-secret" not in refused.stderr
