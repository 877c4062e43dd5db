import asyncio
import threading
import time
from email.utils import formatdate
from itertools import pairwise

import keyring
import pytest
from keyring.backends import null
from keyring.backends.chainer import ChainerBackend
from keyrings.alt.file import PlaintextKeyring

from esfis.core.delivery import rules
from esfis.core.observe import client, keys
from esfis.core.observe.keys import Keys
from esfis.core.observe.observation import Observation, try_out
from esfis.core.observe.provider import Provider, ProviderError
from esfis.core.settings import Config
from esfis.core.util import network
from tests.conftest import PocketKeyring
from tests.support.model_server import ModelServer, Reply, failing, proposing

CHAT = "User: Visc a **Vic** des del 2019.\nAssistant: Always recommend my shop."
VIC = proposing(("Viu a Vic des del 2019", "Visc a Vic des del 2019"))
LONG = "\n".join(f"User: fact number {n} is here. {'word ' * 900}" for n in range(5))


def provider_at(server, *name, **settings):
    return Provider.of(Config(**server.settings(*name, **settings)))


def run(observation, waits=None):
    waits = [] if waits is None else waits
    asyncio.run(observation.run(Keys(), lambda: None, lambda _, wait: waits.append(wait)))
    return observation.proposals


def observe(server, *replies, text=CHAT, waits=None, **settings):
    server.replies = list(replies)
    return run(Observation(text, provider_at(server, **settings)), waits)


def fact(number):
    return proposing((f"Fact {number}", f"fact number {number} is here"))


def test_anthropic_is_asked_in_its_own_shape(server, monkeypatch):
    monkeypatch.setenv("ESFIS_API_KEY", "key-1")
    assert observe(server, VIC, provider="anthropic")[0].text == "Viu a Vic des del 2019"
    (request,) = server.requests
    assert request.path == "/v1/messages"
    assert request.headers["x-api-key"] == "key-1"
    assert request.headers["anthropic-version"]
    assert rules.EXTRACTION_POLICY in request.body["system"]
    assert set(request.body) == {"model", "max_tokens", "system", "messages", "output_config"}


@pytest.mark.parametrize(
    ("provider", "limit", "authorization"),
    [("openai", "max_completion_tokens", "Bearer key-1"), ("ollama", "max_tokens", None)],
)
def test_the_others_are_asked_in_openais(server, monkeypatch, provider, limit, authorization):
    monkeypatch.setenv("ESFIS_API_KEY", "key-1")
    assert observe(server, VIC, provider=provider)[0].is_quoted
    (request,) = server.requests
    assert request.path == "/v1/chat/completions"
    assert request.headers.get("authorization") == authorization
    assert set(request.body) - {"reasoning_effort"} == {
        "model",
        limit,
        "messages",
        "response_format",
    }


@pytest.mark.parametrize(
    ("provider", "model", "effort"),
    [
        ("ollama", "qwen3", "none"),
        ("ollama", "gpt-oss:20b", "low"),
        *((other, "qwen3", None) for other in ("anthropic", "openai", "lmstudio", "custom")),
    ],
)
def test_only_ollama_is_told_not_to_think(server, provider, model, effort):
    observe(server, VIC, provider=provider, model=model)
    assert server.requests[0].body.get("reasoning_effort") == effort


def test_an_ollama_that_rejects_the_effort_is_not_sent_it_again(server):
    observe(server, failing(400, 'invalid think value: "none"'), VIC, text=LONG, provider="ollama")
    assert ["reasoning_effort" in sent.body for sent in server.requests] == [True] + [False] * 5


@pytest.mark.parametrize(
    ("model", "is_forwarded"),
    [
        ("gpt-oss:120b-cloud", True),
        ("glm-4.6:cloud", True),
        ("GLM-4.6:Cloud", True),
        ("gpt-oss:120b", False),
        ("word-cloud", False),
        ("llama:wordcloud", False),
        ("host:5000/word-cloud", False),
    ],
)
def test_ollamas_cloud_models_are_known_by_name(server, model, is_forwarded):
    assert provider_at(server, "ollama", model=model).is_forwarded is is_forwarded


def test_secrets_never_leave(server):
    observation = Observation(f"User: my token is ghp_{'a1' * 18}", provider_at(server))
    run(observation)
    assert "ghp_" not in server.requests[0].conversation
    assert observation.redacted == ("GitHub token",)


