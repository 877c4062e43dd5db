from datetime import date

import pytest
from PySide6.QtCore import QDate, Qt, QUrl
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QMessageBox

from esfis.ui import theme
from esfis.ui.recall.browser import SAMPLE
from esfis.ui.recall.dialogs import DeleteDialog, MoveDialog
from esfis.ui.recall.editor import Editor
from esfis.ui.window import SIZE
from tests.benchmarks import stores, suites
from tests.ui.conftest import PORT, SISTER, TABS, texts


def runs(detail, behind):
    """The stretches of the detail pane that have this colour behind them."""
    block, found = detail.document().begin(), []
    while block.isValid():
        marked = (r for r in block.textFormats() if r.format.background().color() == QColor(behind))
        found += (block.text()[r.start : r.start + r.length] for r in marked)
        block = block.next()
    return found


def test_typing_searches_by_meaning_and_highlights_words(user, browser, assistant):
    user.qtbot.keyClicks(browser.filters.search, "Where does her sister live?")
    recalled = assistant.recall("Where does her sister live?").memories
    user.sees(lambda: browser.list.memories.score(0) == recalled[0].score)
    assert browser.list.selected_ids() == [1]
    browser.filters.search.setText("stag")
    user.sees(lambda: runs(browser.detail, theme.LIGHT.marked) == ["Staging"])
    browser.filters.search.setText("How do volcanoes form?")
    user.sees_rows()


def test_filters_narrow_the_list(user, browser, assistant):
    assistant.forget(1)
    filters = browser.filters
    for choice, label, ids in [
        (filters.kind, "Instruction", [3]),
        (filters.state, "Forgotten", [1]),
        (filters.source, "Cursor", [3, 2]),
    ]:
        user.picks(choice, label)
        user.sees_rows(*ids)
        choice.setCurrentIndex(0)
    user.clicks(filters.by_date)
    filters.as_of.day.setDate(QDate(2020, 1, 1))
    user.clicks(filters.as_of.is_on)
    user.sees_rows()
    user.clicks(filters.by_date)
    user.sees_rows(3, 2)


def test_sorting_a_date_range_and_clearing_them(user, assistant, set_clock):
    for day, text in (("01", PORT), ("05", TABS), ("09", SISTER)):
        set_clock(f"2026-03-{day}T10:00")
        assistant.remember(text)
    assistant.recall("Which port does staging listen on?")
    browser = user.open().recall.browser
    filters = browser.filters
    for order, ids in {
        "A to Z": (2, 3, 1),
        "Most used first": (1, 3, 2),
        "Oldest first": (1, 2, 3),
    }.items():
        user.picks(filters.order, order)
        user.sees_rows(*ids)
    assert not browser.clear.isVisible()
    user.clicks(filters.by_date)
    for end, day, ids in (filters.since, 5, (2, 3)), (filters.until, 5, (2,)):
        end.day.setDate(QDate(2026, 3, day))
        user.clicks(end.is_on)
        user.sees_rows(*ids)
    user.picks(filters.kind, "Instruction")
    filters.search.setText("tabs")
    user.clicks(browser.clear)
    user.sees_rows(1, 2, 3)


