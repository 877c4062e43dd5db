import json
import threading

import pytest
from PySide6.QtWidgets import QMessageBox

from esfis.ui.observe.chooser import Chooser
from tests.support.exports import THREE, chatgpt, write, zipped
from tests.support.model_server import Reply, failing, proposing
from tests.ui.conftest import texts

CHAT = "User: I moved: I live in Vic now. I play the oboe. Always answer in Catalan."
PROPOSED = proposing(
    ("The user lives in Vic", "I live in Vic now"),
    ("Plays the oboe", "I play the oboe"),
    ("Answer in Catalan", "Always answer in Catalan"),
    ("Owns a yacht", "my yacht is blue"),
)
TWO_PARTS = f"{CHAT} {'word ' * 900}\nUser: I keep bees. {'word ' * 900}"
BEES = proposing(("Keeps bees", "I keep bees"))


@pytest.fixture
def tab(user, server, assistant):
    assistant.remember("The user lives in Reus", confidence="high")
    assistant.remember("plays the oboe.")
    window = user.open()
    user.presses("Ctrl+1")
    return window.observe


def observe(user, tab, text, cards):
    tab.text.setPlainText(text)
    user.clicks(tab.go)
    user.sees(lambda: len(tab.cards) == cards)
    return list(tab.cards.values())


def test_it_says_where_the_text_will_go(user, tab, server, configure):
    assert f"a server on this computer, at 127.0.0.1:{server.server_port}" in tab.destination.text()
    configure(**server.settings("ollama", model="glm-4.6:cloud"))
    user.sees(lambda: "its cloud service" in tab.destination.text())
    assert "will leave this computer, for glm" in tab.destination.text()
    configure(**server.settings("olama"))
    user.sees(lambda: "Observe sends nothing" in tab.destination.text())
    configure()
    user.sees(lambda: "leave this computer, for claude" in tab.destination.text())
    assert "api.anthropic.com" in tab.destination.text()
    configure(observe_provider="ollama", observe_endpoint="http://attic.example/v1")
    user.sees(lambda: "unencrypted" in tab.destination.text())


def test_proposals_are_reviewed_before_anything_is_saved(user, tab, server, assistant):
    server.replies = [failing(503), PROPOSED]
    vic, oboe, catalan, yacht = cards = observe(user, tab, CHAT, 4)
    assert [(card.tick.text(), card.tick.isChecked()) for card in cards] == [
        ("Similar to #1", True),
        ("Already known as #2", False),
        ("New", True),
        ("New", False),
    ]
    assert yacht.doubt.isVisible()
    assert assistant.memories().total == 2

    user.picks(vic.outcome, "Replace #1")
    user.picks(catalan.kind, "Instruction")
    oboe.text.setPlainText("Has a sister called Berta")
    user.sees(lambda: oboe.tick.text() == "New")
    user.clicks(oboe.tick)
    tab.project.setEditText("shop")
    user.clicks(tab.save)
    user.sees_notice("Saved “The user lives in Vic” and 2 more.")
    saved = [assistant.get(memory_id) for memory_id in (3, 4, 5)]
    assert [(m.text, m.kind, m.supersedes, m.project, m.source) for m in saved] == [
        ("The user lives in Vic", "fact", 1, None, "observe"),
        ("Has a sister called Berta", "fact", None, "shop", "observe"),
        ("Answer in Catalan", "instruction", None, "shop", "observe"),
    ]
    assert list(tab.cards.values()) == [yacht]
    user.undoes()
    assert set(texts(assistant)) == {"The user lives in Reus", "plays the oboe."}


def test_the_count_is_of_what_is_new_and_follows_the_language(user, tab, server, configure):
    server.replies = [PROPOSED]
    observe(user, tab, CHAT, 4)
    user.sees(lambda: tab.message.text() == "Found 2 new things to keep.")
    configure(**server.settings("ollama"), language="ca")
    user.sees(lambda: "2 coses noves" in user.window.observe.message.text())


def test_escape_cancels(user, tab, server):
    server.replies = [Reply(hangs=True)]
    observe(user, tab, CHAT, 0)
    user.sees(lambda: server.requests)
    user.presses("Escape")
    user.sees(lambda: "Cancelled" in tab.message.text())


def test_a_proposal_that_cannot_be_saved_stays_with_its_cause(user, tab, server, assistant):
    server.replies = [PROPOSED]
    vic, *_ = observe(user, tab, CHAT, 4)
    user.picks(vic.outcome, "Replace #1")
    assistant.forget(1)
    user.clicks(tab.save)
    user.sees_notice("Saved “Answer in Catalan”.")
    assert "has changed" in vic.problem.text()
    assert vic.tick.text() == "New"


@pytest.mark.parametrize("stop", ["cancel", "fault"])
def test_a_stop_loses_nothing_and_can_be_continued(user, tab, server, stop):
    server.replies = [PROPOSED, Reply(hangs=True) if stop == "cancel" else failing(503)]
    observe(user, tab, TWO_PARTS, 4)
    if stop == "cancel":
        user.sees(lambda: len(server.requests) == 2)
        user.clicks(tab.cancel)
    user.sees(tab.go.isVisible)
    assert ("Cancelled" if stop == "cancel" else "busy or failing") in tab.message.text()
    assert len(server.requests) == (2 if stop == "cancel" else 5)
    assert (tab.text.toPlainText(), tab.go.text()) == (TWO_PARTS, "Continue")

    server.replies, server.requests = [BEES], []
    user.clicks(tab.go)
    user.sees(lambda: len(tab.cards) == 5)
    assert len(server.requests) == 1


