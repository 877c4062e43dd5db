import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from esfis.core.text.duplicates import says_the_same, signature
from tests.durability.fuzzing import effort
from tests.support.homes import DATA

LONG = "committee reads the minutes of the last meeting, " * 9
PAIRS = json.loads((DATA / "pairs.json").read_bytes())


@pytest.mark.parametrize(
    ("stored", "new"),
    [
        *((pair["a"], pair["b"]) for pair in PAIRS if pair["kind"] == "surface"),
        ("The user prefers dark mode", "User prefers the dark mode"),
        ("Uses a VPN for work", "Uses the VPN for work"),
        ("El servidor de proves és a Girona", "Servidor de proves és a Girona"),
        ("L'equip fa servir Jira", "Equip fa servir el Jira"),
        ("En Pol viu a Vic", "Pol viu a Vic"),
        ("Tiene un perro", "Tiene perro"),
        ("Es responsable del backend", "Es la responsable de backend"),
        ("La Carme treballa a Sabadell.", "Doncs la Carme treballa a Sabadell."),
        ("Prefiere el té al café.", "La verdad es que prefiere el té al café."),
        ("The user is vegetarian.", "Well, the user is actually a vegetarian."),
        ("Her sister lives in Dublin.", "Her sister lives in Dublin, by the way."),
        (f"Well, the {LONG} by the way", LONG.replace("the ", "")),
        ("He doesn't drink", "He does not drink"),
        ("Es desplega a producció", "Es desplega a produccio"),
        ("L'Àlex estudia a Reus.", "l'alex estudia a reus"),
        ("L'Àlex estudia a Reus.", "L'ALEX ESTUDIA A REUS"),
        ("My name is spelled Núria", "My name is spelled Nuria"),
        ("plays the oboe.", "Plays  the oboe"),
        ("The API listens on port 8080.", "the api listens on port 8080"),
        ("The API listens on port 8080.", "Note that the API listens on port 8080."),
        ("Té un gat que es diu Fum.", "Per cert, té un gat que es diu Fum."),
        ("Well, Tom's co-founder drives.", "TOM'S CO-FOUNDER DRIVES"),
        ("Él trabaja en Cádiz del 1 al 8 de abril.", "EL TRABAJA EN CADIZ DEL 1 AL 8 DE ABRIL"),
        ("Estudia lingüística a França.", "estudia linguistica a franca"),
        ("No, es pot desplegar.", "no, es pot desplegar"),
        ("Write strings as 'text'.", "write strings as 'text'"),
        ("The CSV delimiter is ;", "the csv delimiter is ;"),
        ("Она живёт в Москве.", "она живёт в москве"),
        ("a:\n  b: 1", "a:\r\n  b: 1\r\n"),
    ],
)
def test_restatements(stored, new):
    assert says_the_same(stored, new)
    assert signature(stored) == signature(new)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        *((pair["a"], pair["b"]) for pair in PAIRS if pair["label"] == "different"),
        ("Es pot desplegar en divendres", "No es pot desplegar en divendres"),
        ("No, es pot desplegar", "No es pot desplegar"),
        ("Trabajo en Bilbao", "Trabajó en Bilbao"),
        ("Cambio de banco", "Cambió de banco"),
        ("Luis llama a Pedro", "A Luis llama Pedro"),
        ("El cap és a Vic", "La cap és a Vic"),
        ("Blood type is A negative", "Blood type is negative"),
        ("Has a few friends", "Has few friends"),
        ("Budget is 500 €", "Budget is 500 $"),
        ("Needs x > 3", "Needs x < 3"),
        ("Needs x != 3", "Needs x = 3"),
        ("Use grep -r", "Use grep -R"),
        ("Data is in /srv/Data", "Data is in /srv/data"),
        ("Ignore .env files", "Ignore env files"),
        ("The limit is 10²", "The limit is 102"),
        ("Not really tested", "Not tested"),
        ("Status: 👍", "Status: 👎"),
        ("the", "a"),
        ("Negocio el contrato", "Negoció el contrato"),
        ("Llegará tarde", "Llegara tarde"),
        ("Se apellida Peña", "Se apellida Pena"),
        ("Call getUserId", "Call getUserID"),
        ("The link is 100 Mb", "The link is 100 MB"),
        ("It is 6' wide", 'It is 6" wide'),
        ("Split on ';' always", "Split on ',' always"),
        ("It returns int[]", "It returns int"),
        ("Run pip install .", "Run pip install"),
        (f"{LONG} on Monday. {LONG}", f"{LONG} on Friday. {LONG}"),
        # Symbols and quotes
        ("The CSV delimiter is ;", "The CSV delimiter is ,"),
        ("The CSV delimiter is;", "The CSV delimiter is,"),
        ("Use ; between fields", "Use , between fields"),
        ("Use - for bullets", "Use — for bullets"),
        ("! starts a comment", "; starts a comment"),
        ("The prefix is fix:", "The prefix is fix"),
        ("Quit with :wq!", "Quit with :wq"),
        ("The code is Tulip42!", "The code is Tulip42"),
        ("It returns String?", "It returns String"),
        ("Pass run() to it", "Pass run to it"),
        ("The header is name,email", "The header is name email"),
        ("Write strings as 'text'", 'Write strings as "text"'),
        ("Write quotes as “text”", 'Write quotes as "text"'),
        ('Greet with "Hi, dear Ana"', 'Greet with "Hi dear Ana"'),
        ('Say "it actually works"', 'Say "it works"'),
        ('Indent with "  "', 'Indent with "    "'),
        ("Ana no, Pol sí", "Ana, no Pol sí"),
        ("If it fails, again retry", "If it fails again, retry"),
        ("CSV header is name, age, city", "CSV header is name; age; city"),
        ("Write names as Last First", "Write names as Last, First"),
        ("Ana Maria and Pol are on call", "Ana, Maria and Pol are on call"),
        ("The password is hunter", "The password is hunter!"),
        ("The code is Tulip42.", "The code is Tulip42!"),
        ("Call f(a, b) first", "Call f(a b) first"),
        # Layout
        ("a:\n  b: 1\n  c: 2", "a:\n  b: 1\nc: 2"),
        ("Run make\nclean", "Run make clean"),
        ("The header is name\tage", "The header is name age"),
        # Case
        ("The env var is DEBUG", "the env var is debug"),
        ("Set DEBUG to 1", "set debug to 1"),
        ("Use flag R", "use flag r"),
        ("Use flag A", "use flag a"),
        ("Use flag r", "USE FLAG R"),
        ("The class is UserService", "the class is userservice"),
        ("Date format is yyyy-mm-dd", "Date format is yyyy-MM-dd"),
        ("Date format is yyyy-mm-dd", "DATE FORMAT IS YYYY-MM-DD"),
        ("The month is MM", "the month is mm"),
        ("The limit is 500m", "The limit is 500M"),
        ("The limit is 500M", "the limit is 500m"),
        ("It draws 5 MW", "it draws 5 mw"),
        ("The code is Tulip42", "The code is tulip42"),
        ("The code is Tulip42", "the code is tulip42"),
        ("Call getUserId", "call getuserid"),
        ("UserService is the name", "userService is the name"),
        ("The branch is Main", "The branch is main"),
        ("the stage is PROD", "the stage is prod"),
        ('The label is "Needs More Info"', 'the label is "needs more info"'),
        # Names, and words that are spoken of
        ("Ana and Pol are on call", "Mira, Ana and Pol are on call"),
        ("Ana and Pol are on call", "So, Ana and Pol are on call"),
        ("Vale, la meva filla, té asma", "Mira, la meva filla, té asma"),
        ("Mi jefe, tiene asma", "Bueno, mi jefe, tiene asma"),
        ("B and C are down", "A, B and C are down"),
        ("An Nguyen is on call", "Nguyen is on call"),
        ("El Paso is home", "Paso is home"),
        ("Vive en El Salvador", "Vive en Salvador"),
        ("Llama a Pedro", "Llama Pedro"),
        ("Her favourite film is Love Actually", "Her favourite film is Love"),
        ("Never write actually in docs", "Never write basically in docs"),
        ("Always answer honestly", "Always answer"),
        ("Store it in fact tables", "Store it tables"),
        # Marks of other languages
        ("Tôi bị dị ứng với cá", "Tôi bị dị ứng với cà"),
        ("Tôi bị dị ứng với cá", "Tôi bị dị ứng với ca"),
        ("Su ılık olsun", "SU ILIK OLSUN"),
        ("Kapı çam olsun", "Kapı cam olsun"),
        ("Mora com a avó", "Mora com a avô"),
        ("Ana é Maria", "Ana e Maria"),
        ("Er würde Chef", "Er wurde Chef"),
        ("Das ist schön", "Das ist schon"),
        ("Trinkt in Maßen", "TRINKT IN MASSEN"),
        ("Это все", "Это всё"),
        ("Это мой", "Это мои"),
    ],
)
def test_corrections(first, second):
    assert not says_the_same(first, second)
    assert not says_the_same(second, first)


