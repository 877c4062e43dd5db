"""The window's import: a preview, what the user picks from it, and undoing that."""

import os
from itertools import count

import pytest

from esfis.core.importers import requests
from esfis.core.importers.preview import take_back
from tests.durability.tools import assert_the_log_agrees, write_notes
from tests.support.undo import Steps, in_force

PORT, OTHER_PORT = "Staging listens on port 5434", "Staging listens on port 5435"
PNPM, VAN, OBOE = "Install packages with pnpm", "The van is in bay 4", "Ana plays the oboe"
_TIMES = count(1_700_000_000, 100)


@pytest.fixture
def steps(store):
    return Steps(store)


@pytest.fixture
def file(home):
    (home / "notes").mkdir()
    return write(home / "notes/CLAUDE.md", PORT, PNPM)


def write(path, *statements):
    return save(path, "".join(f"- {text}\n" for text in statements))


def describe(path, body):
    return save(path, f"---\ndescription: Staging\n---\n{body}\n")


def save(path, text):
    path.write_text(text)
    os.utime(path, (moment := next(_TIMES), moment))
    return path


def texts(store, **filters):
    return sorted(one.text for one in store.memories(**filters).memories)


def refreshed(store, *paths):
    for path in paths:
        save(path, path.read_text())
    assert store.refresh_imports()
    return texts(store)


def test_a_preview_writes_nothing(store, steps, file):
    assert list(steps.preview(file)) == [PORT, PNPM]
    assert (texts(store), store.imports()) == ([], [])


def test_a_preview_has_the_files_of_the_current_project_too(store, steps, repository, monkeypatch):
    write(repository("shop") / "AGENTS.md", PNPM)
    monkeypatch.chdir("shop")
    shown = list(steps.preview(all_files=True))
    steps.import_picked(all_files=True)
    assert shown == texts(store) == [PNPM]


def test_what_is_unticked_stays_out_until_it_is_imported_again(store, steps, file):
    assert steps.import_picked(file, unticked=frozenset([steps.preview(file)[PORT].key])).added == 1
    write(file, VAN, PORT, PNPM)
    assert refreshed(store) == [PNPM, VAN]
    assert steps.import_picked(file).added == 1


def test_a_copy_of_what_is_unticked_stays_out(store, steps, file):
    copy = write(file.with_name("GEMINI.md"), PORT, VAN)
    shown = steps.preview(file.parent, all_files=True)
    unticked = frozenset([shown[PORT].key, shown[PNPM].key])
    steps.import_picked(file.parent, all_files=True, unticked=unticked)
    assert texts(store) == refreshed(store, copy) == [VAN]


def test_what_is_unticked_in_a_folder_stays_out_of_a_file_that_is_watched(store, steps, file):
    store.import_notes(file)
    write(file, PORT, PNPM, VAN)
    steps.import_picked(file.parent, unticked=frozenset([steps.preview(file.parent)[VAN].key]))
    assert refreshed(store, file) == [PNPM, PORT]


def test_an_edit_or_an_ending_can_be_unticked(store, steps, file):
    store.import_notes(file)
    shown = steps.preview(write(file, OTHER_PORT))
    assert [one.outcome for one in shown.values()] == ["ended", "updated"]
    steps.import_picked(file, unticked=frozenset(one.key for one in shown.values()))
    assert texts(store) == refreshed(store, file) == [PNPM, PORT]


@pytest.mark.parametrize("put", [write, describe])
def test_a_chosen_kind_outlasts_an_edit_and_a_move(store, steps, file, put):
    file = put(file.rename(file.with_name("staging.md")), PORT)
    (shown,) = steps.preview(file.parent, all_files=True).values()
    steps.import_picked(file.parent, all_files=True, kinds={shown.key: "instruction"})
    put(file, OTHER_PORT)
    store.refresh_imports()
    (folder := file.with_name("ops")).mkdir()
    file.rename(folder / file.name)
    assert store.refresh_imports().moved == 1
    store.approve(*(one.id for one in store.pending()))
    (memory,) = store.memories().memories
    assert (memory.kind, OTHER_PORT in memory.text) == ("instruction", True)


