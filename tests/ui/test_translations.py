import ast
from string import Formatter

import polib
import pytest

from esfis.ui import i18n
from tests.support.homes import ROOT


def messages():
    """What the window passes to tr and trn, each with its plural if it has one."""
    found = {}
    for path in sorted((ROOT / "ui").rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) in ("tr", "trn"):
                found[node.args[0].value] = node.args[1].value if node.func.id == "trn" else ""
    return found


def placeholders(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


@pytest.fixture(params=["ca", "es"])
def catalogue(request):
    return polib.pofile(str(i18n.CATALOGUES / f"{request.param}.po"))


def test_every_message_is_translated_and_no_translation_outlives_its_message(catalogue):
    assert {entry.msgid: entry.msgid_plural for entry in catalogue} == messages()
    assert catalogue.untranslated_entries() == []


def test_translations_keep_their_placeholders_and_mnemonics(catalogue):
    for entry in catalogue:
        originals = [entry.msgid, entry.msgid_plural] if entry.msgid_plural else [entry.msgid]
        translations = list(entry.msgstr_plural.values()) or [entry.msgstr]
        for original, translation in zip(originals, translations, strict=True):
            assert placeholders(translation) == placeholders(original), translation
            assert translation.count("&") == original.count("&"), translation


@pytest.mark.parametrize(
    ("setting", "preferred", "language"),
    [
        ("system", ["ca-ES-valencia", "es-ES"], "ca"),
        ("system", ["eu-ES", "es-ES"], "es"),
        ("system", ["de-DE"], "en"),
        ("system", ["C"], "en"),
        ("en", ["ca-ES"], "en"),
    ],
)
def test_language_follows_the_system_unless_it_is_set(setting, preferred, language):
    assert i18n.choose(setting, preferred) == language
