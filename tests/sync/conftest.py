from contextlib import ExitStack

import pytest

from esfis.core.sync import encryption
from tests.sync.devices import Device


@pytest.fixture
def cheap_keys(monkeypatch):
    monkeypatch.setattr(encryption, "SECRET_COST", (1, 8192))
    monkeypatch.setattr(encryption, "KEY_COST", (1, 8192))


@pytest.fixture
def device(home, no_model, cheap_keys):
    """Makes a device. All share one folder, unless they are given their own."""
    with ExitStack() as stack:

        def make(name, folder="folder"):
            return stack.enter_context(Device(home / name, home / folder))

        yield make


@pytest.fixture
def laptop(device):
    return device("laptop").joined()


@pytest.fixture
def desktop(device, laptop):
    return device("desktop").joined()