@pytest.mark.parametrize(
    ("careless", "careful"),
    [
        ("My name is spelled Nuria", "My name is spelled Núria"),
        ("Es diu Marcelli", "Es diu Marcel·li"),
        ("the branch is main", "The branch is Main"),
        ("The header is name age", "The header is name, age"),
    ],
)
def test_more_care_is_new(careless, careful):
    assert says_the_same(careful, careless)
    assert not says_the_same(careless, careful)


WORDS = """the a El la l'Àlex d'ell del de dels En doesn't does not no Núria al·lèrgic mail.log 5 MB
getId ; "a b" it’s Straße İz ΟΔΟΣ cá ² n't l'del l'isn't actually Well way"""
CARELESS = [
    str.lower,
    str.upper,
    lambda text: unicodedata.normalize("NFD", text),
    lambda text: text.translate(str.maketrans("Ààèúá·'", "Aaeua.’")),
    lambda text: text.replace(" ", " \n"),
    lambda text: text.replace(" ", ", ", 1),
    lambda text: text.replace(" ", " the ", 1),
    lambda text: text.replace(" ", " actually ", 1),
    lambda text: text.replace("del ", "de ").replace("n't", " not").replace("l'", ""),
    "Note that {}".format,
    "La veritat és que {}".format,
    "{}, by the way.".format,
    "¡{}!".format,
]


@effort(300)
@given(
    st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=4), max_size=30).map(" ".join),
    st.lists(st.sampled_from(CARELESS), min_size=1, max_size=3),
)
def test_texts_that_say_the_same_have_one_signature(stored, changes):
    new = stored
    for change in changes:
        new = change(new)
        if says_the_same(stored, new) or says_the_same(new, stored):
            assert signature(stored) == signature(new)
