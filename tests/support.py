"""What tests and benchmarks share: the model cache, and homes that are nobody's."""

import os
import subprocess
from contextlib import chdir, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from esfis.core.embedding.model import Model

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests/benchmarks/data"
_MODELS = Path(os.environ.get("ESFIS_TEST_MODEL_DIR") or ROOT / ".cache/models").absolute()


@cache
def shared_models():
    """A folder with the real model, which is downloaded the first time."""
    Model(_MODELS).download(lambda *_: None)
    return _MODELS


@cache
def model_sources():
    """A folder with the model as the hub has it, kept for the tests of its conversion."""
    from esfis.core.embedding.install import download

    folder = _MODELS.with_name(f"{_MODELS.name}-sources")
    download(folder, lambda *_: None)
    return folder


def isolated_environment(home, models=None):
    """The variables of a user whose home is `home`, and who has no assistant running."""
    unwanted = ("CLAUDE", "CODEX", "ESFIS", "ANTHROPIC", "OPENAI", "XDG_", "DBUS_", "HF_HOME")
    unwanted += ("APPDATA", "LOCALAPPDATA", "FORCE_COLOR", "PYTHONDONTWRITE")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(unwanted)}
    return inherited | {
        "HOME": str(home),
        "USERPROFILE": str(home),
        "ESFIS_HOME": str(home / ".esfis"),
        "ESFIS_MODEL_DIR": str(models or shared_models()),
        "HF_HUB_OFFLINE": "1",
        "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
        "ORT_DISABLE_TELEMETRY": "1",
    }


@contextmanager
def temporary_home():
    """Runs this process, and its children, as a new user. Yields the home folder."""
    with TemporaryDirectory(prefix="esfis-") as folder, chdir(folder):
        home = Path(folder).resolve()
        with patch.dict(os.environ, isolated_environment(home), clear=True):
            yield home


@contextmanager
def virtual_screen():
    """Yields the DISPLAY of an X server of its own."""
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x800x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


def use_embedder(store, embedder):
    """Gives a store another embedder in place of the model."""
    store._context.model._embedder = embedder
