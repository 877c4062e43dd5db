"""Apple's sentence embedder, part of macOS. Each language has its own model and vector space."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import objc
from Foundation import NSLocale
from NaturalLanguage import NLEmbedding, NLLanguageRecognizer

from esfis.core.embedding.base import Embedding
from esfis.core.embedding.geometry import unit

# The languages that Apple has announced. Any of them can be missing from a given Mac.
LANGUAGES = ("de", "en", "es", "fr", "it", "pt", "zh-Hans")
MAX_CHARS = 1000
# Short English is often taken for German or Dutch, so a text this short is taken to be in one of
# these languages, or of the user's own.
SHORT_CHARS = 100
LIKELY = ("ca", "en", "es")


class Apple:
    def __init__(self) -> None:
        # Concurrent calls on one NLEmbedding can crash, so one thread makes them all.
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="esfis-apple")
        self._models: dict[str, tuple[Any, str]] = self._worker.submit(_load).result()
        # When macOS adds or revises a language, the tag changes and all memories are embedded
        # again.
        self.tag = "apple:" + ",".join(space for _, space in self._models.values())

    def embed(self, texts: Sequence[str]) -> list[Embedding | None]:
        return list(self._worker.map(self._embedding, texts))

    def lacks_the_language_of_the_user(self, chosen: str | None) -> bool:
        """Whether this Mac has no model for the user's language.

        `chosen` is the language set in esfis. If it is None, the system's first language is used.
        """
        spoken = [chosen] if chosen else NSLocale.preferredLanguages()[:1]  # such as ca-ES
        known = tuple(f"{language}-" for language in self._models)
        return any(not f"{language}-".startswith(known) for language in spoken)

    def _embedding(self, text: str) -> Embedding | None:
        with objc.autorelease_pool():
            language = _language(text[:MAX_CHARS])
            if language not in self._models:
                return None
            model, space = self._models[language]
            if (vector := model.vectorForString_(text[:MAX_CHARS])) is None:
                return None
            return Embedding(unit(np.fromiter(vector, np.float32)), space=space)


def _language(text: str) -> str | None:
    recogniser = NLLanguageRecognizer.alloc().init()
    if (
        len(text) < SHORT_CHARS and max(filter(str.isalpha, text), default="") < "\u0250"
    ):  # other scripts are telling
        own = (str(tag).partition("-")[0] for tag in NSLocale.preferredLanguages())
        recogniser.setLanguageConstraints_([*LIKELY, *own])
    recogniser.processString_(text)
    language: str | None = recogniser.dominantLanguage()
    return language


def _load() -> dict[str, tuple[Any, str]]:
    """Load the available models. Maps each language to its model and its vector space's name."""
    with objc.autorelease_pool():
        models = {name: NLEmbedding.sentenceEmbeddingForLanguage_(name) for name in LANGUAGES}
        return {
            language: (model, f"{language}/{model.revision()}/{model.dimension()}")
            for language, model in models.items()
            if model is not None
        }
