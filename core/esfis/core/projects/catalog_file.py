"""projects.json: each project's name, remotes and folders, and the merges between projects."""

import json
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from esfis.core.projects.catalog import Catalog, ProjectRecord
from esfis.core.projects.git import RepositoryFingerprint
from esfis.core.util import files
from esfis.core.util.home import Home

logger = logging.getLogger(__name__)


class CatalogFile:
    """The file as it was when one transaction began."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._content = self._read()
        self.problem: str | None = None
        try:
            self.known = (
                list(map(_decoded, json.loads(self._content)["projects"])) if self._content else []
            )
        except (ValueError, RecursionError, LookupError, TypeError, AttributeError) as error:
            self.known, self.problem = [], str(error)

    def changes(
        self, catalog: Catalog, is_worth_keeping: Callable[[ProjectRecord], bool]
    ) -> bytes | None:
        """The new content, or None if it is the same. Passing through a folder leaves no trace."""
        listed = set(self.known)
        kept = [
            one for one in catalog.known if one in listed or one.is_shared or is_worth_keeping(one)
        ]
        entries = [{name: value for name, value in vars(one).items() if value} for one in kept]
        rows = ",\n".join(json.dumps(entry, ensure_ascii=False) for entry in entries)
        content = f'{{"v": 1, "projects": [\n{rows}\n]}}\n'.encode(errors="backslashreplace")
        return content if kept and content != self._content else None

    def write(self, content: bytes) -> None:
        """The caller has held the store's lock since the file was read."""
        path = self._home.projects
        if self.problem:
            path.rename(kept := self._home.backup_path(path, "damaged"))
            logger.warning(
                "%s was damaged (%s), and is kept as %s. Renames and merges must be made again.",
                path,
                self.problem,
                kept,
            )
        with files.replacing(path) as file:
            file.write(content)

    def try_to_write(self, content: bytes) -> None:
        """For a read, which must not wait or fail. What is not written is learnt again later."""
        with suppress(OSError), files.lock(self._home.lock, timeout_s=0):
            if self._read() == self._content:
                self.write(content)

    def _read(self) -> bytes:
        with suppress(FileNotFoundError):
            return self._home.projects.read_bytes()
        return b""


def _decoded(entry: dict[str, Any]) -> ProjectRecord:
    lists = {
        name: entry.get(name, []) for name in ("remotes", "folders", "merged_keys", "former_names")
    }
    marks, folder_marks = (
        [RepositoryFingerprint(*mark) for mark in entry.get(name, [])]
        for name in ("marks", "folder_marks")
    )
    for texts in ([entry["key"], entry["name"]], *lists.values()):
        if type(texts) is not list or not all(type(text) is str for text in texts):
            raise ValueError("an entry has a value of the wrong type")
    known = ProjectRecord(
        entry["key"], entry["name"], marks=marks, folder_marks=folder_marks, **lists
    )
    known.renamed_at, known.is_shared = int(entry.get("renamed_at", 0)), "is_shared" in entry
    return known
