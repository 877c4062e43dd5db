"""The questions that need more than one ranking."""

import pytest

from esfis.core import Caller, InvalidInput, Store
from tests.benchmarks import stores
from tests.support.homes import use_embedder

MEMORIES = [
    ("2026-01-10", None, "Yesterday the user finally sold the old piano"),
    ("2026-02-01", None, "Ona is the user's daughter"),
    ("2026-02-02", None, "Ona plays handball on Saturdays"),
    ("2026-02-03", None, "L'Ona és al·lèrgica al kiwi"),
    ("2026-02-04", None, "Ona estudia segundo de bachillerato"),
    ("2026-02-05", None, "The user bought Ona a blue bicycle"),
    ("2026-02-06", None, "Ona wants to study marine biology"),
    ("2026-03-01", None, "The user's passport expires in January 2028"),
    ("2026-03-02", None, "The dentist appointment is on 3 December"),
    ("2026-04-01", "billing", "Run the tests with `uv run pytest -x`"),
    ("2026-04-02", "billing", "Invoices are numbered by year, as in INV-2026-0042"),
    ("2026-04-03", "billing", "psycopg hangs behind PgBouncer unless prepared statements are off"),
    ("2026-11-10", "shop", "We chose Svelte for the storefront"),
    ("2026-11-12", "shop", "Product photos are kept as WebP"),
    ("2026-11-18", None, "The boiler lost pressure and the plumber changed a valve"),
    ("2026-11-18", "shop", "The checkout now asks for a phone number"),
    ("2026-05-01", "docs", "Build the docs with `mkdocs build`"),
]


@pytest.fixture(params=["model", "words"])
def ask(request, set_clock, repository):
    """Asks from a project's folder. Returns the recall, and its memories' places in MEMORIES."""
    if request.param == "words":
        request.getfixturevalue("no_model")
    callers = {name: Caller("mcp", folder=repository(name)) for name in ("billing", "shop", "docs")}
    with Store() as store:
        if request.param == "model":
            use_embedder(store, stores.embedder())
        for day, project, text in MEMORIES:
            set_clock(f"{day}T10:00")
            store.remember(text, project=project and "current", caller=callers.get(project))
        rule = "Always run the tests before a commit"
        store.remember(rule, kind="instruction", project="current", caller=callers["billing"])
        set_clock("2026-11-19T12:00")

        def recall(question, project=None, **options):
            found = store.recall(question, caller=callers.get(project), **options)
            return found, [match.memory.id - 1 for match in found.memories]

        yield recall


def test_a_period_selects_by_date_and_is_named(ask):
    for question in ("What did I save yesterday?", "¿qué guardamos ayer?", "què vam apuntar ahir"):
        found, places = ask(question)
        assert places == [15, 14], question
        assert f"{found.selection.since:%d %H} {found.selection.until:%d %H}" == "18 00 18 23"
    assert ask("What did we decide last week?")[1] == [13, 12]
    assert ask("what did we do in this repo yesterday?", "shop")[1] == [15]
    found, places = ask("What did I save in June?")
    assert (places, found.selection.total) == ([], 0)


def test_a_dated_question_about_a_subject_still_wants_the_subject(ask):
    found, places = ask("What happened to the boiler yesterday?")
    assert (places[0], found.selection) == (14, None)
    assert ask("Is the dentist on 3 December?")[1][0] == 8
    assert ask("What do I have on 3 December?")[1][0] == 8
    assert ask("What did I say about my car yesterday?")[0].selection is None


def test_since_and_until_narrow_facts_and_not_instructions(ask):
    found, places = ask(None, "billing", since="2026-11-12", limit=2)
    assert (places, found.selection.total, found.other_projects) == ([14], 1, {"shop": 2})
    assert len(found.instructions.delivered) == 1
    assert ask("", since="8d", until="2026-11-12")[1] == [13]
    assert ask("Ona", until="2026-02-01")[1] == [1]
    for options in ({}, {"since": "soon"}, {"since": "1d", "until": "2d"}):
        with pytest.raises(InvalidInput):
            ask(None, **options)


def test_an_overview_of_the_user_leaves_projects_out(ask):
    for question in ("What do you know about me?", "¿qué sabes de mí?", "Què saps de mi?"):
        found, places = ask(question, "shop")
        assert (len(places), found.selection.total) == (5, 10), question
        assert {MEMORIES[place][1] for place in places} == {None}
        assert not set(places) <= set(range(1, 7)), "it is not all about one person"


def test_an_overview_of_a_project_and_its_latest(ask):
    assert sorted(ask("summarise this project", "shop")[1]) == [12, 13, 15]
    assert sorted(ask("What do you know about billing?", "shop")[1]) == [9, 10, 11]
    assert ask("Where did we leave off?", "shop", limit=2)[1] == [15, 13]
    assert ask("What do you know about my passport?", "shop")[1][0] == 7


def test_a_name_gives_all_about_it_and_says_how_many_there_are(ask):
    for question in ("Ona", "What do you know about Ona?"):
        found, places = ask(question)
        assert (len(places), found.selection.total) == (5, 6)
        assert sorted(ask(question, limit=10)[1])[:6] == [1, 2, 3, 4, 5, 6]


def test_each_part_of_a_question_gets_its_answer(ask):
    question = "When does my passport expire, and when is the dentist appointment?"
    assert sorted(ask(question, limit=2)[1]) == [7, 8]
    assert ask("When does my passport expire, and what did I save yesterday?")[1] == [7, 15, 14]


def test_a_project_that_is_called_by_an_ordinary_word_is_not_named_by_it(ask):
    assert 16 not in ask("build the docs", "shop")[1]
    assert ask("summarise the docs repo", "shop")[1] == [16]


def test_another_projects_ways_stay_there(ask):
    for question in ("run the tests", "How do I run the tests?"):
        found, places = ask(question, "shop")
        assert (9 in places, found.instructions.delivered) == (False, ())
        assert ask(question, "billing")[1][0] == ask(question)[1][0] == 9


def test_another_projects_memory_comes_when_it_is_named_and_else_is_counted(ask):
    assert ask("How do I run the tests in billing?", "shop")[1][0] == 9
    for question in ("check INV-2026-0042", "Why does psycopg hang behind PgBouncer?"):
        found, places = ask(question, "shop")
        assert {9, 10, 11}.isdisjoint(places)
        assert next(iter(found.other_projects)) == "billing"


def test_no_memory_is_sent_with_a_score_that_shows_as_zero(ask):
    scores = [
        match.score
        for question in ("Which sport does Ona play?", "When does my passport expire?")
        for match in ask(question, limit=50)[0].memories
    ]
    assert min(scores) >= 0.005
    assert len(scores) < 10
