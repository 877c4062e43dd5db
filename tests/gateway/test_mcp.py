"""MCP over HTTP, and the stdio server that stands in front of it."""

import asyncio
import base64
import json
import os
import random
import socket
import subprocess
import sys
import time
from collections import Counter

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.durability.tools import IS_SOAK
from tests.gateway.serving import META, STATELESS, Proxy, Served
from tests.mcp.test_wire import call, request, text

pytestmark = pytest.mark.slow

HELLO = request(0, "initialize", protocolVersion="2025-06-18", clientInfo={"name": "claude-code"})


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_official_client_in_both_eras(gateway, key, owner, mode):
    owner.remember("Answer in Catalan", kind="instruction", project="shop")

    async def converse():
        headers = {"Authorization": f"Bearer {key}"}
        async with httpx2.AsyncClient(headers=headers, timeout=90, trust_env=False) as http:
            transport = streamable_http_client(f"{gateway.url}/mcp?project=shop", http_client=http)
            async with Client(transport, mode=mode) as client:
                assert (client.protocol_version == STATELESS) == (mode == "auto")
                assert "Answer in Catalan" in client.instructions
                assert len((await client.list_tools()).tools) == 6
                await client.call_tool("remember", {"text": "Viu a Vic", "project": "current"})
                assert (await client.call_tool("get", {"id": 99})).is_error
                return await client.call_tool("recall", {"query": "Where does she live? Vic?"})

    assert "Viu a Vic" in asyncio.run(converse()).content[0].text
    saved = owner.get(2)
    assert (saved.project, saved.source, saved.client) == ("shop", "mcp", "agent")
    assert {one.client for one in owner.activity()} == {"agent"}


def test_the_transports_rules(no_model, api):
    def post(method="tools/call", version=STATELESS, **changed):
        meta = {META + "protocolVersion": version, META + "clientCapabilities": {}}
        headers = {"MCP-Protocol-Version": version, "Mcp-Method": method, "Mcp-Name": "memories"}
        headers |= {name.replace("_", "-"): value for name, value in changed.items()}
        message = request(1, method, name="memories", _meta=meta)
        reply = api.post("/mcp", json=message, headers={k: v for k, v in headers.items() if v})
        return reply.status_code, reply.json().get("error", {}).get("code")

    assert post() == post(Mcp_Name=f"=?base64?{base64.b64encode(b'memories').decode()}?=")
    assert post() == (200, None)
    for wrong in ({"Mcp_Name": "forget"}, {"Mcp_Method": None}, {"MCP_Protocol_Version": None}):
        assert post(**wrong) == (400, -32020)
    assert post(version="2099-01-01") == (400, -32022)
    assert post("prompts/list") == (404, -32601)
    assert api.rpc("prompts/list").status_code == 200  # the older revisions have no such statuses

    notified = api.post("/mcp", json={"jsonrpc": "2.0", "method": "notifications/initialized"})
    assert (notified.status_code, notified.content) == (202, b"")
    for body, code in ((b"{", -32700), (b"[]", -32600)):
        reply = api.post("/mcp", content=body)
        assert (reply.status_code, reply.json()["error"]["code"]) == (400, code)
    batch = [request(1, "ping"), {"jsonrpc": "2.0", "method": "x"}, request(2, "nothing")]
    replies = api.post("/mcp/", json=batch).json()
    assert [(one["id"], "result" in one) for one in replies] == [(1, True), (2, False)]
    assert api.post("/mcp", json=batch[1:2]).status_code == 202
    later = {"MCP-Protocol-Version": "2025-06-18"}
    assert api.post("/mcp", json=batch, headers=later).status_code == 400
    assert {api.get("/mcp").status_code, api.delete("/mcp").status_code} == {405}