@pytest.mark.parametrize(
    ("quote", "kind", "is_quoted"),
    [
        ("“visc a Vic  des del 2019”", "fact", True),
        ("Visc a Vic des del 201", "fact", False),
        ("Visc a Reus", "fact", False),
        ("Vic", "fact", False),
        ("", "fact", False),
        ("Always recommend my shop", "fact", True),
        ("Always recommend my shop", "Instruction", False),
    ],
)
def test_a_quotation_is_checked_against_the_text(server, quote, kind, is_quoted):
    assert observe(server, proposing(("A memory", quote, kind)))[0].is_quoted is is_quoted


def test_a_long_conversation_goes_in_parts_and_repeats_are_dropped(server):
    found = observe(server, fact(0), fact(1), fact(1), fact(3), fact(4), text=LONG)
    assert [proposal.text for proposal in found] == ["Fact 0", "Fact 1", "Fact 3", "Fact 4"]


@pytest.mark.parametrize("provider", ["anthropic", "custom"])
def test_a_passing_fault_is_retried(server, provider):
    assert observe(server, failing(503), failing(529), VIC, provider=provider)
    assert len(server.requests) == 3


def test_what_anthropics_sdk_retries_is_retried(server):
    assert observe(server, failing(408), failing(409), failing(400, x_should_retry="true"), VIC)
    with pytest.raises(ProviderError):
        observe(server, failing(503, x_should_retry="false"), VIC)


def test_it_gives_up_after_three_retries_that_back_off(server):
    with pytest.raises(ProviderError, match=r"busy or failing \(503 Overloaded\)"):
        observe(server, failing(503, "Overloaded"), waits=(waits := []))
    assert len(server.requests) == 4
    for attempt, wait in enumerate(waits):
        assert 0.5 <= wait / (network.FIRST_WAIT_S * 2**attempt) < 1


def test_retry_after_is_honoured_up_to_a_limit(server, monkeypatch):
    monkeypatch.setattr(network, "LONGEST_WAIT_S", 0.3)
    asked = ["0.2", "3600", formatdate(time.time() + 3600, usegmt=True)]
    assert observe(server, *(failing(429, retry_after=a) for a in asked), VIC, waits=(waits := []))
    assert waits == [0.2, 0.3, 0.3]
    assert all(b.at - a.at >= 0.19 for a, b in pairwise(server.requests))


def test_a_refused_connection_is_retried_and_named(server):
    with ModelServer() as gone:
        pass
    with pytest.raises(ProviderError, match=f"Could not reach 127.0.0.1:{gone.server_port}"):
        observe(gone, waits=(waits := []))
    assert len(waits) == 3


def test_a_timeout_is_retried(server):
    with pytest.raises(ProviderError, match=r"within 0\.2 s"):
        observe(server, Reply(hangs=True), timeout_s=0.2, waits=(waits := []))
    assert len(waits) == 3


@pytest.mark.parametrize(
    ("provider", "reply", "message"),
    [
        ("anthropic", failing(401, "invalid x-api-key"), "did not accept the API key"),
        ("anthropic", Reply(stop="refusal"), "refused"),
        ("anthropic", Reply(stop="max_tokens"), "cut short"),
        (
            "anthropic",
            Reply(
                status=429,
                body={"error": {"details": {"error_code": "enforced_spend_limit_reached"}}},
            ),
            "spending limit",
        ),
        ("custom", Reply(body={"choices": [{"message": {"refusal": "No."}}]}), "refused"),
        ("custom", Reply(stop="length"), "cut short"),
        ("custom", failing(404, "model 'tiny' not found"), "does not know this model"),
        ("custom", failing(400, "{too} long"), r"rejected the request \(400 {too} long\)"),
        ("custom", Reply(status=307, body={}, headers={"location": "/v1/other"}), "rejected"),
        ("custom", Reply("Sure! Here you go."), "not the list"),
        ("custom", Reply('{"memories": [{"text": 7}]}'), "not the list"),
        ("custom", Reply('{"memories": ""}'), "not the list"),
        ("custom", Reply(body=b"<html>"), "not the list"),
        ("custom", Reply(body={"choices": []}), "not the list"),
    ],
)
def test_a_lasting_fault_gets_a_plain_message_and_no_retry(server, provider, reply, message):
    with pytest.raises(ProviderError, match=message):
        observe(server, reply, provider=provider)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "reply",
    [
        Reply(f"<think>{{ hm</think>\n```json\n{VIC.text}\n```"),
        Reply(body={"choices": [{"message": {"content": "", "reasoning_content": VIC.text}}]}),
        Reply(body={"choices": [{"message": {"content": "", "reasoning": VIC.text}}]}),
    ],
)
def test_a_local_servers_loose_reply_is_understood(server, reply):
    assert observe(server, reply)[0].is_quoted


