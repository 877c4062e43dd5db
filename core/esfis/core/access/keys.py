"""keys.json: the gateway's keys, each as its SHA-256 and what it allows."""

import hashlib
import hmac
import json
import secrets
from dataclasses import dataclass

from esfis.core.access.grant import Grant
from esfis.core.access.remote_projects import as_repository, is_remote
from esfis.core.errors import InvalidInput, StoreError
from esfis.core.projects.resolver import Projects
from esfis.core.text.words import fold
from esfis.core.types.results import KeyInfo
from esfis.core.util import times
from esfis.core.util.home import Home
from esfis.core.util.state_file import StateFile, as_json

MAX_NAME_CHARS = 100


@dataclass(frozen=True)
class AccessKey:
    name: str
    sha256: str  # a key is random and long, so a slow hash would add nothing
    read_only: bool
    project: str | None  # the project's key
    created_at: int


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _file(home: Home) -> StateFile[list[AccessKey]]:
    return StateFile(
        home.access_keys,
        home.lock,
        decode=lambda data: [AccessKey(**entry) for entry in json.loads(data)["keys"]],
        encode=lambda keys: as_json({"v": 1, "keys": [*map(vars, keys)]}),
        empty=list,
        damaged=lambda _: StoreError(
            "{path} is damaged. Delete it, and make the keys again.", path=home.access_keys
        ),
    )


def load(home: Home) -> list[AccessKey]:
    with home.explaining_failures():
        return _file(home).read()


def add(home: Home, projects: Projects, name: str, read_only: bool, project: str | None) -> str:
    """Make a key, and return it. The caller holds the store's lock."""
    if len(name) > MAX_NAME_CHARS or not name.isprintable():
        raise InvalidInput(
            "A key's name is one line of at most {limit} letters.", limit=MAX_NAME_CHARS
        )
    keys, place = load(home), None
    if any(fold(key.name) == fold(name) for key in keys):
        raise InvalidInput(
            "There is already a key called {name!r}. Choose another name.", name=name
        )
    if project is not None:
        if (place := projects.resolve(project)) is None:
            raise InvalidInput("That is no project. For a key to everything, leave it out.")
        place = as_repository(projects, place) if is_remote(place.name) else place
        # The project is kept, with its remote, although it may have no memory yet.
        projects.catalog[place.key].is_bound = True
        projects.catalog.share(projects.catalog[place.key], [], [])
    secret, only = f"esfis_{secrets.token_hex(24)}", place.key if place else None
    made = AccessKey(name, digest(secret), read_only, only, times.now())
    _file(home).change(lambda keys: [*keys, made])
    return secret


def listing(home: Home, projects: Projects) -> list[KeyInfo]:
    return [
        KeyInfo(
            key.name,
            key.read_only,
            projects.label(projects.add(key.project).key) if key.project else None,
            times.local(key.created_at),
        )
        for key in load(home)
    ]


def revoke(home: Home, name: str) -> None:
    if not any(fold(key.name) == fold(name) for key in load(home)):
        raise InvalidInput("There is no key called {name!r}. See esfis --keys", name=name[:100])
    with home.explaining_failures():
        _file(home).change(lambda keys: [key for key in keys if fold(key.name) != fold(name)])


def grant(home: Home, secret: str, source: str) -> Grant | None:
    """The caller who holds this key. None if it is no key, or was revoked.

    The file is read each time, so that revoking works at once. It never waits for the store.
    """
    for key in load(home):
        if hmac.compare_digest(key.sha256, digest(secret)):
            return Grant(
                source, key.name, secret=secret, is_read_only=key.read_only, confined_to=key.project
            )
    return None
