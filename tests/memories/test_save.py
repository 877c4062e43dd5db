import pytest

from esfis.core import Conflict, InvalidInput, MemoryNotFound


def texts(store, **filters):
    return [memory.text for memory in store.memories(**filters).memories]


def test_a_memory_keeps_every_field(store):
    saved = store.remember(
        "Desplega amb Kamal",
        kind="instruction",
        summary="Com es desplega",
        project="botiga",
        confidence="High",
        expires_at="2999-01-31",
    )
    memory = store.get(saved.memory.id)
    assert (saved.status, saved.memory) == ("saved", memory)
    assert (memory.kind, memory.summary, memory.project, memory.confidence, memory.source) == (
        "instruction",
        "Com es desplega",
        "botiga",
        "high",
        "api",
    )
    assert memory.expires_at.isoformat().startswith("2999-01-31T23:59:59")


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (" \n", {}, "empty"),
        ("é" * 131_073, {}, "256 KiB"),
        ("x" * 1001, {"kind": "instruction"}, "1,000"),
        ("a\0b", {}, "NUL"),
        ("a\ud800b", {}, "Unicode"),
        ("fine", {"confidence": "certain"}, "low, medium, high"),
        ("fine", {"kind": "note"}, "fact, instruction"),
        ("fine", {"expires_at": "next week"}, "2027-01-31"),
        ("fine", {"project": "current"}, "no current project"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_bad_input_is_refused_by_name_and_writes_nothing(store, log, text, options, cause):
    with pytest.raises(InvalidInput, match=cause):
        store.remember(text, **options)
    assert not log.exists()


def test_a_restatement_is_known_and_writes_nothing(store, log):
    first = store.remember("La Núria viu a Mataró.")
    before = log.read_bytes()
    again = store.remember("la nuria viu a mataro")
    assert (again.status, again.memory) == ("known", first.memory)
    assert log.read_bytes() == before


def test_forgotten_and_expired_memories_are_no_duplicates(store):
    store.forget(store.remember("Uses Vim").memory.id)
    store.remember("Uses Emacs", expires_at="2020-01-01")
    assert [store.remember(text).status for text in ("Uses Vim", "Uses Emacs")] == ["saved"] * 2


@pytest.mark.parametrize(
    "change", [{"kind": "instruction"}, {"confidence": "low"}, {"expires_at": "30d"}]
)
def test_the_same_words_with_a_stated_change_supersede(store, change):
    old = store.remember("Use pnpm", confidence="high").memory
    new = store.remember("use pnpm.", **change).memory
    assert (new.supersedes, store.get(old.id).superseded_by) == (old.id, new.id)
    assert new.confidence == change.get("confidence", "high")


def test_what_goes_unsaid_does_not_demote_a_memory(store):
    store.remember("Use pnpm", kind="instruction", confidence="high", expires_at="30d")
    assert store.remember("Use pnpm").status == "known"
    assert store.remember("Use pnpm", expires_at="never").memory.expires_at is None


def test_scope_decides_what_is_a_duplicate(store):
    one, two = (store.remember("Use pnpm", project=name) for name in ("one", "two"))
    wider = store.remember("Use pnpm")
    assert [one.status, two.status, wider.status] == ["saved"] * 3
    assert set(wider.replaced) == {one.memory.id, two.memory.id}
    assert store.remember("Use pnpm", project="three").memory == wider.memory


def test_a_write_for_one_project_never_ends_a_global_memory(store):
    store.remember("Allergic to penicillin")
    assert store.remember("Allergic to penicillin", project="trip", expires_at="2d").replaced == ()
    assert store.get(1).active


@pytest.mark.parametrize("expiry", ["7d", "2020-01-01"])
def test_an_expiry_sent_again_a_moment_later_is_not_new(store, set_clock, expiry):
    for moment in ("2026-03-01T10:00:00", "2026-03-01T10:00:30"):
        set_clock(moment)
        assert store.remember("Office closed", expires_at=expiry).memory.id == 1


def test_superseding_links_both_ways_with_the_reason(store):
    old = store.remember("Port 1", kind="instruction").memory
    new = store.remember("Port 2", supersedes=old.id, reason="moved").memory
    old = store.get(old.id)
    assert (old.active, old.superseded_by, old.end_reason) == (False, new.id, "moved")
    assert (new.supersedes, new.kind) == (old.id, "instruction")
    assert store.lineage(old.id) == store.lineage(new.id) == [old, new]


def test_superseding_names_what_is_wrong(store):
    store.remember("Port 1")
    store.remember("Port 2", supersedes=1)
    store.remember("Port 3", supersedes=2)
    with pytest.raises(MemoryNotFound):
        store.remember("Port 4", supersedes=10**30)
    with pytest.raises(Conflict, match="current version is #3") as conflict:
        store.remember("Port 4", supersedes=1)
    assert conflict.value.current_id == 3


def test_superseding_with_what_is_already_known_merges_the_two(store):
    store.remember("Lives in Vic")
    store.remember("Lives in Olot")
    for _ in range(2):
        assert store.remember("lives in Olot", supersedes=1).memory.id == 2
    assert texts(store) == ["Lives in Olot"]


@pytest.mark.parametrize(
    "write",
    [
        lambda store: store.remember("Port 2", supersedes=1, reason="moved"),
        lambda store: store.correct("Port 2", id=1),
        lambda store: store.correct("1 and 2", id=1, old_text="1"),
        lambda store: store.forget(1),
        lambda store: store.delete(1).ids,
    ],
)
def test_repeating_a_write_gives_the_same_and_changes_nothing(store, log, write):
    store.remember("Port 1")
    first, before = write(store), log.read_bytes()
    assert write(store) == first
    assert log.read_bytes() == before


def test_a_correction_inherits_unless_told_otherwise(store):
    old = store.remember(
        "Respon en catala", kind="instruction", project="web", confidence="low", expires_at="9d"
    ).memory
    new = store.correct("Respon en català", id=old.id, confidence="high").memory
    assert (new.text, new.confidence) == ("Respon en català", "high")
    assert (new.kind, new.project, new.expires_at) == (old.kind, old.project, old.expires_at)
    moved = store.correct(new.text, id=new.id, project="everywhere", expires_at="never").memory
    assert (moved.project, moved.expires_at) == (None, None)


def test_a_correction_replaces_one_passage(store):
    store.remember("Deploys run on Monday. Backups run nightly.", summary="Monday deploys")
    new = store.correct("Tuesday", id=1, old_text="Monday").memory
    assert (new.text, new.summary) == (
        "Deploys run on Tuesday. Backups run nightly.",
        "Tuesday deploys",
    )
    for passage, count in (("run", 2), ("Sunday", 0)):
        with pytest.raises(InvalidInput, match=f"appears {count} times"):
            store.correct("x", id=new.id, old_text=passage)


def test_a_summary_can_be_corrected_by_itself(store):
    store.remember("See the gateway's settings.", summary="Calls time out after 8 seconds")
    for _ in range(2):
        new = store.correct("10", id=store.lineage(1)[-1].id, old_text="8").memory
        assert (new.id, new.text) == (2, "See the gateway's settings.")
    again = store.correct("Requests", id=2, old_text="Calls").memory
    assert again.summary == "Requests time out after 10 seconds"


def test_a_whole_new_text_drops_the_old_summary(store):
    store.remember("Deploys run on Monday", summary="Monday deploys")
    assert store.correct("Deploys are continuous", id=1).memory.summary is None


def test_restoring_adds_the_memory_again_without_a_past_expiry(store):
    store.remember("On call", expires_at="2020-01-01", confidence="low")
    restored = store.restore(1)
    memory = restored.memory
    assert (memory.id, memory.restores, memory.expires_at, memory.confidence) == (2, 1, None, "low")
    assert store.restore(1).memory == memory
    assert store.restore(2).status == "known"


def test_two_versions_are_never_both_restored(store):
    store.remember("Lives in Reus")
    store.correct("Lives in Vic", id=1)
    store.forget(2)
    store.restore(1)
    with pytest.raises(Conflict, match="current version is #3"):
        store.correct("Lives in Olot", id=2)
    assert store.restore(2).memory.supersedes == 3
    assert [memory.text for memory in store.memories().memories] == ["Lives in Vic"]


def test_restoring_an_old_version_supersedes_the_current_one(store):
    store.remember("Port 1")
    store.correct("Port 2", id=1)
    store.forget(2)
    store.restore(2)
    assert store.restore(1).replaced == (3,)
    assert texts(store) == ["Port 1"]
    assert [memory.id for memory in store.lineage(2)] == [1, 2, 3, 4]


def test_as_of_shows_what_was_believed_then(store, set_clock):
    set_clock("2026-03-01T10:00")
    store.remember("Harbour office")
    store.remember("Temporary office pass", expires_at="2026-03-10")
    set_clock("2026-04-01T10:00")
    store.correct("Hill office", id=1)
    set_clock("2026-05-01T10:00")
    store.forget(3)

    believed = {
        "2026-02-28": set(),
        "2026-03-10": {"Harbour office", "Temporary office pass"},
        "2026-03-11": {"Harbour office"},
        "2026-04-01T09:59": {"Harbour office"},
        "2026-04-01": {"Hill office"},
        None: set(),
    }
    for when, expected in believed.items():
        assert set(texts(store, as_of=when)) == expected
        assert {m.memory.text for m in store.recall("office", as_of=when).memories} == expected
    assert len(texts(store, include_inactive=True)) == 3
    assert len(texts(store, include_inactive=True, as_of="2026-03-11")) == 2


def test_a_page_counts_the_whole_listing(store):
    store.remember("One", project="web")
    store.remember("Two", kind="instruction")
    store.remember("Three")
    page = store.memories(limit=1, offset=1)
    assert [memory.text for memory in page.memories] == ["Two"]
    assert (page.total, page.by_kind) == (3, {"fact": 2, "instruction": 1})
    assert page.by_project == {None: 2, "web": 1}
    assert texts(store, project="everywhere", kind="fact") == ["Three"]


def test_a_changed_name_in_a_short_fact_is_shown_as_similar(real_store):
    real_store.remember("The user lives in Reus")
    real_store.remember("The user plays the oboe")
    saved = real_store.remember("The user lives in Vic")
    assert [match.memory.id for match in saved.similar] == [1]
