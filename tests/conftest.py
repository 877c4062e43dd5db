import zlib
from datetime import datetime

import numpy as np
import pytest

from esfis.core import Store, times
from esfis.core.embedding.base import Embedding
from esfis.core.words import words
from tests.support import temporary_home, use_embedder


class WordHasher:
    """A predictable embedder: texts are as close as the words that they share."""

    def __init__(self, tag="hasher", width=256):
        self.tag, self._width = tag, width
        self.embedded = []

    def embed(self, texts):
        self.embedded += texts
        return [Embedding(self._vector(text)) for text in texts]

    def _vector(self, text):
        vector = np.full(self._width, 1e-3, np.float32)
        for word in words(text):
            vector[zlib.crc32(word.encode()) % self._width] += 1
        return vector / np.linalg.norm(vector)


@pytest.fixture(autouse=True)
def home():
    """Every test is a new user, at home. Only the model is shared."""
    with temporary_home() as folder:
        yield folder


@pytest.fixture
def hasher():
    return WordHasher


@pytest.fixture
def store(home):
    """For tests of storage."""
    with Store() as opened:
        use_embedder(opened, WordHasher())
        yield opened


@pytest.fixture
def real_store(home):
    """For tests of recall."""
    with Store() as opened:
        yield opened


@pytest.fixture
def no_model(home, monkeypatch):
    monkeypatch.setenv("ESFIS_MODEL_DIR", str(home / "models"))


@pytest.fixture
def log(home):
    return home / ".esfis/log.jsonl"


@pytest.fixture
def database(home):
    return home / ".esfis/memory.db"


@pytest.fixture
def set_clock(monkeypatch):
    def set_to(moment):
        monkeypatch.setattr(times, "now", lambda: int(datetime.fromisoformat(moment).timestamp()))

    return set_to


@pytest.fixture
def repository(home):
    def create(path):
        (home / path / ".git").mkdir(parents=True)
        return home / path

    return create
