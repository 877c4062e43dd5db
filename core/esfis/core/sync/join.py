"""Starts and stops synchronising."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

from esfis.core.context import Context
from esfis.core.errors import InvalidInput, StoreError
from esfis.core.messages import Message
from esfis.core.sync import exchange, folder, membership
from esfis.core.sync.encryption import Keys, Unreadable
from esfis.core.sync.membership import Membership
from esfis.core.util import files
from esfis.core.util.home import Home


def located(home: Home, given: str) -> Path:
    if not given.strip() or "\0" in given:
        raise InvalidInput("Name the folder to synchronise through.")
    path = Path(os.path.abspath(os.path.expanduser(given)))
    real, root = files.real(path), files.real(home.root)
    if root.is_relative_to(real) or real.is_relative_to(root):
        raise InvalidInput(
            "{path} overlaps esfis's home, {home}, which must not be synchronised. Choose "
            "a folder apart from it.",
            path=path,
            home=home.root,
        )
    if not os.path.isdir(path if os.path.lexists(path) else path.parent):
        raise InvalidInput("{path} is not a folder, and cannot be made. Check the path.", path=path)
    return path


def folder_is(context: Context, given: str) -> Literal["joined", "new", "in use"]:
    """Whether joining a folder needs no passphrase, sets its passphrase, or checks it."""
    if is_member(context.home, path := located(context.home, given)):
        return "joined"
    return "new" if is_new(path) else "in use"


def is_member(home: Home, path: Path) -> bool:
    return _member(home, path) is not None


def is_new(path: Path) -> bool:
    """Whether joining would set the folder's passphrase, and not be checked against it."""
    with suppress(OSError):
        return not folder.listing(path)
    return True


def join(home: Home, path: Path, passphrase: str) -> None:
    """Check the passphrase against the folder, and only then write anything."""
    if not passphrase.strip():
        raise InvalidInput("The passphrase is empty.")
    keys = Keys.of(passphrase)
    member = _member(home, path)
    if member and member.keys.secret != keys.secret and is_new(path):  # it may be unmounted
        raise InvalidInput(
            "That is not the passphrase of {path}. To start afresh, first run esfis --unsync",
            path=path,
        )
    with home.explaining_failures():
        path.mkdir(exist_ok=True)
        _open_any(path, keys)
    with exchange.turn(home):
        files.remove_database(home.sync_ledger)
        membership.save(home, Membership(path, keys))


def leave(home: Home) -> bool:
    """Returns whether sync was on. An exchange that hangs on the folder is not waited for."""
    with home.explaining_failures():
        was_on = home.sync.exists()
        home.sync.unlink(missing_ok=True)
        with suppress(StoreError), exchange.turn(home, patience_s=2):
            home.sync.unlink(missing_ok=True)  # an exchange may have saved a new key
            files.remove_database(home.sync_ledger)
    return was_on


def _member(home: Home, path: Path) -> Membership | None:
    with suppress(StoreError):
        if (member := membership.load(home)) and member.folder == path:
            return member
    return None


def _open_any(path: Path, keys: Keys) -> None:
    """Take the salt of a file that opens or, in a folder with none of esfis's, choose one."""
    faults = set()
    for name, stamp in folder.listing(path).items():
        try:
            keys.open(folder.read(path, name) if stamp else b"")
        except Unreadable as unreadable:
            faults.add(unreadable.fault)
        except OSError:
            faults.add("damaged")
        else:
            return
    if "other passphrase" in faults:
        cause = Message("That is not the passphrase of {path}.", path=path)
    elif "newer" in faults:
        cause = Message("A newer release of esfis wrote {path}. Upgrade esfis.", path=path)
    elif "damaged" in faults:
        cause = Message(
            "No file in {path} has arrived whole, so the passphrase cannot be checked. "
            "Wait for the folder to synchronise.",
            path=path,
        )
    else:
        keys.choose_salt()
        return
    raise InvalidInput("{cause} Nothing was changed.", cause=cause)
