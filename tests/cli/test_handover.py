"""Handing a finished job over, and removing it. Also what a person at a terminal is asked."""

import io
import sys

import pytest

from esfis.app.cli import output
from tests.durability.tools import assert_the_log_agrees, delete_without_erasing, holders
from tests.support.tool_user import ToolUser

pytestmark = pytest.mark.usefixtures("no_model")

LOOKS_SECRET = "The test fixture's password: Maple-Otter9"


@pytest.fixture
def jobs(store, repository):
    acme, globex = ToolUser(store, repository("acme")), ToolUser(store, repository("globex"))
    acme("remember", text="The launch is codenamed xylocarp")
    acme("correct", id=1, text="The launch is codenamed xylophone")
    globex("remember", text="Globex pays late")
    store.remember("The user keeps bees")
    acme.hook("SessionStart")
    globex.hook("SessionStart")


@pytest.fixture
def types(monkeypatch):
    """Puts someone at the terminal, who gives these answers."""

    def answer(*lines):
        monkeypatch.setattr(output, "can_ask", lambda: True)
        monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(lines) + "\n"))

    return answer


def test_export_and_activity_take_one_project(jobs, esfis, home):
    assert esfis("--export", "out", "--project", "acme", "--json")["written"] == 1
    assert [path.name[:2] for path in (home / "out").iterdir()] == ["2-"]
    assert [one["ids"] for one in esfis("--activity", "--project", "ACME", "--json")] == [[2]]
    for command in (["--export", "other"], ["--activity"], ["--delete", "--yes"]):
        assert "no project 'acne'" in esfis(*command, "--project", "acne", code=1)
    assert not (home / "other").exists()


def test_deleting_a_project_shows_what_will_go_and_needs_a_yes(jobs, esfis, store, types):
    said = esfis("--delete", "--project", "acme", code=1)
    assert all(part in said for part in ("2 memories of acme", "[#1]", "[#2]", "add --yes"))
    types("")
    assert "Nothing was deleted" in esfis("--delete", "--project", "acme", code=1)
    assert "either ids or --project" in esfis("--delete", "3", "--project", "acme", code=2)
    types("y")
    assert esfis("--delete", "--project", "acme", "--json")["deleted"] == [1, 2]
    assert [one.name for one in store.projects()] == ["globex"]
    assert esfis("--delete", "--project", "globex", "--yes", "--json")["deleted"] == [3]
    store.close()
    assert holders("xylo") == holders("pays late") == []
    assert_the_log_agrees()


@pytest.mark.parametrize("options", [[], ["--scrub"]])
def test_an_export_that_holds_the_text_is_named_and_left(jobs, esfis, home, options):
    esfis("--export", "out")
    (note,) = (home / "out").glob("2-*")
    assert esfis("--delete", "2", *options, "--json")["unclean"] == [str(note)]
    assert "xylophone" in note.read_text()


def test_a_delete_leaves_the_earlier_version_whole(store, esfis):
    store.remember("Port 1")
    store.correct("Port xylocarp", id=1, reason="it moved")
    assert esfis("--delete", "2", "--json")["remaining_versions"] == [1]
    store.rebuild()
    assert (store.get(1).text, store.get(1).end_reason) == ("Port 1", "it moved")


def test_the_doctor_counts_what_earlier_deletes_left_and_gives_the_command(jobs, store, esfis, log):
    def finding():
        return next(one for one in esfis("--doctor", "--json")["checks"] if one["check"] == "log")

    delete_without_erasing(store, 1)
    delete_without_erasing(store, 2)
    store.rebuild()
    assert "2 deleted memories" in finding()["detail"]
    assert "xylocarp" in log.read_text()
    esfis(*finding()["fix"].partition("run esfis ")[2].split())
    assert (finding()["status"], "xylo" in log.read_text()) == ("ok", False)


def test_at_a_terminal_what_looks_like_a_secret_is_shown_and_can_be_kept(esfis, types, capsys):
    assert "[redacted" in esfis("--add", LOOKS_SECRET, "--json")["memory"]["text"]
    types("")
    assert esfis("--add", LOOKS_SECRET, "--json")["status"] == "known"
    types("y")
    assert esfis("--correct", "1", LOOKS_SECRET, "--json")["memory"]["text"] == LOOKS_SECRET
    edited = esfis("--correct", "2", "demo", "--old-text", "test", "--json")
    assert edited["memory"]["text"] == LOOKS_SECRET.replace("test", "demo")


def test_what_was_kept_in_an_import_stays_kept(esfis, types, store, home):
    (notes := home / "notes.md").write_text(f"- {LOOKS_SECRET}\n")
    types("y")
    esfis("--import", str(notes))
    assert "Maple" not in (home / ".esfis/imports.json").read_text()
    notes.write_text(f"- {LOOKS_SECRET}\n- The real password: Cedar-Falcon7\n")
    store.refresh_imports()
    texts = {one.text for one in store.memories().memories}
    assert texts == {LOOKS_SECRET, "The real password: [redacted password]"}
