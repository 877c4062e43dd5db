"""sync.json: the folder that this home synchronises through, and the keys that open it."""

import hashlib
import json
import os
import platform
from dataclasses import dataclass, replace
from pathlib import Path

from esfis.core.errors import StoreError
from esfis.core.sync.encryption import Keys
from esfis.core.util import files
from esfis.core.util.home import Home
from esfis.core.util.state_file import StateFile, as_json


@dataclass(frozen=True)
class Membership:
    folder: Path
    keys: Keys


def _file(home: Home) -> StateFile[Membership | None]:
    return StateFile(
        home.sync,
        home.sync_lock,
        _decoded,
        _encoded,
        empty=lambda: None,
        damaged=lambda _: StoreError(
            "{path} is damaged. Run esfis --sync FOLDER again: nothing is lost.", path=home.sync
        ),
    )


def load(home: Home) -> Membership | None:
    return _file(home).read()


def save(home: Home, membership: Membership) -> None:
    replace(_file(home), damaged=None).change(lambda _: membership)


def _decoded(data: bytes) -> Membership:
    found = json.loads(data)
    by_salt = {bytes.fromhex(salt): bytes.fromhex(key) for salt, key in found["keys"].items()}
    if not by_salt or {len(key) for key in by_salt.values()} != {32}:
        raise ValueError("a key is missing")
    return Membership(Path(found["folder"]), Keys(bytes.fromhex(found["secret"]), by_salt))


def _encoded(membership: Membership | None) -> str:
    if membership is None:
        return ""
    keys = {salt.hex(): key.hex() for salt, key in membership.keys.by_salt.items()}
    secret = membership.keys.secret.hex()
    return as_json({"v": 1, "folder": str(membership.folder), "secret": secret, "keys": keys})


def device_id(home: Home) -> str:
    """It is not stored, so that a copy of the home is another device. It may change freely."""
    place = f"{home.root.stat().st_ino} ".encode() + os.fsencode(files.real(home.root))
    return hashlib.sha256(place).hexdigest()[:16]


def device_name() -> str:
    return platform.node().partition(".")[0] or "unnamed"
