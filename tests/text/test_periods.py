from datetime import date

import pytest

from esfis.core.text import clauses, periods

THURSDAY = date(2026, 11, 19)


@pytest.mark.parametrize(
    ("questions", "first", "last"),
    [
        ("yesterday|¿qué guardé ayer?|què vam fer ahir|last night", "11-18", "11-18"),
        ("today|esta mañana|avui", "11-19", "11-19"),
        ("the day before yesterday|anteayer|abans-d’ahir|on Tuesday|dimarts", "11-17", "11-17"),
        ("3 days ago|hace tres días|fa 3 dies|last Monday|el lunes pasado", "11-16", "11-16"),
        ("last Thursday|12 November|November 12th|el 12 de noviembre|12/11", "11-12", "11-12"),
        ("2026-11-04|04/11/2026", "11-04", "11-04"),
        ("last week's decisions|la semana pasada|la setmana passada|a week ago", "11-09", "11-15"),
        ("this week|esta semana|aquesta setmana|since Monday|des de dilluns", "11-16", "11-19"),
        ("the past week|the last 7 days|la última semana|els últims set dies", "11-12", "11-19"),
        ("the last 48 hours|los últimos dos días|the past couple of days", "11-17", "11-19"),
        ("over the weekend|el fin de semana|el cap de setmana", "11-14", "11-15"),
        ("last month|el mes passat|in October|en octubre|a l'octubre", "10-01", "10-31"),
        ("between Monday and Wednesday|del lunes al miércoles|16/11 to 18/11", "11-16", "11-18"),
        ("yesterday and today", "11-18", "11-19"),
        ("Tuesday last week|el martes de la semana pasada", "11-10", "11-10"),
        ("the week before last", "11-02", "11-08"),
        ("in 2026|this year", "01-01", "11-19"),
        ("in March|al març|en marzo de 2026", "03-01", "03-31"),
    ],
)
def test_periods(questions, first, last):
    for question in questions.split("|"):
        found = periods.find(question, THURSDAY)
        assert (str(found.first), str(found.last)) == (f"2026-{first}", f"2026-{last}"), question


def test_a_date_without_a_year_is_the_latest_that_has_passed():
    assert periods.find("on 24 December", THURSDAY).first == date(2025, 12, 24)
    assert periods.find("last November", THURSDAY).first == date(2025, 11, 1)
    assert periods.find("last weekend", date(2026, 11, 21)).first == date(2026, 11, 14)
    assert periods.find("before November", THURSDAY).last == date(2026, 10, 31)


@pytest.mark.parametrize(
    "question",
    [
        *("May I see the sun?", "we march on", "què saps de Marc?", "la hija de Julio"),
        *("next Monday", "every Friday", "¿qué tengo los lunes?", "31 February", "3 May 2031"),
        *("0/0", "55 years ago", "how many days are there in a week?", "src/1/2/main.py"),
    ],
)
def test_other_words_are_no_period(question):
    assert periods.find(question, THURSDAY) is None


@pytest.mark.parametrize(
    ("question", "count"),
    [
        ("When is the dentist, and when is Ana's birthday?", 2),
        ("¿Dónde vive Pol? ¿Y cuándo vuelve Ana?", 2),
        ("quan cobro i on aparco", 2),
        ("Where's the state, how do I deploy, and who approves it?", 3),
        ("remind me of my rate, the Porto dates and my allergy", 3),
        ("run the tests and tell me when my flight is", 2),
        ("my gym and my dentist", 2),
        ("Where do Ana and Pol live?", 0),
        ("I fly on Monday. What should I pack?", 0),
        ("a dinner I can cook for Ana and me", 0),
    ],
)
def test_clauses(question, count):
    assert len(clauses.of(question)) == count
