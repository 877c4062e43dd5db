"""Idempotency keys."""

import time
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from esfis.core.access import idempotency, keys
from esfis.core.util import files, times
from tests.durability.tools import holders
from tests.gateway.serving import Served

pytestmark = pytest.mark.usefixtures("no_model")


def same(first, again):
    return (again.status_code, again.text) == (first.status_code, first.text)


def test_a_repeat_gets_the_first_answer_across_a_restart(key, owner):
    def writes(api):
        once = {"Idempotency-Key": '"third"'}, {"Idempotency-Key": "fourth"}
        return [
            api.save("The staging port is 5435", "first", project="shop", expires_at="7d"),
            api.rpc("tools/call", {"name": "remember", "arguments": {"text": "Hi"}}, once="second"),
            api.post("/v1/memories/3/correct", json={"text": "Hello"}, headers=once[0]),
            api.post("/v1/memories/4/forget", headers=once[1]),
        ]

    owner.remember("The staging port is 5434")
    with Served() as gateway:
        first = writes(gateway.client(key))
    assert first[0].json()["similar"]
    owner.forget(1, 2)
    owner.rebuild()
    with Served() as gateway:
        assert all(map(same, first, writes(gateway.client(key))))
    assert (owner.memories().total, owner.memories(include_inactive=True).total) == (0, 4)


def test_a_key_is_bound_to_its_payload_and_its_caller(gateway, api, owner):
    assert api.save("Plays the oboe", "one", kind="fact").status_code == 201
    respelt = b'{ "kind":"fact", "text":"Plays the \\u006fboe" }'
    assert api.post("/v1/memories", content=respelt, headers={"Idempotency-Key": "one"}).is_success
    assert api.save("Plays the flute", "one").status_code == 422
    assert api.post("/v1/memories/1/forget", headers={"Idempotency-Key": "one"}).status_code == 422
    call = {"name": "forget", "arguments": {"id": 1}}
    assert api.rpc("tools/call", call, once="one").status_code == 422
    assert gateway.client(owner.add_key("other")).save("Plays the flute", "one").status_code == 201
    assert api.save("Plays the horn", "x" * 300).status_code == 422
    assert owner.memories().total == 2


def test_one_that_is_still_running_gets_409(gateway, key, home, owner):
    with ThreadPoolExecutor(2) as clients:
        with files.lock(home / ".esfis/store.lock"):
            both = [clients.submit(gateway.client(key).save, "Plays the oboe", "one") for _ in "ab"]
            deadline = time.monotonic() + 30
            while not any(one.done() for one in both) and time.monotonic() < deadline:
                time.sleep(0.05)
        assert sorted(one.result().status_code for one in both) == [201, 409]


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_kill_around_the_logs_line_neither_doubles_nor_loses_a_write(key, owner, moment):
    dying = f"""
import os
from esfis.core.storage import log
def append(*arguments, real=log.append):
    {moment == "after"} and real(*arguments)
    os._exit(1)
log.append = append
"""
    with Served(before=dying) as gateway, pytest.raises(httpx2.TransportError):
        gateway.client(key).save("Plays the oboe", "one")
    assert owner.memories().total == (moment == "after")
    # A second write would not be recognised as known, and the id may have gone to another memory.
    owner.forget(1) if moment == "after" else owner.remember("Drives a van")
    with Served() as gateway:
        reply = gateway.client(key).save("Plays the oboe", "one")
    assert (reply.status_code, reply.json()["memory"]["text"]) == (201, "Plays the oboe")
    texts = [one.text for one in owner.memories(include_inactive=True).memories]
    assert texts.count("Plays the oboe") == 1


def test_a_scrub_leaves_nothing_and_a_repeat_does_not_bring_it_back(api, owner):
    api.save("The code is xylocarp", "xylocarp", cues=["xylocarp"], summary="xylocarp")
    assert owner.delete(1, scrub=True).unclean == ()
    again = api.save("The code is xylocarp", "xylocarp", cues=["xylocarp"], summary="xylocarp")
    assert (again.status_code, holders("xylocarp")) == (404, [])


def test_a_receipt_lasts_a_day(owner, key, monkeypatch):
    grant, now = keys.grant(owner.context.home, key, "api").attempting("one", {}), times.now()
    owner.forget(owner.remember("Plays the oboe", caller=grant).memory.id)
    for age, memory_id in ((idempotency.KEPT_FOR_S - 60, 1), (idempotency.KEPT_FOR_S + 60, 2)):
        monkeypatch.setattr(times, "now", lambda age=age: now + age)
        assert owner.remember("Plays the oboe", caller=grant).memory.id == memory_id
