import errno
import os
import re
import time

import polib
import pytest

from esfis.app.assistants import connections
from esfis.app.assistants.for_window import Assistants
from esfis.core import EsfisError, settings
from esfis.core.observe.provider import ProviderError
from esfis.core.text.secrets import TOKENS
from esfis.core.util.home import Home
from esfis.ui import core_messages, i18n
from esfis.ui.i18n import from_core
from tests.ui import core_wording
from tests.ui.core_wording import shape

SECRETS = {*TOKENS, "password", "secret", "private key"}
PLACEHOLDER = re.compile(r"\{(\w+)\}")


@pytest.fixture(params=["ca", "es"])
def language(request, qapp):
    i18n.use(request.param)
    yield request.param
    i18n.use("en")


@pytest.fixture
def catalan(qapp):
    i18n.use("ca")
    yield
    i18n.use("en")


@pytest.fixture
def catalogue(language):
    return polib.pofile(str(i18n.CATALOGUES / f"core.{language}.po"))


def refusal(action, *arguments, **options):
    with pytest.raises(EsfisError) as raised:
        action(*arguments, **options)
    return from_core(raised.value)


def test_every_message_is_translated(catalogue):
    """If the window cannot show what this lists, say so in core_wording.py."""
    translated = {shape(entry.msgid) for entry in catalogue.translated_entries()}
    wanted = core_wording.messages() | dict.fromkeys(SECRETS | core_wording.ASSEMBLED)
    assert {text: place for text, place in wanted.items() if text not in translated} == {}


def test_no_translation_outlives_its_message(catalogue):
    in_source = {text for _, text, _ in core_wording.strings()} | core_wording.ASSEMBLED
    of_the_system = set(map(os.strerror, errno.errorcode))
    of_the_window = {"Loading the model"}  # the step before the core reports any
    known = in_source | of_the_system | of_the_window
    assert [entry.msgid for entry in catalogue if shape(entry.msgid) not in known] == []


def test_what_is_said_to_be_unseen_still_exists():
    places, texts, _ = zip(*core_wording.strings(), strict=True)
    assert core_wording.UNSEEN_STRINGS - set(texts) == set()
    for unseen in core_wording.UNSEEN_PLACES:
        assert any(place.startswith(unseen) for place in places), unseen


def test_translations_keep_their_placeholders(catalogue):
    for entry in catalogue:
        names = sorted(PLACEHOLDER.findall(entry.msgid))
        assert sorted(PLACEHOLDER.findall(entry.msgstr)) == names, entry.msgid
        assert len(set(names)) == len(names), entry.msgid
        assert "}{" not in entry.msgid  # nothing would tell where the first ends


def test_no_message_is_mistaken_for_another(catalogue):
    def filled(text, field):
        values = {"field": field, "n": "7", "limit": "8", "id": "9"}
        return PLACEHOLDER.sub(lambda hole: values.get(hole[1], f"<{hole[1]}>"), text)

    summary = catalogue.find("summary").msgstr
    for entry in catalogue:
        message, expected = filled(entry.msgid, "summary"), filled(entry.msgstr, summary)
        if entry.msgctxt == "part":
            assert from_core(message) == message
            assert from_core(f"The record 'x': {message}").endswith(f": {expected}")
        else:
            assert from_core(message) == expected


@pytest.mark.parametrize(
    "text",
    ["summary", "3 files", "The fridge is empty.", "Memory #one not found.", "Save", "{n}. {0}"],
)
def test_a_reason_that_the_user_wrote_is_left_alone(language, text):
    assert from_core(text) == text


@pytest.mark.parametrize("path", ["text", "it was pinned", "/Dr. Who: {cause}, 1,000.5/a. b"])
def test_a_value_is_left_alone(catalan, path):
    assert from_core(f"{path} was left untouched: it is read-only.") == (
        f"No s'ha tocat {path}: és només de lectura."
    )


def test_sentences_are_translated_one_by_one_and_an_unknown_one_stays(catalan):
    assert from_core("It is a template. Who knows why? Memory #4 not found.") == (
        "És una plantilla. Who knows why? No s'ha trobat el record #4."
    )


def test_of_two_readings_the_fuller_is_taken(catalan):
    assert from_core("Cannot read a.txt. It is not text: it contains a NUL character.") == (
        "No es pot llegir a.txt. No és text: conté un caràcter nul."
    )


@pytest.mark.parametrize("piece", ["Cannot read a: b. ", "Cannot use : . ", "The ", ". ", "1,"])
@pytest.mark.parametrize("size", [core_messages.MAX_CHARS - 1, 1_000_000])
def test_a_long_text_takes_little_time(catalan, piece, size):
    began = time.process_time()
    from_core(piece * (size // len(piece)) + ".")
    assert time.process_time() - began < 2


def test_english_is_only_made_printable(qapp):
    i18n.use("en")
    assert from_core("It is a template. \x1b") == "It is a template. \\x1b"


def test_refusals_to_save(catalan, store):
    assert refusal(store.remember, "Plays the oboe", summary="a " * 3000) == (
        "El resum supera el límit de 4 KiB."
    )
    assert refusal(store.remember, "a" * 1200, kind="instruction") == (
        "La instrucció té 1.200 caràcters, i el límit és de 1.000. Escurça-la o desa-la com a fet."
    )
    assert refusal(store.remember, "Plays the oboe", expires_at="1950-01-01").endswith(
        "(l'any ha de ser entre el 1971 i el 2999)."
    )


def test_a_conflict_and_the_reason_for_it(catalan, store):
    store.remember("Answer briefly", kind="instruction")
    store.pin(1)
    assert from_core(store.get(1).end_reason) == "s'ha fixat"
    assert refusal(store.correct, "Answer at length", id=1) == (
        "El record #1 ja s'havia substituït pel #2. La versió vigent és la #2: fes servir aquesta."
    )


def test_a_skipped_file(catalan, store, tmp_path):
    (note := tmp_path / "note.md").write_text("---\ndescription: Oboe\n")
    (skipped,) = store.import_notes(note).skipped
    assert from_core(skipped.reason) == "A la capçalera li falta la línia --- final."


def test_a_sync_folder_that_has_gone(catalan, store, tmp_path):
    (drive := tmp_path / "drive").mkdir()
    store.sync(folder := drive / "shared", passphrase="several long words")
    drive.rename(tmp_path / "unplugged")
    (problem,) = map(from_core, store.sync().problems)
    assert problem.startswith(f"No es pot fer servir {folder}: ")
    assert problem.endswith("crear la carpeta. Els canvis es guarden aquí fins que funcioni.")


def test_wrong_settings_inside_a_providers_error(catalan):
    home = Home.locate()
    with pytest.raises(EsfisError) as raised:
        settings.update(home, {"refresh_imports": 1, "theme": "pink"})
    error = ProviderError("Observe sends nothing until this is mended. {cause}", cause=raised.value)
    assert from_core(error) == (
        "Observa no enviarà res fins que això es corregeixi. "
        f'A {home.config}, "refresh_imports" ha de ser true o false. '
        f'A {home.config}, "theme" ha de ser un d\'aquests valors: system, light, dark.'
    )


def test_an_assistants_file_that_cannot_be_changed(catalan):
    (path := connections.status("cursor").path).parent.mkdir(parents=True)
    path.write_text("[]")
    assert refusal(Assistants().connect, "cursor", with_hooks=False, allow=False) == (
        f"No s'ha tocat {path}: no conté un objecte JSON."
    )
