"""sync.json: the folder that this home synchronises through, and the keys that open it."""

import hashlib
import json
import os
import platform
from dataclasses import dataclass
from pathlib import Path

from esfis.core.errors import StoreError
from esfis.core.sync.encryption import Keys
from esfis.core.util import files
from esfis.core.util.home import Home


@dataclass(frozen=True)
class Membership:
    folder: Path
    keys: Keys


def load(home: Home) -> Membership | None:
    try:
        found = json.loads(home.sync.read_bytes())
        by_salt = {bytes.fromhex(salt): bytes.fromhex(key) for salt, key in found["keys"].items()}
        if not by_salt or {len(key) for key in by_salt.values()} != {32}:
            raise ValueError("a key is missing")
        return Membership(Path(found["folder"]), Keys(bytes.fromhex(found["secret"]), by_salt))
    except FileNotFoundError:
        return None
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise StoreError(
            "{path} is damaged. Run esfis --sync FOLDER again: nothing is lost.", path=home.sync
        ) from error


def save(home: Home, membership: Membership) -> None:
    keys = {salt.hex(): key.hex() for salt, key in membership.keys.by_salt.items()}
    found = {"v": 1, "folder": str(membership.folder), "secret": membership.keys.secret.hex()}
    with files.replacing(home.sync) as file:
        file.write(json.dumps(found | {"keys": keys}, indent=2).encode() + b"\n")


def device_id(home: Home) -> str:
    """It is not stored, so that a copy of the home is another device. It may change freely."""
    place = f"{home.root.stat().st_ino} ".encode() + os.fsencode(files.real(home.root))
    return hashlib.sha256(place).hexdigest()[:16]


def device_name() -> str:
    return platform.node().partition(".")[0] or "unnamed"
