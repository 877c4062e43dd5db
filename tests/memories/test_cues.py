"""Cues, which are saved with a memory, and hints, which are sent with a question."""

import pytest

from esfis.core import Caller, InvalidInput, Store
from tests.benchmarks import stores, suites
from tests.support.homes import use_embedder

TOKEN = "ghp_" + "Zq8xW3vB7nM1kL5jH9gF2dS6aP0oI4uY7tR3"


def found(store, question, **options):
    return [match.memory.text for match in store.recall(question, **options).memories]


@pytest.fixture(params=["model", "words", "uncalibrated"])
def any_store(request):
    if request.param == "words":
        request.getfixturevalue("no_model")
    with Store() as store:
        if request.param != "words":
            is_model = request.param == "model"
            use_embedder(store, stores.embedder() if is_model else stores.Uncalibrated())
        for item in suites.labelled("nurse").memories[:30]:
            store.remember(item.text)
        yield store


def test_a_cue_finds_what_the_text_does_not_say(any_store):
    any_store.remember("The code is 4471")
    assert "The code is 4471" not in found(any_store, "How do I unlock my bicycle?")[:1]
    any_store.remember("The code is 4471", cues=["unlocking the bicycle"])
    assert found(any_store, "How do I unlock my bicycle?")[0] == "The code is 4471"


def test_a_hint_finds_what_the_question_does_not_say(any_store):
    any_store.remember(text := "He is scared of heights")
    question = "Plan my Sunday in the mountains with Montse"
    assert text not in found(any_store, question)[:2]
    assert text in found(any_store, question, also="he is scared of heights")[:2]


def test_even_a_hint_that_quotes_a_memory_does_not_open_the_gate(real_store):
    real_store.remember("The user lives in Girona")
    real_store.remember("The user is allergic to walnuts")
    for question in ("What is the capital of Mongolia?", "thanks!", "¿Quién pintó el Guernica?"):
        assert found(real_store, question, also=["The user lives in Girona"]) == []


def test_a_known_text_gains_cues_and_keeps_its_wording_date_and_source(store, set_clock):
    set_clock("2026-03-01T10:00")
    first = store.remember("Plays the oboe.", cues=["music", "hobbies"], confidence="high").memory
    set_clock("2026-04-01T10:00")
    assert store.remember("plays the oboe", cues="Music").memory == first
    again = store.remember("plays the oboe", cues="a; b; c; d", caller=Caller(client="another"))
    assert (again.status, again.replaced, again.memory.id) == ("known", (), 1)
    assert again.memory.cues == ("hobbies", "a", "b", "c", "d")
    for name in ("text", "created_at", "client", "confidence"):
        assert getattr(again.memory, name) == getattr(first, name)


def test_corrections_inherit_cues_or_replace_them(store):
    store.remember("Lives in Reus", summary="Home", cues=["home town"])
    assert store.correct(id=1, cues=["address"]).memory.summary == "Home"
    assert store.correct("Lives in Vic", id=1).memory.cues == ("address",)
    assert store.remember("Lives in Olot", supersedes=2).memory.cues == ("address",)
    assert store.correct(id=3, cues=[]).memory.cues == ()
    assert store.restore(1).memory.cues == ("address",)
    with pytest.raises(InvalidInput, match="text is required"):
        store.correct(id=4)


@pytest.mark.parametrize("cues", ["a b; c", "a  b\nc\n", '["a b", "c"]', ["a\nb", "", "c", "c"]])
def test_a_list_may_arrive_as_one_string(store, cues):
    assert store.remember("Plays the oboe", cues=cues).memory.cues == ("a b", "c")


@pytest.mark.parametrize("cues", [list("abcdef"), ["x" * 301], [1], "[[1]]", "a\0"])
def test_bad_cues_are_refused(store, cues):
    with pytest.raises(InvalidInput, match="cue"):
        store.remember("Plays the oboe", cues=cues)


def test_cues_are_screened_and_scrubbed_and_never_recalled(store, home):
    saved = store.remember("Plays the oboe", cues=["zebra crossing", f"uses {TOKEN}"])
    assert saved.redacted == ("GitHub token",)
    store.remember("Answer briefly", kind="instruction", cues=["giraffe"])
    recalled = str(store.recall("oboe").to_json())
    assert ("oboe" in recalled, "zebra" in recalled, "giraffe" in recalled) == (True, False, False)
    store.delete(1, scrub=True)
    kept = b"".join(path.read_bytes() for path in (home / ".esfis").iterdir() if path.is_file())
    assert (b"zebra" in kept, TOKEN.encode() in kept, b"giraffe" in kept) == (False, False, True)


def test_a_scrub_names_a_memory_whose_cue_holds_the_text(store):
    store.remember("The door code is 4471")
    store.remember("Plays the oboe", cues=["the door code is 4471"])
    assert store.delete(1, scrub=True).copies == (2,)


def test_cues_do_not_make_texts_look_alike_or_unlike(any_store):
    cues = ["planning a weekend", "choosing a present", "free time and hobbies"]
    any_store.remember("Plays the oboe", cues=cues)
    assert any_store.remember("Collects stamps", cues=cues).similar == ()
    any_store.remember("The dev server listens on port 3000", cues=cues)
    other = any_store.remember("The dev server listens on port 4000", cues=["a firewall rule"])
    assert [[m.memory.id for m in group] for group in any_store.review()] == [[34, 33]]
    assert other.similar[0].memory.id == 33


def test_cues_survive_a_rebuild_and_an_export(store, home):
    cues = ("música; concerts", 'a "present"')
    store.remember("Plays the oboe", cues=cues)
    store.rebuild()
    store.export(home / "out")
    assert store.import_notes(home / "out").unchanged == 1
    with Store(home / "other") as other:
        other.import_notes(home / "out")
        assert other.get(1).cues == store.get(1).cues == cues


def test_an_imported_note_keeps_its_cues_when_it_is_edited(store, home):
    (note := home / "oboe.md").write_text("---\ndescription: Music\n---\nPlays the oboe\n")
    store.import_notes(note)
    store.correct(id=1, cues=["hobbies"])
    assert store.import_notes(note).unchanged == 1
    note.write_text("---\ndescription: Music\n---\nPlays the flute\n")
    assert store.import_notes(note).updated == 1
    assert [m.cues for m in store.memories().memories] == [("hobbies",)]