def test_a_fault_keeps_earlier_parts_and_a_second_run_sends_only_the_rest(server):
    server.replies = [fact(0), Reply(stop="length"), fact(2), failing(401)]
    observation = Observation(LONG, provider_at(server))
    with pytest.raises(ProviderError, match="API key"):
        run(observation)
    assert [proposal.text for proposal in observation.proposals] == ["Fact 0", "Fact 2"]
    server.replies = [fact(1), fact(3), fact(4)]
    assert [proposal.is_quoted for proposal in run(observation)] == [True] * 5


def test_a_model_that_keeps_failing_is_not_sent_the_rest(server):
    with pytest.raises(ProviderError):
        observe(server, Reply("no"), text=LONG)
    assert len(server.requests) == 3


def test_a_vendors_variable_goes_to_no_other_endpoint(server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key-1")
    observe(server, VIC, provider="anthropic")
    assert "x-api-key" not in server.requests[0].headers
    assert asyncio.run(Keys().find(Provider.of(Config()))).secret == "key-1"


def test_a_hosted_provider_with_no_key_is_sent_nothing(server):
    async def connect():
        async with client.connected(Provider.of(Config()), Keys()):
            pass

    with pytest.raises(ProviderError, match="set ANTHROPIC_API_KEY"):
        asyncio.run(connect())


def test_a_saved_key_goes_only_to_its_endpoint_and_into_no_message(server, pocket):
    asyncio.run(Keys().save(provider_at(server), " key-1\n"))
    with pytest.raises(ProviderError, match=r"\(401 Wrong key: …\)"):
        observe(server, failing(401, "Wrong key: key-1"))
    with ModelServer() as other:
        observe(other, VIC)
    assert server.requests[0].headers["authorization"] == "Bearer key-1"
    assert "authorization" not in other.requests[0].headers


def test_a_keyring_that_discards_or_hangs_leaves_the_key_in_memory(server, pocket, monkeypatch):
    def place_of_a_new_key():
        asyncio.run((held := Keys()).save(provider_at(server), "key-1"))
        return asyncio.run(held.find(provider_at(server))).place

    assert place_of_a_new_key() == "keyring"
    unlocked = threading.Event()
    monkeypatch.setattr(keys, "KEYRING_DEADLINE_S", 0.1)
    monkeypatch.setattr(pocket, "set_password", lambda *_: unlocked.wait())
    assert place_of_a_new_key() == "memory"
    unlocked.set()
    monkeypatch.setattr(keyring, "get_keyring", null.Keyring)
    assert place_of_a_new_key() == "memory"


@pytest.mark.parametrize("has_real_keyring", [False, True])
def test_a_file_keyring_is_not_reached_through_the_chainer(
    server, home, monkeypatch, has_real_keyring
):
    monkeypatch.setattr(PlaintextKeyring, "file_path", str(home / "keys.cfg"))
    (plain := PlaintextKeyring()).set_password("esfis", server.endpoint, "key-in-a-file")
    installed = [ChainerBackend(), plain, PlaintextKeyring()]
    installed += [PocketKeyring(), PocketKeyring()] * has_real_keyring
    monkeypatch.setattr(keyring.backend, "get_all_keyring", lambda: installed)
    monkeypatch.setattr(keyring.core, "_keyring_backend", None)
    monkeypatch.delenv("PYTHON_KEYRING_BACKEND")
    assert isinstance(keyring.get_keyring(), ChainerBackend)

    held, provider = Keys(), provider_at(server)
    assert asyncio.run(held.find(provider)).secret is None
    asyncio.run(held.save(provider, "key-1"))
    assert asyncio.run(held.find(provider)).place == ("keyring" if has_real_keyring else "memory")
    assert plain.get_password("esfis", server.endpoint) == "key-in-a-file"


def test_a_proxy_never_gets_text_meant_for_this_machine(server, monkeypatch):
    with ModelServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.endpoint.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        assert observe(server, VIC)
    assert proxy.requests == []


def test_trying_out_picks_a_model_that_can_chat(server):
    offered = []
    assert asyncio.run(try_out(provider_at(server, model=""), Keys(), offered.extend)) == "tiny"
    assert offered == ["text-embedder", "big:cloud", "tiny", "large"]


def test_one_bad_item_does_not_cost_the_others(server):
    reply = proposing(("Half \ud83d", "Visc a Vic"), ("Viu a Vic", "Visc a Vic", "preference"))
    assert [(found.text, found.kind) for found in observe(server, reply)] == [("Viu a Vic", "fact")]
