"""The real server process, with the real model, driven by the official client."""

import asyncio
import json
import os
import re
import sys
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters, types

from esfis.core import Store
from esfis.core.delivery import rules
from tests.support.homes import DATA

ERAS = {"legacy": "2025-11-25", "auto": "2026-07-28"}


@asynccontextmanager
async def connected(mode, **options):
    server = StdioServerParameters(
        command=sys.executable, args=["-m", "esfis", "--mcp"], env=dict(os.environ)
    )
    async with Client(server, mode=mode, **options) as client:

        async def call(tool, is_error=False, **arguments):
            result = await client.call_tool(tool, arguments)
            assert result.is_error == is_error, result.content
            return result.content[0].text

        yield client, call


def ids(reply):
    return [int(number) for number in re.findall(r"^\[#(\d+)\]", reply, re.MULTILINE)]


@pytest.mark.parametrize("mode", ERAS)
@pytest.mark.slow
def test_facts_saved_in_three_languages_are_recalled_by_a_new_process(mode):
    suite = json.loads((DATA / "personal.json").read_bytes())
    memories = suite["memories"]
    across = [question for question in suite["questions"] if question["kind"] == "cross"]

    async def main():
        async with connected(mode) as (client, call):
            assert client.protocol_version == ERAS[mode]
            for number, text in enumerate(memories, 1):
                assert (await call("remember", text=text)).startswith(f"Saved [#{number}]")
        async with connected(mode) as (client, call):
            found = [
                {number - 1 for number in ids(await call("recall", query=q["text"]))} & {*q["gold"]}
                for q in across
            ]
            assert sum(map(bool, found)) >= 0.8 * len(across)
            for talk in ("Bon dia! Com va tot?", "Perfecto, hasta luego.", "Thanks a lot!"):
                assert await call("recall", query=talk) == "No memory matches this question."

    asyncio.run(main())


@pytest.mark.parametrize("mode", ERAS)
def test_the_six_tools_and_the_handshake(mode):
    async def main():
        me = types.Implementation(name="an-editor", version="1")
        async with connected(mode, client_info=me) as (client, call):
            assert client.instructions == rules.SHORT_RULES
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert list(tools) == ["recall", "remember", "correct", "get", "forget", "memories"]
            assert rules.EXTRACTION_POLICY in tools["remember"].description

            await call("remember", text="Answer in Catalan", kind="instruction")
            await call("remember", text="Staging is on port 5434", project="shop", confidence="low")
            known = await call("remember", text="staging is on port 5434.", project="shop")
            assert known.startswith("Already known [#2]")
            corrected = await call("correct", query="staging port", old_text="5434", text="5435")
            assert corrected.startswith("Saved [#3]")
            assert "current version is #3" in await call("correct", True, id=2, text="Other")

            recalled = (await call("recall", query="port de staging")).splitlines()
            assert [recalled[0], recalled[2]] == ["Instructions:", "Memories:"]
            assert re.fullmatch(
                r"\[#3\] \(\d{4}-\d\d-\d\d, project shop, low confidence, score [01]\.\d\d\) "
                "Staging is on port 5435",
                recalled[3],
            )
            assert 2 in ids(await call("recall", query="staging port", include_superseded=True))
            whole = await call("get", id=2)
            assert "Source: mcp (an-editor)" in whole
            assert ids(whole) == [2, 2, 3]

            await call("remember", text="Staging is on port 5436")
            assert ids(await call("memories", review=True)) == [4, 3, 4, 3]  # alike, and no cues
            assert (await call("forget", id=4, reason="a slip")).startswith("Forgot [#4]")
            page = await call("memories", limit=1)
            assert "By kind: fact 1, instruction 1" in page
            assert page.endswith("1 more: call again with offset 1.")

            with Store() as other:
                other.remember("Plays the oboe")
            assert "oboe" in await call("recall", query="Quin instrument toco?")
        async with connected(mode, client_info=me) as (client, _):
            assert ids(client.instructions) == [1]

    asyncio.run(main())


def test_the_clients_root_is_the_current_project(repository):
    folder = repository("la botiga é")

    async def roots(_):
        return types.ListRootsResult(roots=[types.Root(uri=folder.as_uri())])

    async def main():
        async with connected("legacy", list_roots_callback=roots) as (_, call):
            return await call("remember", text="Uses pnpm", project="current")

    assert "project la botiga é" in asyncio.run(main())


def test_the_server_picks_up_new_notes_in_the_background(home):
    (home / "notes").mkdir()
    with Store() as store:
        store.import_notes("notes")
    (home / "notes/a.md").write_text("---\ndescription: Plays the oboe\n---\n")

    async def main():
        async with asyncio.timeout(60), connected("legacy") as (_, call):
            while "oboe" not in await call("memories"):
                await asyncio.sleep(0.05)
            return await call("recall", query="Quin instrument toco?")

    assert ids(asyncio.run(main())) == [1]


@pytest.mark.parametrize("mode", ERAS)
def test_the_user_is_asked_there_and_then_where_the_client_can(no_model, mode):
    answers = [("accept", {"approve": True}), ("accept", {"approve": False}), ("decline", None)]
    asked = []

    async def answer(context, params):
        asked.append(params.message)
        action, content = answers[len(asked) - 1]
        return types.ElicitResult(action=action, content=content)

    async def main():
        async with connected(mode, elicitation_callback=answer) as (_, call):
            await call("remember", text="Plays the oboe")
            approved = await call("remember", text="Answer in Catalan", kind="instruction")
            assert re.fullmatch(r"Saved \[#2\] \([\d-]+, instruction\)", approved)
            for language in ("Spanish", "Occitan"):
                assert "waits in the esfis window" in await call("correct", id=2, text=language)

    asyncio.run(main())
    assert asked[0].endswith("everywhere?\n\nAnswer in Catalan")
    assert asked[2].endswith("Occitan\n\nIt replaces: Answer in Catalan")
    with Store() as store:
        assert [one.text for one in store.instructions().delivered] == ["Answer in Catalan"]
        assert [one.text for one in store.pending()] == ["Occitan"]
