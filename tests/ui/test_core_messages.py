import ast
import errno
import os
import pickle
from string import Formatter

import polib
import pytest

from esfis.app.assistants import connections
from esfis.app.assistants.for_window import Assistants
from esfis.core import EsfisError, settings
from esfis.core.messages import Message, joined
from esfis.core.observe.provider import ProviderError
from esfis.core.sync import status
from esfis.core.text.secrets.shapes import TOKENS
from esfis.core.util.home import Home
from esfis.ui import i18n
from esfis.ui.i18n import from_core
from tests.ui import core_templates

# These reach a Message through a variable.
INDIRECT = {*TOKENS, "password", "secret", "private key", *status._STUCK.values()}
COUNTED = {"{n:,} file", "{n:,} files", "{n:,} change", "{n:,} changes"}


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


def holes(template):
    return sorted(
        field for _, *field in Formatter().parse(template) if (field[0] or "").isidentifier()
    )


def test_every_message_is_translated(catalogue):
    """If the window cannot show what this lists, say so in core_templates.py."""
    found = core_templates.first_arguments()
    wanted = {node.value for node, _ in found if isinstance(node, ast.Constant)}
    translated = {entry.msgid for entry in catalogue.translated_entries()}
    assert (wanted | INDIRECT | COUNTED) - translated - {None} == set()


def test_no_message_is_filled_in_before_it_is_made():
    found = core_templates.first_arguments()
    assert [place for node, place in found if isinstance(node, ast.JoinedStr)] == []


def test_no_translation_outlives_its_message(catalogue):
    of_the_system = set(map(os.strerror, errno.errorcode))
    of_the_window = {"Loading the model"}  # the step before the core reports any
    known = core_templates.texts() | COUNTED | of_the_system | of_the_window
    assert [entry.msgid for entry in catalogue if entry.msgid not in known] == []


def test_translations_keep_their_placeholders(catalogue):
    for entry in catalogue:
        assert holes(entry.msgstr) == holes(entry.msgid), entry.msgid


@pytest.mark.parametrize("text", ["summary", "It is a template.", "Save", "{n}. {0}"])
def test_a_text_that_the_user_wrote_is_left_alone(catalan, text):
    assert from_core(text) == text
    error = EsfisError("{path} is not a folder, and cannot be made. Check the path.", path=text)
    assert from_core(error).startswith(f"{text} no és una carpeta")


def test_joined_messages_are_translated_one_by_one_and_an_unknown_one_stays(catalan):
    message = joined([Message("It is a template."), Message("Who {knows} why?")])
    assert from_core(message) == "És una plantilla. Who {knows} why?"
    assert from_core(pickle.loads(pickle.dumps(message))) == from_core(message)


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


def test_only_a_reason_that_esfis_gave_is_translated(catalan, store):
    store.remember("Answer briefly")
    store.correct("Answer at length", id=1, reason="another version was restored")
    store.restore(1)
    typed, given = (from_core(store.get(number).end_reason) for number in (1, 2))
    assert (typed, given) == ("another version was restored", "se n'ha restaurat una altra versió")


def test_a_conflict(catalan, store):
    store.remember("Answer briefly")
    store.correct("Answer in a word", id=1)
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
        f'A {home.config}, "theme" ha de ser un d\'aquests valors: system, light, dark. '
        f'A {home.config}, "refresh_imports" ha de ser true o false.'
    )


def test_an_assistants_file_that_cannot_be_changed(catalan):
    (path := connections.status("cursor").path).parent.mkdir(parents=True)
    path.write_text("[]")
    assert refusal(Assistants().connect, "cursor", with_hooks=False, allow=False) == (
        f"No s'ha tocat {path}: no conté un objecte JSON."
    )
