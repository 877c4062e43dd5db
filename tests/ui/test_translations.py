import ast
import re
from string import Formatter

import polib
import pytest

from esfis.ui import i18n
from tests.support import ROOT


def nodes(*folders):
    for folder in folders:
        for path in sorted((ROOT / folder).rglob("*.py")):
            yield from ast.walk(ast.parse(path.read_text(encoding="utf-8")))


def strings(*folders):
    return [
        node.value
        for node in nodes(*folders)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]


def messages():
    """What the window passes to tr and trn, and every sentence about a provider."""
    calls = (node for node in nodes("ui", "core") if isinstance(node, ast.Call))
    translating = ("tr", "trn", "ProviderError", "PassingFault")
    called = [c.args[0] for c in calls if getattr(c.func, "id", None) in translating]
    about_providers = [
        text
        for text in strings("core/esfis/core/observing")
        if "{host}" in text or re.match(r"The model('s reply| refused)", text)
    ]
    literal = [argument.value for argument in called if isinstance(argument, ast.Constant)]
    return list(dict.fromkeys(literal + about_providers))


def placeholders(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


@pytest.fixture(params=["ca", "es"])
def catalogue(request):
    return polib.pofile(str(i18n.CATALOGUES / f"{request.param}.po"))


def test_every_message_is_translated(catalogue):
    translated = {entry.msgid for entry in catalogue.translated_entries()}
    assert [message for message in messages() if message not in translated] == []


def test_no_translation_outlives_its_message(catalogue):
    assert {entry.msgid for entry in catalogue} - set(strings("ui", "core")) == set()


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
