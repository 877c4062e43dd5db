"""projects.json: each project's key and aliases."""

import json
import logging
from collections.abc import Callable
from typing import Any

from esfis.core.errors import StoreError
from esfis.core.projects.catalog import Catalog, ProjectRecord
from esfis.core.projects.git import RepositoryFingerprint
from esfis.core.util import files
from esfis.core.util.home import BUSY_TIMEOUT_S, Home
from esfis.core.util.state_file import StateFile, as_json

_LISTS = ("remotes", "folders", "parted", "merged_keys", "former_names")

logger = logging.getLogger(__name__)


class CatalogFile:
    """The file as it was when one transaction began."""

    def __init__(self, home: Home) -> None:
        self._home, self._is_damaged = home, False
        self._as_read = b""
        self._file: StateFile[list[ProjectRecord]] = StateFile(
            home.projects, home.lock, self._decode, _encoded, list, lambda why: StoreError(str(why))
        )
        try:
            self.known = self._file.read()
        except StoreError:
            self.known, self._is_damaged, self._as_read = [], True, b""

    def keep(
        self,
        catalog: Catalog,
        is_worth_keeping: Callable[[ProjectRecord], bool],
        patience_s: float = BUSY_TIMEOUT_S,
    ) -> None:
        """Write what has been learnt, unless another process has changed the file since.

        Passing through a folder leaves no trace, and what is not written is learnt again later.
        """
        listed, before = set(self.known), _encoded(_decoded(self._as_read))
        kept = [
            one for one in catalog.known if one in listed or one.is_shared or is_worth_keeping(one)
        ]
        if _encoded(kept) == before:
            return
        with files.lock(self._home.lock, patience_s):
            if self._is_damaged:
                self._set_aside()
            self._file.change(lambda now: kept if _encoded(now) == before else now)

    def _decode(self, data: bytes) -> list[ProjectRecord]:
        self._as_read = data  # the records themselves are changed as the catalog learns
        return _decoded(data)

    def _set_aside(self) -> None:
        path = self._home.projects
        try:
            self._file.read()
        except StoreError as error:  # else another process has mended it
            path.rename(kept := self._home.backup_path(path, "damaged"))
            logger.warning(
                "%s was damaged (%s), and is kept as %s. Renames and merges must be made again.",
                path,
                error,
                kept,
            )


def _encoded(known: list[ProjectRecord]) -> str:
    entries = (vars(one) | {"marks": one.fingerprints, "fingerprints": None} for one in known)
    return as_json({"v": 1, "projects": [{k: v for k, v in e.items() if v} for e in entries]})


def _decoded(data: bytes) -> list[ProjectRecord]:
    return list(map(_record, json.loads(data)["projects"])) if data else []


def _record(entry: dict[str, Any]) -> ProjectRecord:
    lists = {name: entry.get(name, []) for name in _LISTS}
    for texts in ([entry["key"], entry["name"]], *lists.values()):
        if type(texts) is not list or not all(type(text) is str for text in texts):
            raise ValueError("an entry has a value of the wrong type")
    return ProjectRecord(
        entry["key"],
        entry["name"],
        fingerprints=[RepositoryFingerprint(*one) for one in entry.get("marks", [])],
        renamed_at=int(entry.get("renamed_at", 0)),
        is_shared="is_shared" in entry,
        is_bound="is_bound" in entry,
        **lists,
    )