@pytest.mark.parametrize("route", ["drop", "open"])
def test_a_transcript_is_shown_as_it_will_be_sent(user, tab, home, route):
    path = home / "session.jsonl"
    path.write_text(json.dumps({"type": "user", "message": {"content": "I keep bees"}}))
    tab.text.setPlainText("Pasted before")
    if route == "drop":
        user.drops(path)
    else:
        user.presses("Ctrl+O")
        user.chooses_file(path)
    user.sees(lambda: tab.text.toPlainText() == "User: I keep bees\n\n")
    tab.text.undo()
    assert tab.text.toPlainText() == "Pasted before"


def test_a_file_that_is_not_text_leaves_the_box_alone(user, tab, home):
    (home / "photo.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xff")
    tab.text.setPlainText(CHAT)
    user.drops(home / "photo.png")
    user.sees(lambda: "not text" in tab.message.text())
    assert tab.text.toPlainText() == CHAT


def test_a_change_of_language_keeps_the_work_in_hand(user, tab, server):
    server.replies = [PROPOSED, Reply(hangs=True)]
    observe(user, tab, TWO_PARTS, 4)[0].text.setPlainText("Viu a Vic")
    user.picks(user.window.settings.language, "Català")
    user.sees(lambda: user.window.tabs.tabText(0) == "Observa")
    tab = user.window.observe
    assert tab.text.toPlainText() == TWO_PARTS
    assert next(iter(tab.cards.values())).text.toPlainText() == "Viu a Vic"
    user.clicks(tab.cancel)
    user.sees(lambda: "cancel·lat" in tab.message.text())


def test_closing_asks_about_unsaved_proposals(user, tab, server):
    server.replies = [PROPOSED]
    observe(user, tab, CHAT, 4)
    assert not user.window.close()
    user.clicks(user.sees_dialog(QMessageBox).button(QMessageBox.StandardButton.Discard))
    user.sees(user.window.isHidden)


def test_replacing_an_instruction_keeps_it_one(user, tab, server, assistant):
    assistant.remember("Always answer in Spanish", kind="instruction")
    server.replies = [proposing(("Always answer in Catalan", "Always answer in Catalan"))]
    (card,) = observe(user, tab, CHAT, 1)
    assert "#3 (Instruction)" in card.similar.text()
    user.picks(card.outcome, "Replace #3")
    user.clicks(tab.save)
    user.sees_notice("Saved “")
    assert assistant.get(4).kind == "instruction"


def test_a_longer_timeout_goes_on_from_where_it_stopped(user, tab, server, configure):
    server.replies = [PROPOSED, failing(400)]
    observe(user, tab, TWO_PARTS, 4)
    user.sees(tab.go.isVisible)
    configure(**server.settings(timeout_s=600))
    user.sees(lambda: user.window.session.config.observe_timeout_s == 600)
    assert tab.go.text() == "Continue"


def test_a_file_cannot_be_sent_before_all_of_it_is_there(user, tab, home):
    (home / "long.txt").write_text(f"{CHAT}\n" * 3000)
    tab.text.setPlainText(CHAT)
    user.drops(home / "long.txt")
    assert not tab.go.isEnabled()
    user.sees(tab.go.isEnabled)
    assert tab.text.toPlainText().count(CHAT) == 3000


def test_conversations_are_chosen_from_an_export(user, tab, home, server):
    user.drops(zipped(home / "export.zip", {"conversations.json": [*THREE, {"mapping": 7}]}))
    chooser = user.sees_dialog(Chooser)
    assert [one.title for one in chooser.list.rows] == ["Bees", "Oboe reeds", "Mudança a Vic"]
    assert not chooser.choose.isEnabled()
    user.ticks(chooser.list, 0)
    chooser.search.setText("MUDANCA")
    user.clicks(chooser.tick_all)
    assert "2 conversations" in chooser.total.text()
    user.clicks(chooser.choose)
    user.sees(lambda: "I keep bees" in tab.text.toPlainText())
    assert server.requests == []
    user.clicks(tab.go)
    user.sees(lambda: "nothing worth keeping" in tab.message.text())
    assert [("Vic" in r.conversation, "bees" in r.conversation) for r in server.requests] == [
        (True, False),
        (False, True),
    ]


def test_the_chooser_holds_back_a_choice_that_is_too_large(user, tab, home):
    user.drops(write(home / "big.json", [chatgpt("Big", "2026-03-02", "x" * 6_000_000), *THREE]))
    chooser = user.sees_dialog(Chooser)
    user.clicks(chooser.tick_all)
    assert "over the limit" in chooser.total.text()
    assert not chooser.choose.isEnabled()


def test_a_long_listing_can_be_cancelled(user, tab, home, monkeypatch):
    ended = threading.Event()

    def endless(_, on_step):
        try:
            while not ended.wait(0.01):
                on_step()
        finally:
            ended.set()

    monkeypatch.setattr("esfis.ui.observe.observer.open_conversations", endless)
    user.drops(home / "export.zip")
    user.clicks(tab.cancel)
    user.sees(lambda: ended.is_set() and tab.open.isEnabled())
