"""What the official client never sends, written straight to the server's stdin."""

import json
import os
import subprocess
import sys

import pytest

META = "io.modelcontextprotocol/"
STATELESS = {META + "protocolVersion": "2026-07-28", META + "clientCapabilities": {}}


def request(number, method, **params):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def call(number, tool, **arguments):
    return request(number, "tools/call", name=tool, arguments=arguments)


def exchange(*messages, before="", env=None):
    """Pipes in everything, closes stdin, and gives the replies."""
    lines = (m if isinstance(m, bytes) else json.dumps(m).encode() for m in messages)
    program = f"{before}\nfrom esfis.app.main import main\nmain(['--mcp'])"
    finished = subprocess.run(
        [sys.executable, "-c", program],
        input=b"\n".join(lines),
        stdout=subprocess.PIPE,
        env=os.environ | (env or {}),
        timeout=120,
        check=True,
    )
    return [json.loads(line) for line in finished.stdout.decode().splitlines()]


def text(reply):
    return reply["result"]["content"][0]["text"]


@pytest.mark.parametrize("version", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "x"])
def test_initialize_follows_a_discovery_and_agrees_on_a_version(version):
    discovered, initialized = exchange(
        request(1, "server/discover", _meta=STATELESS),
        request(2, "initialize", protocolVersion=version),
    )
    assert discovered["result"]["supportedVersions"] == ["2026-07-28"]
    assert (discovered["result"]["resultType"], discovered["result"]["ttlMs"]) == ("complete", 0)
    assert initialized["result"]["protocolVersion"] == version.replace("x", "2025-11-25")


def test_each_bad_line_gets_its_error_and_the_server_goes_on():
    expected = [
        (b"{not json", -32700),
        (b'"\xff"', -32700),
        (b"[" * 100_000, -32700),
        (b'"' + b"x" * 5_000_000 + b'"', -32600),
        (b"42", -32600),
        (b"[]", -32600),
        ({"jsonrpc": "2.0", "id": 1}, -32600),
        ({"jsonrpc": "2.0", "id": [], "method": "ping"}, -32600),
        (request(2, "resources/list"), -32601),
        (call(3, "sing"), -32602),
        (request(4, "tools/call", name="recall", arguments=[]), -32602),
        (request(5, "tools/list", _meta={META + "protocolVersion": "2026-07-28"}), -32602),
        (request(6, "tools/list", _meta={**STATELESS, META + "protocolVersion": "2031"}), -32022),
    ]
    notification = {"jsonrpc": "2.0", "method": "notifications/unheard_of"}
    batch = [request(7, "ping"), notification]
    *errors, last = exchange(*(line for line, _ in expected), notification, b"", batch)
    assert [reply["error"]["code"] for reply in errors] == [code for _, code in expected]
    assert [reply["id"] for reply in errors if "id" in reply] == [1, 2, 3, 4, 5, 6]
    assert errors[-1]["error"]["data"] == {"supported": ["2026-07-28"], "requested": "2031"}
    assert last == [{"jsonrpc": "2.0", "id": 7, "result": {}}]


def test_the_tools_that_end_a_memory_are_marked_destructive():
    (reply,) = exchange(request(1, "tools/list"))
    marked = [t["name"] for t in reply["result"]["tools"] if t["annotations"]["destructiveHint"]]
    assert marked == ["correct", "forget"]


def test_pending_calls_are_answered_at_eof_in_utf8_whatever_the_locale():
    saving = json.dumps(call(1, "remember", text="Pren cafè 🐘"), ensure_ascii=False).encode()
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONIOENCODING": "ascii"}
    replies = exchange(saving, call(2, "recall", query="What do I drink? cafè"), env=ascii_only)
    assert text(replies[1]).endswith("Pren cafè 🐘")


def test_noise_from_native_code_stays_off_stdout():
    noisy = """
import os
from esfis.core import Store
get = Store.memories
def memories(*args, **options):
    os.write(1, b"native noise\\n")
    print("python noise", flush=True)
    return get(*args, **options)
Store.memories = memories
"""
    assert [text(reply) for reply in exchange(call(1, "memories"), before=noisy)] == [
        "No memories."
    ]


def test_the_handshake_neither_loads_nor_waits_for_the_model():
    stuck = """
import threading
from esfis.core.embedding.model import OnnxModel
OnnxModel.embedder = OnnxModel.download = lambda *_: threading.Event().wait()
OnnxModel.is_on_disk = lambda _: False
"""
    replies = exchange(request(1, "initialize"), request(2, "tools/list"), before=stuck)
    assert [reply["id"] for reply in replies] == [1, 2]


def test_a_cancelled_request_is_not_answered():
    slow_start = """
import time
from esfis.app.mcp.server import Loop
answer = Loop._answer
def after_everything_is_read(self, message):
    while not self._cancelled and message["id"] == 1:
        time.sleep(0.01)
    return answer(self, message)
Loop._answer = after_everything_is_read
"""
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 2}}
    messages = call(1, "memories"), call(2, "remember", text="x"), cancel, call(3, "memories")
    replies = exchange(*messages, before=slow_start)
    assert [(reply["id"], text(reply)) for reply in replies] == [
        (n, "No memories.") for n in (1, 3)
    ]


def test_a_store_that_will_not_open_is_explained_to_the_assistant(database):
    database.parent.mkdir()
    database.write_bytes(b"garbage " * 1000)
    hello, recalled = exchange(request(1, "initialize"), call(2, "recall", query="x"))
    assert "left untouched" in hello["result"]["instructions"]
    assert recalled["result"]["isError"]