def test_pasted_text_is_picked_and_undone(store, steps, set_clock):
    text = f"- {PORT}\n- {PNPM}\n- {VAN}"
    shown = steps.preview(text=text)
    set_clock("2030-01-01T10:00")
    picks = {"unticked": frozenset([shown[VAN].key]), "kinds": {shown[PNPM].key: "instruction"}}
    steps.import_picked(text=text, **picks)
    assert (texts(store, kind="fact"), texts(store, kind="instruction")) == ([PORT], [PNPM])
    assert (steps.undo(), texts(store)) == (0, [])
    assert steps.import_picked(text=text).added == 3


def test_what_assistants_keep_is_offered_until_it_is_watched(store, steps, home):
    assert requests.on_this_machine(store.context) == []
    (notes := home / ".claude/projects/-srv-shop/memory").mkdir(parents=True)
    write_notes(notes, [VAN, OBOE])
    rules = write(home / ".claude/CLAUDE.md", PNPM)
    assert requests.on_this_machine(store.context) == [(None, 2), (rules, 1)]
    steps.import_picked()
    assert requests.on_this_machine(store.context) == [(rules, 1)]


def test_a_first_import_is_undone_and_no_longer_watched(store, steps, file):
    steps.import_picked(file)
    assert (steps.undo(), texts(store), store.imports()) == (0, [], [])
    assert store.refresh_imports() is None
    assert steps.import_picked(file).added == 2


@pytest.mark.parametrize("is_pinned", [False, True])
@pytest.mark.parametrize("is_folder_watched", [False, True])
def test_an_import_of_changes_is_undone_until_it_is_made_again(
    store, steps, file, is_folder_watched, is_pinned
):
    store.import_notes(
        file.parent if is_folder_watched else file, all_files=True, as_instructions=True
    )
    for id in (1, 2) if is_pinned else ():
        store.pin(id)
    before, watched = in_force(store), store.imports()
    write(file, OTHER_PORT, VAN)
    for _ in range(2):
        imported = steps.import_picked(file)
        assert (imported.added, imported.updated, imported.ended) == (1, 1, 1)
        assert texts(store) == [OTHER_PORT, VAN]
        assert (steps.undo(), in_force(store), store.imports()) == (0, before, watched)
        store.rebuild()
        assert refreshed(store, file) == [PNPM, PORT]
    assert_the_log_agrees()


def test_what_was_unticked_stays_out_after_an_undo(store, steps, file):
    store.import_notes(file.parent, all_files=True)
    shown = steps.preview(write(file, PORT, PNPM, VAN, OBOE))
    steps.import_picked(file, unticked=frozenset([shown[VAN].key]))
    steps.undo()
    assert refreshed(store, file) == [PNPM, PORT]


def test_a_note_whose_import_was_undone_follows_its_next_edit(store, steps, home):
    store.import_notes(note := describe(home / "staging.md", PORT))
    steps.import_picked(describe(note, OTHER_PORT))
    steps.undo()
    assert refreshed(store, note) == [PORT]
    assert refreshed(store, describe(note, VAN)) == [VAN]


@pytest.mark.parametrize("is_pinned", [False, True])
def test_what_was_taken_back_is_watched_again(store, steps, file, is_pinned):
    store.import_notes(file.parent, all_files=True, as_instructions=True)
    if is_pinned:
        store.pin(1)
    before, watched = in_force(store), store.imports()
    take_back(store.context, steps.new(), file)
    assert texts(store) == []
    assert (steps.undo(), in_force(store), store.imports()) == (0, before, watched)
    refreshed(store, write(file, OTHER_PORT, PNPM))
    store.approve(*(one.id for one in store.pending()))
    assert texts(store) == [PNPM, OTHER_PORT]


def test_an_import_is_undone_after_what_followed_it(store, steps, file):
    steps.import_picked(file)
    store.correct(OBOE, id=1, caller=steps.new())
    store.forget(2, caller=steps.new())
    take_back(store.context, steps.new(), file)
    assert ([steps.undo() for _ in range(4)], texts(store), store.imports()) == ([0] * 4, [], [])
    assert steps.import_picked(file).added == 2


def test_an_undone_change_leaves_a_statement_following_its_file(store, steps, file):
    store.import_notes(file)
    store.correct(OBOE, id=1, caller=steps.new())
    store.forget(2, caller=steps.new())
    steps.undo(), steps.undo()
    assert refreshed(store, write(file, OTHER_PORT)) == [OTHER_PORT]


def test_an_undone_restore_does_not_keep_a_statement_out(store, steps, file):
    store.import_notes(file)
    store.unimport(file)
    store.restore(1, caller=steps.new())
    steps.undo()
    assert store.import_notes(file).added == 2
