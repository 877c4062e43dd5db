"""Real stores filled with a case's memories."""

from contextlib import contextmanager
from functools import cache

import numpy as np

from esfis.core import Store
from esfis.core.embedding import model_files
from esfis.core.embedding.base import Embedding
from esfis.core.embedding.granite import Granite
from esfis.core.embedding.model import OnnxModel
from esfis.core.search import passages
from esfis.core.storage.log import Entry
from esfis.core.text.words import _languages
from esfis.core.types.memory import Content
from tests.support.homes import shared_models, temporary_home, use_embedder

# More than this are written in one transaction, and not one by one through `remember`.
BULK = 1000


class Remembering:
    """The real embedder, which spares the suites embedding a text once for each store."""

    def __init__(self):
        self._embedder = Granite(shared_models() / model_files.NAME)
        self._known = {}
        self.tag = self._embedder.tag

    def embed(self, texts):
        new = [text for text in dict.fromkeys(texts) if text not in self._known]
        self._known.update(zip(new, self._embedder.embed(new), strict=True))
        return [self._known[text] for text in texts]


class Uncalibrated:
    """Takes the path that Apple's embedder takes: no tokens, no calibration, a space a language.

    Its vectors are the real model's, so it says nothing of how good Apple's own are.
    """

    tag = "uncalibrated"

    def embed(self, texts):
        spaces = [("en", "es", None)[np.argmax(_languages(text)[::-1])] for text in texts]
        pairs = zip(spaces, embedder().embed(texts), strict=True)
        return [space and Embedding(one.vector, space=space) for space, one in pairs]


@cache
def embedder():
    return Remembering()


def add_in_bulk(store, items):
    with store.context.transactions.writing() as writer:
        return [
            writer.add(
                Entry(
                    op="add",
                    content=Content(**vars(item), source="benchmark"),
                )
            )
            for item in items
        ]


@contextmanager
def filled(case, bulk=BULK):
    """Yields the store, and the id of each of the case's memories."""
    texts = [text for item in case.memories[:BULK] for text in passages.heads(item).values()]
    texts += [text for q in case.questions for text in (q.text, "; ".join(q.also))]
    embedder().embed(texts)
    with temporary_home(), Store() as store:
        use_embedder(store, embedder())
        if len(case.memories) > bulk:
            ids = add_in_bulk(store, case.memories)
        else:
            ids = [store.remember(**vars(item)).memory.id for item in case.memories]
        store.prepare()
        yield store, ids


def remove_model(store):
    """From here on the store searches by words alone, as it does before the first download."""
    store.context.models["onnx"] = OnnxModel(store.context.home.root / "no-models")
