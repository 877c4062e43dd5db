"""A stand-in for the parts of macOS that the Apple embedder calls, with their documented selectors.

Its vectors only reflect shared words. It fails on what would crash or leak in the real one.
"""

import sys
import threading
import zlib
from contextlib import contextmanager
from types import SimpleNamespace

from esfis.core.text.words import LANGUAGES, fold, words

ADAPTER = "esfis.core.embedding.apple"


class Recogniser:
    """Unless it is constrained, it takes a few words of English for German, as the real one may."""

    def init(self):
        self._allowed = self._text = None
        return self

    def setLanguageConstraints_(self, languages):  # noqa: N802
        self._allowed = languages

    def processString_(self, text):  # noqa: N802
        self._text = text

    def dominantLanguage(self):  # noqa: N802
        said = fold(self._text).split()
        counts = [sum(word in common for word in said) for common in LANGUAGES]
        language = ("ca", "es", "en")[counts.index(max(counts))] if any(counts) else None
        is_misled = language == "en" and len(said) < 6 and "de" in (self._allowed or ["de"])
        return "de" if is_misled else language


class Mac:
    def __init__(self):
        self.dimensions = {"en": 512, "es": 640}
        self.revision = 1
        self.preferred = ["en-GB"]
        self.embedded = []
        self._pools = threading.local()

    def install(self, monkeypatch):
        modules = {
            "objc": SimpleNamespace(autorelease_pool=self._pool),
            "Foundation": SimpleNamespace(
                NSLocale=SimpleNamespace(preferredLanguages=lambda: self.preferred)
            ),
            "NaturalLanguage": SimpleNamespace(
                NLEmbedding=SimpleNamespace(sentenceEmbeddingForLanguage_=self._embedding),
                NLLanguageRecognizer=SimpleNamespace(alloc=Recogniser),
            ),
        }
        for name, module in modules.items():
            monkeypatch.setitem(sys.modules, name, module)
        monkeypatch.delitem(sys.modules, ADAPTER, raising=False)

    @contextmanager
    def _pool(self):
        self._pools.is_open = True
        yield
        self._pools.is_open = False

    def _embedding(self, language):
        if language not in self.dimensions:
            return None
        width, revision, owner = self.dimensions[language], self.revision, threading.get_ident()

        def vector(text):
            assert threading.get_ident() == owner
            assert self._pools.is_open
            self.embedded.append(text)
            values = [0.1] * width
            for word in words(text):
                values[zlib.crc32(word.encode()) % width] += 1
            return tuple(values) if any(words(text)) else None

        return SimpleNamespace(
            dimension=lambda: width, revision=lambda: revision, vectorForString_=vector
        )