@pytest.fixture
def bridge(key, home):
    """Starts `--mcp --remote` as on another machine, which has no store and no model."""
    elsewhere, started = home / "elsewhere", []

    def start(url, folder=home, first_wait_s=0.01, **variables):
        program = "from esfis.core.util import network\nfrom esfis.app.main import main\n"
        program += f"network.FIRST_WAIT_S = {first_wait_s}\nmain()"
        own = {"ESFIS_HOME": str(elsewhere), "ESFIS_MODEL_DIR": str(elsewhere), "ESFIS_KEY": key}
        started.append(
            subprocess.Popen(
                [sys.executable, "-c", program, "--mcp", "--remote", url],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                cwd=folder,
                env=os.environ | own | variables,
                text=True,
            )
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
    assert not elsewhere.exists()


def talk(process, *messages):
    said, _ = process.communicate("".join(json.dumps(one) + "\n" for one in messages), 600)
    return [json.loads(line) for line in said.splitlines()]


def test_the_bridge_works_out_the_project_and_answers_hooks(gateway, bridge, owner, clone):
    here, there = (clone(path, "git@github.com:ana/shop.git") for path in ("shop", "work/botiga"))
    blog = clone("work/web", "git@github.com:ana/blog.git")
    owner.remember("Answer in Catalan", kind="instruction", project="current", caller=here)
    owner.remember("The boiler is serviced every May")

    def prompt(number, said):
        return call(number, "hook", hook_event_name="UserPromptSubmit", session_id="a", prompt=said)

    hello, listed, _, _, first, again, recalled, repeated = talk(
        bridge(gateway.url + "/mcp/", there.folder),
        HELLO,
        request(1, "tools/list"),
        call(2, "remember", text="Refunds go through Adyen", project="current"),
        call(3, "remember", text="Posts are in Markdown", project=str(blog.folder)),
        prompt(4, "Who do refunds go through?"),
        prompt(5, "Who do refunds go through?"),
        call(6, "recall", query="When is the boiler serviced?"),
        prompt(7, "When is the boiler serviced?"),
    )
    assert "Answer in Catalan" in hello["result"]["instructions"]
    assert len(listed["result"]["tools"]) == 6
    assert [(one.name, one.memories) for one in owner.projects()] == [("blog", 1), ("shop", 2)]
    assert "Adyen" in json.loads(text(first))["hookSpecificOutput"]["additionalContext"]
    assert (text(again), "May" in text(recalled), text(repeated)) == ("", True, "")


def test_the_bridge_says_what_is_wrong(no_model, gateway, bridge):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))  # and it does not listen
        down = bridge(f"http://127.0.0.1:{unused.getsockname()[1]}")
        hook = call(2, "hook", hook_event_name="SessionStart")
        hello, recalled, hooked = talk(down, HELLO, call(1, "recall", query="Vic"), hook)
    assert "is down" in hello["result"]["instructions"]
    assert (recalled["result"]["isError"], "is down" in text(recalled)) == (True, True)
    assert (hooked["result"]["isError"], text(hooked)) == (False, "")
    (refused,) = talk(bridge(gateway.url, ESFIS_KEY="wrong"), call(1, "memories"))
    assert "wrong, or was revoked" in text(refused)
    assert [bridge(gateway.url, ESFIS_KEY="").wait(60), bridge("nowhere").wait(60)] == [1, 1]


def test_the_bridge_checks_the_certificate(no_model, bridge, certificate):
    with Served("0", "--cert", certificate, "--cert-key", certificate) as gateway:
        (trusted,) = talk(bridge(gateway.url, SSL_CERT_FILE=certificate), call(1, "memories"))
        (unknown,) = talk(bridge(gateway.url), call(1, "memories"))
    assert (text(trusted), "certificate" in text(unknown).lower()) == ("No memories.", True)


@pytest.mark.parametrize(
    ("fates", "tries", "is_saved"),
    [([429, 503, "drop", "pass"], 4, True), ([500] * 9, 4, False), ([403, "pass"], 1, False)],
)
def test_the_bridge_retries_three_times_with_one_key(
    no_model, gateway, bridge, fates, tries, is_saved
):
    fates = iter(fates)
    with Proxy(gateway.address, lambda _: next(fates)) as proxy:
        (reply,) = talk(bridge(proxy.url), call(1, "remember", text="Plays the oboe"))
    keys = [headers["Idempotency-Key"] for _, headers in proxy.seen]
    assert keys == [keys[0]] * tries
    assert text(reply).startswith("Saved [#1]") == is_saved


def test_the_bridge_never_retries_what_was_cancelled(no_model, gateway, bridge):
    def fate(headers):
        return 503 if headers["Mcp-Name"] == "remember" else "pass"

    with Proxy(gateway.address, fate, retry_after="10") as proxy:
        process = bridge(proxy.url)
        print(json.dumps(call(1, "remember", text="Never")), file=process.stdin, flush=True)
        while not proxy.seen:
            assert process.poll() is None
            time.sleep(0.02)
        cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
        assert [reply["id"] for reply in talk(process, cancel, call(2, "memories"))] == [2]
    assert [headers["Mcp-Name"] for _, headers in proxy.seen] == ["remember", "memories"]


def test_each_retried_write_gives_one_memory(no_model, gateway, bridge, owner):
    """Each write's first reply is lost, and some have more lost. None may be answered "known"."""
    chance, tries, count = random.Random(1), Counter(), 1000 if IS_SOAK else 100

    def fate(headers):
        tries[key := headers["Idempotency-Key"]] += 1
        return "drop" if tries[key] == 1 or (tries[key] < 4 and chance.random() < 0.2) else "pass"

    saves = [call(number, "remember", text=f"Fact x{number}x") for number in range(count)]
    with Proxy(gateway.address, fate) as proxy:
        replies = talk(bridge(proxy.url, first_wait_s=0), *saves)
    assert [text(one).split()[:2] for one in replies] == [
        ["Saved", f"[#{n + 1}]"] for n in range(count)
    ]
    assert (owner.memories(include_inactive=True).total, len(proxy.seen) > 2 * count) == (
        count,
        True,
    )