def test_a_dozen_rows_fit_the_window_as_it_opens(user, browser):
    user.window.resize(SIZE)
    user.sees(lambda: browser.list.viewport().height() // browser.list.rowHeight(0) >= 12)


def test_home_and_end_move_the_selection_so_that_del_forgets_what_is_outlined(user, assistant):
    stores.add_in_bulk(assistant, map(suites.Item, suites.generated(60)))
    browser = user.open().recall.browser
    user.selects(30)
    browser.list.setFocus()
    for keys, selected in (
        ("End", 1),
        ("Home", 60),
        ("Ctrl+End", 1),
        ("Ctrl+Up", 2),
        ("Ctrl+Home", 60),
    ):
        user.presses(keys)
        assert browser.list.selected_ids() == [selected]
    user.sees(lambda: list(browser.commands.ids) == [60])
    user.presses("Del")
    user.sees(lambda: not assistant.get(60).active)
    assert assistant.memories().total == 59


@pytest.mark.parametrize("before", [100, 1000])
def test_a_long_memory_shows_the_passage_that_matched(user, browser, assistant, before):
    passage = "The boiler valve is behind the kitchen door."
    filler = "A line of the minutes.\n"
    assistant.remember(f"{filler * before}\n{passage}\n\n{filler * 100}", summary="The flat")
    browser.filters.search.setText("boiler valve")
    user.sees(lambda: browser.list.memories.search and browser.list.selected_ids() == [4])
    user.sees(lambda: (row := browser.list.memories.row(0)) and passage in row.passage)
    user.sees(lambda: runs(browser.detail, theme.LIGHT.marked) == ["boiler", "valve"])
    match = browser.detail.cursorRect(browser.detail.document().find("boiler"))
    assert browser.detail.viewport().rect().contains(match)


def test_cues_can_be_seen_changed_and_removed(user, browser, assistant):
    assistant.correct(id=1, cues=["a visit to the north"])
    user.selects(1)
    user.sees(lambda: "Cues: a visit to the north" in browser.detail.toPlainText())
    for typed, cues in ("a visit; presents", ("a visit", "presents")), ("", ()):
        user.triggers(browser.commands.edit)
        editor = user.sees_dialog(Editor)
        editor.cues.setText(typed)
        user.clicks(editor.confirm)
        user.sees(lambda cues=cues: assistant.get(1).cues == cues)
        user.sees(lambda cues=cues: ("presents" in browser.detail.toPlainText()) == bool(cues))
    assert assistant.memories(include_inactive=True).total == 3


def test_a_similar_memory_can_be_replaced_from_the_notice(user, browser, assistant):
    browser.add()
    editor = user.sees_dialog(Editor)
    editor.text.setPlainText("La seva germana viu a Lleida")
    user.clicks(editor.confirm)
    user.sees_notice("Similar to #1")
    assert user.window.banner.other_action.text() == "Replace #1"
    user.clicks(user.window.banner.other_action)
    user.sees_rows(4, 3, 2)
    assert assistant.get(1).superseded_by == 4
    user.undoes()
    assert texts(assistant, kind="fact").count(SISTER) == 1
    assert assistant.get(4).active


def test_typing_a_project_replaces_what_the_box_showed(user, browser, assistant):
    user.selects(1)
    user.triggers(browser.commands.move)
    dialog = user.sees_dialog(MoveDialog)
    dialog.activateWindow()
    user.sees(dialog.project.hasFocus)
    user.qtbot.keyClicks(dialog.project, "botiga")
    user.qtbot.keyClick(dialog.project, Qt.Key.Key_Return)
    user.sees_notice(f"Moved “{SISTER}” to botiga.")
    assert assistant.get(4).project == "botiga"


def test_the_history_shows_what_changed_and_restores_a_version(user, browser, assistant):
    assistant.correct("Staging listens on port 6000", id=2, confidence="low", reason="new host")
    user.selects(4)
    user.sees(lambda: runs(browser.detail, theme.LIGHT.added) == ["6000"])
    assert runs(browser.detail, theme.LIGHT.removed) == ["5434"]
    assert "port 5434 → 6000" in browser.detail.toPlainText()
    for line in ("Project: shop", "Source: Cursor", "Confidence: High → Low", "Reason: new host"):
        assert line in browser.detail.toPlainText()
    browser.detail.anchorClicked.emit(QUrl("2"))
    user.sees_rows(5, 3, 1)
    assert assistant.get(5).text == PORT


def test_a_long_text_is_shown_whole_on_request(user, browser, assistant):
    assistant.remember("A line of the minutes.\n" * 1000 + "The last word.")
    user.selects(4)
    user.sees(lambda: "Show all" in browser.detail.toPlainText())
    browser.detail.anchorClicked.emit(QUrl("whole"))
    assert "The last word." in browser.detail.toPlainText()


def test_adding(user, browser, assistant):
    user.presses("Ctrl+N")
    editor = user.sees_dialog(Editor)
    user.clicks(editor.confirm)
    user.sees(lambda: editor.problem.text() == "The text is empty.")
    editor.text.setPlainText(f"Costa 5\u00a0€.\nThe token is ghp_{'a1' * 18}")
    editor.project.setEditText("sh")
    editor.expires.click()
    user.clicks(editor.confirm)
    user.sees(editor.secrets.isVisible)
    user.clicks(editor.confirm)
    user.sees_notice("as #4. Secrets were taken out: GitHub token.")
    user.sees(lambda: browser.list.selected_ids() == [4])
    saved = assistant.get(4)
    assert saved.text == "Costa 5\u00a0€.\nThe token is [redacted GitHub token]"
    assert (saved.source, saved.project, bool(saved.expires_at)) == ("app", "sh", True)


def test_editing_keeps_what_was_not_touched(user, browser, assistant):
    old = assistant.correct("Ports\u2028list", id=2, summary="Ports", expires_at="12h").memory
    user.selects(4)
    user.presses("Ctrl+E")
    editor = user.sees_dialog(Editor)
    user.picks(editor.confidence, "Not stated")
    user.clicks(editor.confirm)
    user.sees_rows(5, 3, 1)
    new = assistant.get(5)
    assert (new.supersedes, new.confidence) == (4, None)
    for field in ("text", "summary", "project_id", "expires_at", "kind"):
        assert getattr(new, field) == getattr(old, field)


def test_an_edit_of_what_an_assistant_just_changed_is_not_lost(user, browser, assistant):
    user.selects(2)
    user.triggers(browser.commands.edit)
    editor = user.sees_dialog(Editor)
    editor.text.insertPlainText(", over TLS")
    assistant.correct("Staging listens on port 6000", id=2)
    user.clicks(editor.confirm)
    user.sees(lambda: "changed meanwhile" in editor.problem.text())
    user.clicks(editor.confirm)
    user.sees_rows(5, 3, 1)
    assert assistant.get(5).text == f"{PORT}, over TLS"


def test_a_selection_changes_kind_and_project(user, browser, assistant):
    user.selects(1, 2)
    user.triggers(browser.commands.make_instruction)
    user.sees_notice(f"Made an instruction of “{SISTER}” and 1 more.")
    assert texts(assistant, kind="instruction") == [PORT, SISTER, TABS]
    user.selects(3, 4)
    user.triggers(browser.commands.move)
    dialog = user.sees_dialog(MoveDialog)
    user.picks(dialog.project, "shop")
    user.clicks(dialog.confirm)
    user.sees(lambda: len(texts(assistant, project="shop")) == 3)


def test_keys_forget_nothing_from_the_search_box_or_another_tab(user, browser, assistant):
    user.selects(1)
    user.presses("Ctrl+F")
    user.presses("Del")
    user.presses("Ctrl+3")
    assert not browser.commands.forget.isEnabled()
    assistant.remember("Plays the oboe")
    user.sees_rows(4, 3, 2, 1)


def test_restoring(user, browser, assistant):
    assistant.forget(1)
    user.sees_rows(3, 2)
    user.picks(browser.filters.state, "Forgotten")
    user.selects(1)
    user.triggers(browser.commands.restore)
    user.sees(lambda: SISTER in texts(assistant))
    user.sees_rows()


def test_restore_is_enabled_only_if_something_can_be_restored(user, assistant):
    stores.add_in_bulk(assistant, map(suites.Item, suites.generated(SAMPLE + 5)))
    browser = user.open().recall.browser
    user.selects(*range(1, SAMPLE + 6))
    assert browser.commands.forget.isEnabled()
    assert not browser.commands.restore.isEnabled()
    assert not browser.commands.make_fact.isEnabled()


def test_deleting_asks_first_and_erases(user, browser, assistant, log):
    user.selects(1)
    user.triggers(browser.commands.delete)
    user.sees_dialog(DeleteDialog).reject()
    user.selects(2, 3)
    user.triggers(browser.commands.delete)
    dialog = user.sees_dialog(DeleteDialog)
    user.clicks(dialog.confirm)
    user.sees_notice("Deleted 2 memories.")
    assert texts(assistant, include_inactive=True) == [SISTER]
    assert PORT not in log.read_text(encoding="utf-8")


def test_a_scrub_names_another_memory_with_the_text(user, browser, assistant):
    copy = assistant.remember(PORT, project="other").memory
    user.window.recall.operations.delete([2])
    user.sees_notice(
        f"also in #{copy.id}. To erase it there, run: esfis --delete {copy.id} --scrub"
    )


def test_a_day_of_the_chart_shows_its_changes(user, assistant, set_clock):
    for day, text in (("01", SISTER), ("05", PORT), ("09", TABS)):
        set_clock(f"2026-03-{day}T10:00")
        assistant.remember(text)
    assistant.forget(1)
    browser = user.open().recall.browser
    user.sees(lambda: "added" in browser.chart.describe(date(2026, 3, 9)))
    bar = browser.chart.bar(date(2026, 3, 9)).center().toPoint()
    user.qtbot.mouseClick(browser.chart, Qt.MouseButton.LeftButton, pos=bar)
    user.sees_rows(3, 1)
    assert browser.count.text().endswith("1 added, 1 forgotten")
    user.qtbot.keyClick(browser.chart, Qt.Key.Key_Left)
    user.sees_rows(2)
    user.clicks(browser.clear)
    user.sees_rows(3, 2)


def test_an_assistants_writes_keep_the_selection_and_the_scroll(user, assistant):
    stores.add_in_bulk(assistant, map(suites.Item, suites.generated(150)))
    memories = user.open().recall.browser.list
    user.selects(70, 71, 90)
    memories.verticalScrollBar().setValue(memories.rowHeight(0) * 75 + 7)

    def top():
        row = memories.rowAt(0)
        return memories.memories.ids[row], memories.rowViewportPosition(row)

    assert top() == (75, -7)
    assistant.forget(5, 140, 141)
    assistant.remember(SISTER)
    user.sees(lambda: memories.memories.ids[0] == 151)
    assert top() == (75, -7)
    assert memories.selected_ids() == [90, 71, 70]


def test_the_model_keeps_qts_contract(user, browser, assistant, qtmodeltester):
    qtmodeltester.check(browser.list.memories)
    assistant.correct("Staging listens on port 6000", id=2)
    user.sees_rows(4, 3, 1)
    read_out = Qt.ItemDataRole.AccessibleTextRole
    assert "shop" in user.sees(lambda: browser.list.memories.index(0).data(read_out))


def test_the_selection_follows_a_new_version_and_never_strays(user, browser, assistant):
    user.selects(2)
    assistant.correct("Staging listens on port 6000", id=2)
    user.sees(lambda: browser.list.selected_ids() == [4])
    assistant.forget(4)
    user.sees_rows(3, 1)
    user.sees(lambda: browser.detail.toPlainText().startswith("Select a memory"))
    assert browser.list.selected_ids() == []
    user.selects(3)
    user.triggers(browser.commands.forget)
    user.sees(lambda: browser.list.selected_ids() == [1])


def test_nothing_acts_on_a_list_that_a_search_is_about_to_replace(user, browser):
    user.selects(3)
    browser.filters.search.setText("staging")
    assert not browser.commands.forget.isEnabled()
    user.sees(lambda: list(browser.commands.ids) == [2])


def test_escape_asks_before_losing_what_was_typed(user, browser):
    browser.add()
    editor = user.sees_dialog(Editor)
    editor.text.insertPlainText("Half a thought")
    editor.reject()
    user.clicks(user.sees_dialog(QMessageBox).button(QMessageBox.StandardButton.Cancel))
    assert editor.isVisible()
