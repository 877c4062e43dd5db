"""Seals, approvals and deletes between computers."""

import pytest

from esfis.core import Caller
from tests.support.tool_user import ToolUser
from tests.sync.devices import files_of, said_in, settle

OLD, NEW = "Keep answers short", "Keep answers to one line"


def clone(home, path, remote):
    (home / path / ".git").mkdir(parents=True)
    if remote:
        (home / path / ".git/config").write_text(f'[remote "origin"]\n\turl = {remote}\n')
    return home / path


@pytest.mark.parametrize("remote", ["git@example.com:acme/api.git", None])
def test_a_seal_and_its_removal_reach_the_other_computer(laptop, desktop, home, remote):
    here, there = clone(home, "here/acme", remote), clone(home, "there/acme", remote)
    ToolUser(laptop, here)("remember", text="The launch is in May")
    ToolUser(desktop, there)("remember", text="The budget is small")
    laptop.seal(str(here))
    settle(laptop, desktop)
    for one, folder in (laptop, here), (desktop, there):
        assert ToolUser(one)("memories") == "No memories."
        assert ToolUser(one, folder)("memories").startswith("2 memories")
    desktop.unseal("acme")
    settle(desktop, laptop)
    assert ToolUser(laptop)("memories").startswith("2 memories")


def test_a_computer_that_joins_later_never_has_the_memories_unsealed(laptop, device):
    laptop.save("The launch is in May", project="acme")
    laptop.sync()
    laptop.seal("acme")
    laptop.sync()
    assert ToolUser(device("new").joined())("memories") == "No memories."


def test_an_instruction_is_pending_on_every_computer_until_one_approves(
    laptop, desktop, repository
):
    laptop.save(OLD, kind="instruction")
    ToolUser(laptop, repository("shop"))("correct", id=1, text=NEW)
    settle(laptop, desktop)
    assert "shop" not in said_in(laptop.folder)
    assert ToolUser(desktop).follows() == [OLD]
    (waiting,) = desktop.pending()
    desktop.approve(waiting.id)
    settle(desktop, laptop)
    assert (ToolUser(laptop).follows(), laptop.pending()) == ([NEW], [])
    assert laptop.state() == desktop.state()


def test_an_approval_does_not_pass_to_a_wording_that_the_user_never_saw(laptop, desktop):
    helper = ToolUser(laptop, client="codex")
    helper("remember", text=OLD, kind="instruction")
    settle(laptop, desktop)
    desktop.approve(1)
    helper("correct", id=1, text=NEW)
    settle(laptop, desktop)
    assert (
        [one.text for one in desktop.pending()] == [one.text for one in laptop.pending()] == [NEW]
    )


def test_who_ended_an_instruction_is_known_everywhere(laptop, desktop):
    laptop.forget(laptop.save(OLD, kind="instruction"), caller=Caller("mcp", "codex"))
    settle(laptop, desktop)
    assert desktop.get(1).ended_by == "codex"


def test_a_delete_erases_that_version_everywhere_and_no_other(laptop, desktop, device):
    first = laptop.save("The key is under the mat")
    second = laptop.correct(
        "The key is xylocarp", id=first, cues=["xylophone"], reason="moved"
    ).memory.id
    settle(laptop, desktop)
    laptop.delete(second)
    assert settle(laptop, desktop).problems == ()
    assert "xylo" not in said_in(laptop.folder)
    for one in (laptop, desktop, device("new").joined()):
        assert [(m.text, m.end_reason) for m in one.every()] == [
            ("The key is under the mat", "moved")
        ]
        assert one.holders("xylo") == []


def test_a_deleted_statement_is_not_imported_by_a_computer_that_never_saw_it(laptop, device):
    laptop.import_notes(text="- Plays the oboe\n- Keeps bees")
    laptop.sync()
    laptop.delete(laptop.id_of("Keeps bees"))
    settle(laptop)
    before = files_of(laptop.folder)
    assert (laptop.sync().sent, files_of(laptop.folder)) == (0, before)
    assert device("new").joined().import_notes(text="- Keeps bees").added == 0


def test_a_sealed_folder_is_not_given_to_a_namesake_with_a_remote(laptop, desktop, home):
    ToolUser(laptop, clone(home, "acme/api", None))("remember", text="The launch is in May")
    laptop.seal("api")
    beta = ToolUser(desktop, clone(home, "beta/api", "git@example.com:beta/api.git"))
    beta("remember", text="Beta pays late")
    settle(laptop, desktop)
    assert "launch" not in beta("memories")
    assert "launch" not in ToolUser(desktop)("memories")


def test_a_subfolder_of_a_folder_that_another_computer_sealed_is_inside(laptop, desktop, home):
    for side in ("here", "there"):
        (home / side / "acme/docs").mkdir(parents=True)
    ToolUser(laptop, home / "here/acme")("remember", text="The launch is in May")
    laptop.seal("acme")
    settle(laptop, desktop)
    ToolUser(desktop, home / "there/acme/docs")("remember", text="The budget is small")
    settle(desktop, laptop)
    assert ToolUser(desktop)("memories") == ToolUser(laptop)("memories") == "No memories."
