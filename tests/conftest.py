import json
import sys
import zlib
from datetime import datetime
from functools import cache
from unittest.mock import patch

import keyring
import numpy as np
import pytest
from keyring.backend import KeyringBackend

from esfis.app.main import main
from esfis.core import Store
from esfis.core.embedding import granite
from esfis.core.embedding.base import Embedding
from esfis.core.embedding.model import OnnxModel
from esfis.core.text.words import words
from esfis.core.util import network, times
from tests.support import natural_language
from tests.support.homes import shared_models, temporary_home, use_embedder
from tests.support.model_server import ModelServer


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


class PocketKeyring(KeyringBackend):
    priority = 1

    def __init__(self):
        self.secrets = {}

    def get_password(self, service, username):
        return self.secrets.get((service, username))

    def set_password(self, service, username, password):
        self.secrets[service, username] = password

    def delete_password(self, service, username):
        del self.secrets[service, username]


class SharedModel:
    """The real model, loaded once in each process. It embeds each text once."""

    def __init__(self, folder):
        self._granite, self._embedded = granite.Granite(folder), {}
        self.tag = self._granite.tag

    def embed(self, texts):
        new = [text for text in dict.fromkeys(texts) if text not in self._embedded]
        self._embedded |= zip(new, self._granite.embed(new) if new else [], strict=True)
        return [self._embedded[text] for text in texts]


@pytest.fixture(scope="session", autouse=True)
def shared_model():
    load, shared = OnnxModel._load, cache(SharedModel)

    def load_once(model):
        return shared(model.folder) if model.folder.parent == shared_models() else load(model)

    # Every core already runs a test, and the model's threads would only wait for each other.
    with patch.object(granite, "THREADS_PER_TEXT", 1), patch.object(OnnxModel, "_load", load_once):
        yield


@pytest.fixture(autouse=True)
def home():
    """Every test is a new user, at home. Only the model is shared."""
    with temporary_home() as folder:
        yield folder


@pytest.fixture
def esfis(capsys):
    """Runs the command line in this process, which spares each call an interpreter's start."""

    def run(*arguments, code=0, partly=False):
        try:
            status = main(arguments)
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        assert status == (1 if partly else code), err
        if code:
            assert not out
            return err
        return json.loads(out) if "--json" in arguments else out

    return run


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
def configure(home):
    def write(**settings):
        (home / ".esfis").mkdir(exist_ok=True)
        (home / ".esfis/config.json").write_text(json.dumps(settings))

    return write


@pytest.fixture
def server(configure, monkeypatch):
    """The provider that Observe is set to use."""
    monkeypatch.setattr(network, "FIRST_WAIT_S", 0.02)
    with ModelServer() as running:
        configure(**running.settings())
        yield running


@pytest.fixture
def pocket(monkeypatch):
    """A keyring that works. Without it, there is none."""
    ring = PocketKeyring()
    monkeypatch.setattr(keyring, "get_keyring", lambda: ring)
    return ring


@pytest.fixture
def mac(configure, monkeypatch):
    """Apple's embedder is the one that is set, and a stand-in plays it."""
    configure(embedder="apple")
    monkeypatch.delenv("ESFIS_EMBEDDER", raising=False)
    (stand_in := natural_language.Mac()).install(monkeypatch)
    yield stand_in
    sys.modules.pop(natural_language.ADAPTER, None)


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
