import io
import json
import re
from dataclasses import replace

import pytest

from esfis.app.main import main
from esfis.core import Store
from esfis.core.settings import PRESETS
from tests.support.exports import THREE, zipped
from tests.support.model_server import failing, proposing

PROPOSED = proposing(
    ("The user lives in Vic", "I live in Vic"),
    ("Plays the oboe", "I play the oboe"),
    ("Owns a \x1b[2Jyacht", "my yacht is blue"),
)


@pytest.fixture
def chat(home, server, real_store):
    real_store.remember("The user lives in Reus")
    real_store.remember("Plays the oboe")
    server.replies = [PROPOSED]
    (home / "chat.txt").write_text("User: I live in Vic, and I play the oboe.")
    return home / "chat.txt"


def texts():
    with Store() as store:
        return [memory.text for memory in store.memories().memories]


def test_without_yes_proposals_are_only_shown(chat, server, capsys):
    assert main(["--observe", str(chat)]) == 0
    out, err = capsys.readouterr()
    assert f"Sending the text to tiny at 127.0.0.1:{server.server_port}" in err
    assert [line for line in out.splitlines() if line.startswith("[")] == [
        "[x] (fact, similar to #1) The user lives in Vic",
        "[ ] (fact, already known as #2) Plays the oboe",
        "[ ] (fact, new) Owns a \\x1b[2Jyacht",
    ]
    assert len(texts()) == 2


def test_yes_saves_what_is_quoted_and_replaces_nothing(chat, capsys):
    assert main(["--observe", str(chat), "--yes", "--json", "--project", "shop"]) == 0
    vic, oboe, yacht = json.loads(capsys.readouterr().out)["proposals"]
    assert (vic["saved"]["source"], vic["saved"]["project"]) == ("observe", "shop")
    assert (oboe["status"], yacht["quoted"], yacht["saved"]) == ("known", False, None)
    assert texts() == ["The user lives in Vic", "Plays the oboe", "The user lives in Reus"]


@pytest.mark.parametrize(("given", "kept"), [(["home town"], ["home town"]), (7, [])])
def test_a_proposals_cues_are_saved_with_it(chat, server, capsys, given, kept):
    chat.write_text("User: My home is in Olot now.")
    server.replies = [proposing(("Her home is in Olot", "My home is in Olot", "fact", given))]
    assert main(["--observe", str(chat), "--yes", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["proposals"][0]["saved"]["cues"] == kept


def test_a_fault_fails_the_command_and_keeps_the_earlier_parts(chat, server, capsys):
    chat.write_text(f"{chat.read_text()} {'word ' * 900}\nUser: {'word ' * 900}")
    server.replies = [PROPOSED, failing(401)]
    assert main(["--observe", str(chat), "--yes", "--json"]) == 1
    out, err = capsys.readouterr()
    assert "Only 1 of 2 parts" in err
    assert "API key" in json.loads(out)["error"]
    assert "The user lives in Vic" in texts()


def test_a_missing_or_empty_file_sends_nothing(chat, server, capsys):
    chat.write_text(" \n")
    assert main(["--observe", str(chat)]) == main(["--observe", "absent.txt"]) == 1
    err = capsys.readouterr().err
    assert "The conversation is empty" in err
    assert "Cannot read absent.txt" in err
    assert server.requests == []


def test_a_forwarded_model_is_said_to_be(chat, server, configure, capsys):
    configure(**server.settings("ollama", model="gpt-oss:120b-cloud"))
    assert main(["--observe", str(chat)]) == 0
    assert "Ollama forwards to its cloud service" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({}, "no API key"),
        ({"model": "", "provider": "custom"}, "No model"),
        ({"provider": "olama"}, '"observe_provider" must be'),
        ({"endpoint": "localhost:8080"}, '"observe_endpoint" must be'),
        ({"model": 7}, '"observe_model" must be'),
        (None, "Cannot read"),
    ],
)
def test_nothing_is_said_to_be_sent_unless_it_is(
    chat, server, configure, home, monkeypatch, capsys, change, said
):
    # The test's server plays the default hosted provider too.
    monkeypatch.setitem(
        PRESETS, "anthropic", replace(PRESETS["anthropic"], endpoint=server.endpoint)
    )
    if change != {}:
        monkeypatch.setenv("ANTHROPIC_API_KEY", "key-1")
    configure(**server.settings(**{"provider": "anthropic", **(change or {})}))
    if change is None:
        (home / ".esfis/config.json").write_text('{"observe_provider": "ollama",}')
    assert main(["--observe", str(chat)]) == 1
    err = capsys.readouterr().err
    assert said in err
    assert "Sending" not in err
    assert server.requests == []


@pytest.fixture
def export(home, server):
    return str(zipped(home / "export.zip", {"conversations.json": THREE}))


@pytest.mark.parametrize("options", [[], ["--yes"]])
def test_an_export_is_only_listed_until_there_is_a_choice(export, server, capsys, options):
    assert main(["--observe", export, *options]) == 0
    out = capsys.readouterr().out
    assert re.match(r"2026-01-10 +\d+ B  Mudança a Vic\n", out)
    assert "Choose with --title" in out
    assert main(["--observe", export, "--json", *options]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["proposals"], len(result["conversations"])) == ([], 3)
    assert server.requests == []


def test_a_dry_run_tells_what_is_then_sent(export, server, capsys):
    command = ["--observe", export, "--title", "mudanca", "--title", "BEES", "--json"]
    assert main([*command, "--dry-run"]) == 0
    amount = json.loads(capsys.readouterr().out)["would_send"]
    assert server.requests == []
    assert main(command) == 0
    sent = ["\n".join(one.conversation.split("\n")[1:-1]) for one in server.requests]
    assert sent == [
        "User (2026-01-10): I live in Vic\n\nAssistant: A fine town",
        "User (2026-05-20): I keep bees\n\nAssistant: How many hives?",
    ]
    size, host = len("".join(sent)), f"127.0.0.1:{server.server_port}"
    assert amount == {"conversations": 2, "bytes": size, "requests": 2, "host": host}
    assert f"2 conversations, {size} B in 2 requests, to tiny at {host}" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("typed", "options", "sent"), [("y\n", [], 3), ("\n", [], 0), ("", [], 0), ("", ["--yes"], 3)]
)
def test_a_terminal_is_asked_before_an_export_is_sent(
    export, server, monkeypatch, typed, options, sent
):
    monkeypatch.setattr("sys.stdin", terminal := io.StringIO(typed))
    terminal.isatty = lambda: True
    assert main(["--observe", export, "--all", *options]) == 0
    assert len(server.requests) == sent


def test_a_choice_that_cannot_be_followed_sends_nothing(export, chat, server, capsys):
    for arguments, said in (
        ([export, "--all", "--until", "2020-01-01"], "No conversation matches"),
        ([export, "--title", ""], "--title is empty"),
        ([str(chat), "--since", "7d"], "is one conversation"),
    ):
        assert main(["--observe", *arguments]) == 1
        assert said in capsys.readouterr().err
    assert server.requests == []
