"""Names, limits, TLS, slow clients, logs and stopping."""

import json
import socket
import ssl
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from esfis.core.util import files
from tests.gateway.serving import Served

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_model")]

IMPATIENT = "from esfis.app.gateway import auth\nauth.PATIENCE_S = 1"


def begun(gateway, key, body, sent):
    """A connection that has sent a request's head, and only `sent` bytes of its body."""
    connection = socket.create_connection(gateway.address, timeout=60)
    head = f"POST /v1/memories HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n"
    connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body[:sent])
    return connection


def test_only_its_own_names_and_those_of_the_setting_are_answered(api, configure):
    def statuses(**headers):
        return {api.get(path, headers=headers).status_code for path in ("/healthz", "/v1/memories")}

    assert statuses(Host="localhost:9000") == statuses(Origin="http://127.0.0.1:3000") == {200}
    assert statuses(Host="[::1]:9000") == {200}
    for name in ("host.docker.internal", "localhost.example.test", "["):
        assert statuses(Host=name) == statuses(Origin=f"https://{name}") == {403}
    assert statuses(Origin="null") == {403}
    assert api.post("/mcp", headers={"Origin": "https://example.test"}).status_code == 403
    configure(gateway_hosts=["Host.docker.internal"])
    assert statuses(Host="host.docker.internal:7347") == {200}


def test_rates_are_limited_for_each_key_and_failures_lock_no_key_out(
    gateway, api, owner, configure
):
    configure(gateway_requests_per_minute=3)
    replies = [api.get("/v1/memories") for _ in range(4)]
    assert [reply.status_code for reply in replies] == [200, 200, 200, 429]
    assert 0 < int(replies[-1].headers["retry-after"]) <= 20
    stranger = gateway.client("wrong")
    refusals = [stranger.get("/v1/memories") for _ in range(60)]
    assert (refusals[0].status_code, 429 in [one.status_code for one in refusals]) == (401, True)
    assert refusals[0].headers["www-authenticate"].startswith("Bearer")
    assert gateway.client(owner.add_key("other")).get("/v1/memories").status_code == 200


def test_beyond_loopback_it_needs_tls_or_to_be_told(esfis, key):
    assert "--insecure" in esfis("--serve", "0.0.0.0:0", code=1)
    assert "go together" in esfis("--serve", "--cert", "a.pem", code=2)
    assert "not a port" in esfis("--serve", "70000", code=2)


