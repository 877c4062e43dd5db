import json
from datetime import date

import pytest

from esfis.core import Caller, InvalidInput, settings
from esfis.core.browse import highlights, history, listing
from esfis.core.browse.listing import Query, SelectionCounts, Source
from esfis.core.delivery import activity
from esfis.core.util.home import Home


def found(store, **query):
    return listing.find(store.context, Query(**query)).ids


@pytest.fixture
def past(store, set_clock):
    set_clock("2026-03-01T10:00")
    store.remember("Lives in Reus")
    store.remember("Is on leave", expires_at="2026-03-05")
    store.remember("Use tabs", kind="instruction", project="shop")
    set_clock("2026-03-10T23:59")
    store.correct("Lives in Vic", id=1, caller=Caller(client="cursor"))
    store.forget(3)
    return store


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ({}, [4]),
        ({"state": "all"}, [4, 3, 2, 1]),
        ({"state": "forgotten"}, [3]),
        ({"state": "superseded"}, [1]),
        ({"state": "expired"}, [2]),
        ({"as_of": date(2026, 3, 2)}, [3, 2, 1]),
        ({"as_of": date(2026, 3, 2), "state": "forgotten"}, []),
        ({"as_of": date(2026, 3, 2), "state": "expired"}, []),
        ({"state": "all", "kind": "instruction"}, [3]),
        ({"state": "all", "project": "everywhere"}, [4, 2, 1]),
        ({"state": "all", "source": Source("api", "cursor")}, [4]),
        ({"state": "all", "changed_on": date(2026, 3, 10)}, [4, 3, 1]),
        ({"state": "superseded", "text": "lives"}, [1]),
        ({"text": "#2"}, [2]),
        ({"state": "all", "since": date(2026, 3, 10)}, [4]),
        ({"state": "all", "until": date(2026, 3, 1)}, [3, 2, 1]),
        ({"state": "all", "until": date(2026, 3, 9), "text": "lives"}, [1]),
        ({"state": "all", "order": "oldest"}, [1, 2, 3, 4]),
        ({"state": "all", "order": "alphabetical"}, [2, 1, 4, 3]),
        ({"kind": "instruction", "order": "alphabetical"}, []),
    ],
)
def test_filters(past, query, ids):
    assert found(past, **query) == ids


def test_the_alphabet_ignores_case_and_accents(store):
    for text in ("Zoe sings", "Àlex swims", "berta runs"):
        store.remember(text)
    assert found(store, order="alphabetical") == [2, 3, 1]


def test_use_orders_and_filters(store):
    for text in ("Plays the oboe", "Lives in Reus", "Owns a van", "Speaks Basque"):
        store.remember(text)
    for question in ("Lives in Reus", "Plays the oboe", "Lives in Reus"):
        store.recall(question, limit=1, caller=Caller("mcp", "cursor"))
    assert found(store, order="most used") == [2, 1, 4, 3]
    assert found(store, state="unused") == [4, 3]
    assert [one.ids for one in activity.deliveries(store.context, limit=2)] == [(2,), (1,)]

    store.correct("Lives in Vic", id=2)
    store.forget(1)
    store.restore(1)
    assert (store.use(5).count, store.use(6).count) == (2, 1)
    assert found(store, order="most used") == [5, 6, 4, 3]
    assert found(store, state="unused") == [4, 3]
    assert store.memories(unused="90d").total == 2


def test_what_is_restored_is_not_listed_as_forgotten_while_its_copy_exists(past, set_clock):
    set_clock("2026-03-12T10:00")
    copy = past.restore(3).memory
    assert copy.created_at == past.get(3).created_at
    assert found(past, state="forgotten") == []
    assert found(past, state="forgotten", as_of=date(2026, 3, 11)) == [3]
    past.delete(copy.id)
    assert found(past, state="forgotten") == [3]


def test_each_project_is_counted_under_its_id(past):
    past.remember("Runs on port 80", project="blog")
    past.remember("Is written in Go", project="site")
    past.merge_projects("site", "blog")
    facets = listing.facets(past.context)
    assert {facets.projects.get(id): n for id, n in facets.counts.items()} == {None: 1, "blog": 2}


def test_a_census_says_what_can_be_done(past):
    assert listing.selection_counts(past.context, [1, 3, 4, 99]) == SelectionCounts(
        facts=1, restorable=[3, 1]
    )
    assert listing.selection_counts(past.context, [2]).restorable == [2]
    pinned = past.pin(past.restore(3).memory.id)
    assert listing.selection_counts(past.context, [3, pinned.id]) == SelectionCounts(
        instructions=1, pinned=1, restorable=[]
    )


def test_earlier_versions_leave_out_later_ones(past):
    past.correct("Lives in Olot", id=4)
    assert past.delete(4, 2, past.restore(3).memory.id, scrub=True).ids == (1, 2, 3, 4, 6)


def test_activity_counts_each_days_changes(past):
    assert history.changes_by_day(past.context) == {
        date(2026, 3, 1): {"add": 3},
        date(2026, 3, 10): {"add": 1, "supersede": 1, "forget": 1},
    }


def test_a_search_starts_with_what_an_assistant_would_get(real_store):
    for text in ("La seva germana viu a Girona", "La gata es diu Mixa", "Staging is on port 5434"):
        real_store.remember(text)
    for question in ("Where does her sister live?", "How do volcanoes form?", "mascotas"):
        recalled = [match.memory.id for match in real_store.recall(question).memories]
        assert found(real_store, text=question) == recalled
    assert 1 in found(real_store, text="Where does her sister live?")


@pytest.mark.parametrize("typed", ["tru", "GOSSA tr", 'gossa" OR NOT * (', "d'una gossa"])
def test_words_are_found_while_they_are_still_being_typed(store, typed):
    store.remember("Té una gossa que es diu Trufa")
    store.remember("Plays the oboe")
    assert found(store, text=typed) == [1]


@pytest.mark.parametrize(
    ("text", "search", "marked"),
    [
        ("La Núria desplega a la nit", "nuria desplegar a", ["Núria", "desplega"]),
        ("Col·legi d'Osona", "coll", ["Col·legi"]),
        ("私は東京に住む", "東京", ["東京"]),
        ("See VER-214", "ver-214", ["VER", "214"]),
    ],
)
def test_highlights(text, search, marked):
    assert [text[start:end] for start, end in highlights.highlighted_spans(text, search)] == marked


def test_edits_show_the_words_that_changed():
    assert list(history.edits("Lives in Reus since 2019", "Lives in Vic since 2021")) == [
        ("kept", "Lives in "),
        ("removed", "Reus"),
        ("added", "Vic"),
        ("kept", " since "),
        ("removed", "2019"),
        ("added", "2021"),
    ]


def test_changing_a_setting_keeps_the_others_and_refuses_a_wrong_one(configure):
    configure(from_a_newer_release="é")
    home = Home.locate()
    settings.update(home, {"language": "ca"})
    with pytest.raises(InvalidInput, match="observe_endpoint"):
        settings.update(home, {"observe_endpoint": "https://ana:key@example.org/v1"})
    assert json.loads(home.config.read_bytes()) == {"from_a_newer_release": "é", "language": "ca"}
