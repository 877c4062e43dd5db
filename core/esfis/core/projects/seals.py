"""seals.json: which projects are sealed, by their keys.

It is apart from projects.json, which is started afresh if it is damaged. Damage here must stop
assistants, and not open the seals.
"""

import json
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from esfis.core.errors import StoreError
from esfis.core.util.home import Home
from esfis.core.util.state_file import StateFile, as_json


class Seal(NamedTuple):
    """The user's choice. Between computers the greater holds: the later, and else the seal."""

    at: int = 0
    is_sealed: bool = False


class Seals:
    """The file as it was when one transaction first asked."""

    def __init__(self, home: Home) -> None:
        self._file: StateFile[dict[str, Seal]] = StateFile(
            home.seals,
            home.lock,
            decode=lambda data: {
                key: Seal(int(one["at"]), one["sealed"] is not False)
                for key, one in json.loads(data)["projects"].items()
            },
            encode=lambda seals: as_json(
                {"v": 1, "projects": {k: {"sealed": v[1], "at": v[0]} for k, v in seals.items()}}
            ),
            empty=dict,
            damaged=lambda _: StoreError(
                "{path} is damaged. Delete it, and seal the projects again.", path=home.seals
            ),
        )

    @cached_property
    def _by_key(self) -> dict[str, Seal]:
        return self._file.read()

    @property
    def sealed_keys(self) -> set[str]:
        return {key for key, seal in self._by_key.items() if seal.is_sealed}

    @property
    def readable_keys(self) -> set[str]:
        """`sealed_keys` for the user, whom a damaged file must not stop."""
        try:
            return self.sealed_keys
        except StoreError:
            return set()

    def of(self, keys: Iterable[str]) -> Seal:
        """A project is sealed if any of its keys is, so a seal survives a merge."""
        own = [Seal(), *filter(None, map(self._by_key.get, keys))]
        return Seal(max(one.at for one in own), any(one.is_sealed for one in own))

    def choose(self, keys: Iterable[str], seal: Seal) -> None:
        self._by_key = self._file.change(lambda seals: seals | dict.fromkeys(keys, seal))