def test_a_port_in_use_and_a_bad_certificate_are_explained(gateway):
    for arguments, said in (
        ([str(gateway.address[1])], "Cannot listen"),
        (["0", "--cert", "none.pem", "--cert-key", "none.pem"], "Cannot use --cert"),
    ):
        command = [sys.executable, "-m", "esfis", "--serve", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
        assert (done.returncode, done.stdout, said in done.stderr) == (1, "", True)


def test_it_serves_tls(key, certificate):
    with Served("0", "--cert", certificate, "--cert-key", certificate) as gateway:
        api = gateway.client(key, verify=ssl.create_default_context(cafile=certificate))
        assert gateway.url.startswith("https://")
        assert api.save("Plays the oboe").status_code == 201


def test_stalled_clients_hold_up_no_other(gateway, api, key):
    stalled = [begun(gateway, key, b'{"text": "Never"}', 3) for _ in range(50)]
    stalled += [socket.create_connection(gateway.address) for _ in range(50)]
    assert api.save("Plays the oboe").status_code == 201
    for connection in stalled:
        connection.setblocking(False)
        with pytest.raises(BlockingIOError), connection:
            connection.recv(1)  # it is still being waited for


def test_stalled_clients_are_dropped_in_the_end(key):
    with Served(before=IMPATIENT) as gateway, socket.create_connection(gateway.address, 60) as mute:
        mute.sendall(b"POST /v1/mem")
        with begun(gateway, key, b'{"text": "Never"}', 3) as slow:
            assert b" 408 " in slow.recv(1000)
        assert mute.recv(1) == b""


def test_a_key_that_is_revoked_while_its_body_arrives_writes_nothing(gateway, api, key, owner):
    with begun(gateway, key, body := b'{"text": "Too late"}', 3) as connection:
        api.get("/healthz")
        owner.revoke_key("agent")
        connection.sendall(body[3:])
        assert b" 401 " in connection.recv(1000)
    assert owner.memories().total == 0


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGTERM")
def test_sigterm_finishes_what_was_begun(gateway, api, key, owner):
    with begun(gateway, key, body := b'{"text": "Just in time"}', 3) as connection:
        api.get("/v1/memories")
        gateway.process.terminate()
        time.sleep(0.5)
        connection.sendall(body[3:])
        assert b" 201 " in connection.recv(1000)
    assert (gateway.process.wait(60), owner.memories().total) == (0, 1)


def test_many_clients_at_once_lose_no_write(gateway, key, owner):
    def work(client):
        api = gateway.client(key)
        saves = [api.save(f"Fact {client}x{number}", f"{client} {number}") for number in range(5)]
        return [
            reply.status_code for reply in (*saves, api.post("/v1/recall", json={"query": "a"}))
        ]

    with ThreadPoolExecutor(32) as clients:
        assert list(clients.map(work, range(32))) == [[201] * 5 + [200]] * 32
    assert owner.memories().total == 160


def test_neither_a_key_nor_a_text_reaches_the_log_even_after_a_bug(key):
    faulty = """
from esfis.core.memories import forget
def fail(context, caller, ids, reason): raise RuntimeError(reason, caller.secret)
forget.forget = fail
"""
    with Served(before=faulty) as gateway:
        api = gateway.client(key)
        api.save("The code is xylocarp", project="xylocarp")
        api.get("/v1/memories", params={"xylocarp": key})
        assert api.post("/v1/memories/1/forget", json={"reason": "xylocarp"}).status_code == 500
        call = {"name": "forget", "arguments": {"id": 1, "reason": "xylocarp"}}
        assert "xylocarp" not in json.dumps(gateway.client(key).rpc("tools/call", call).json())
        log = gateway.log()
    assert log.count("RuntimeError") == 2
    assert ("xylocarp" in log, key in log) == (False, False)


def test_a_store_that_cannot_be_used_gives_503(key, home):
    impatient = "from esfis.core.storage import transactions\ntransactions.BUSY_TIMEOUT_S = 0.1"
    with Served(before=impatient) as gateway, files.lock(home / ".esfis/store.lock"):
        api = gateway.client(key)
        call = {"name": "remember", "arguments": {"text": "Plays the oboe"}}
        for reply in (api.save("Plays the oboe"), api.rpc("tools/call", call)):
            assert (reply.status_code, reply.headers["retry-after"]) == (503, "1")


def test_the_stdio_server_loads_none_of_it():
    program = "import sys, esfis.app.mcp.server, esfis.app.cli.gateway; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"uvicorn", "starlette", "httpx2"}.isdisjoint(loaded)


def test_it_never_uses_the_loop_that_windows_would_give_it(key):
    """That one closes the listening socket if a client leaves while it is being accepted."""
    as_on_windows = """
import asyncio
from esfis.app.gateway import server
class Policy(asyncio.DefaultEventLoopPolicy):
    def new_event_loop(self):
        raise SystemExit("the default loop was asked for")
asyncio.set_event_loop_policy(Policy())
server.MOST_CONNECTIONS = 3
"""
    with Served(before=as_on_windows) as gateway:
        crowd = [socket.create_connection(gateway.address, timeout=10) for _ in range(4)]
        assert crowd[-1].recv(1) == b""
        for connection in crowd[:-1]:
            connection.shutdown(socket.SHUT_WR)
            connection.recv(1)
        for connection in crowd:
            connection.close()
        assert gateway.client(key).get("/healthz").status_code == 200
