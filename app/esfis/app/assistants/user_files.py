"""Changes the user's files. Each is backed up and replaced atomically, and can be restored."""

import difflib
import json
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any

from esfis.app.assistants.documents import Document, Format
from esfis.app.install import launcher
from esfis.core import EsfisError
from esfis.core.messages import Message, system_cause
from esfis.core.text.redaction import redact
from esfis.core.types import lines
from esfis.core.util import files
from esfis.core.util.home import Home
from esfis.core.util.state_file import StateFile, as_json

_BOM = "\ufeff"


class LeftAlone(EsfisError):
    def __init__(self, path: Path, why: object) -> None:
        cause = said if isinstance(said := str(why), Message) else said.rstrip(".")
        super().__init__("{path} was left untouched: {cause}.", path=path, cause=cause)


@dataclass
class Change:
    """A change to one file. `before` or `after` is None if the file does not exist then."""

    path: Path
    before: str | None
    after: str | None
    scaffolding: dict[str, str | None] = field(default_factory=dict)
    replaced: dict[str, Any] = field(default_factory=dict)

    def diff(self) -> list[str]:
        """The changed lines only, since the lines around them may hold other servers' API keys."""
        old, new = ((text or "").splitlines() for text in (self.before, self.after))
        changed = list(difflib.unified_diff(old, new, n=0, lineterm=""))[2:]
        return [lines.shortened(redact(line)[0], 400) for line in changed]


def read(path: Path) -> str | None:
    with explained(path):
        if os.path.exists(path) and not path.is_file():
            raise ValueError(Message("it is not a regular file"))
        with suppress(FileNotFoundError):
            return path.read_bytes().decode()
    return None


def document(path: Path, format: Format) -> Document:
    """Parse a file for reading only. To change one, use `UserFiles.editing`."""
    with explained(path):
        return Document(format, (read(path) or "").removeprefix(_BOM), {})


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LeftAlone(path, system_cause(error)) from error
    except (ValueError, RecursionError) as error:
        is_ours = type(error) is ValueError
        raise LeftAlone(
            path, error if is_ours else Message("it does not parse ({cause})", cause=error)
        ) from error


class UserFiles:
    """Keeps in connections.json what was made and replaced in each file, to undo exactly that."""

    def __init__(self, home: Home) -> None:
        # If the record is lost, nothing counts as written by esfis, so nothing is removed.
        self._record: StateFile[dict[str, Any]] = StateFile(
            home.connections, home.install_lock, lambda data: dict(json.loads(data)), as_json, dict
        )
        self._home, self._made = home, self._record.read()
        self._open: dict[Path, tuple[str | None, Document]] = {}

    def has_created(self, path: Path) -> bool:
        return bool(self._made.get(str(path), {}).get("created"))

    def command(self, path: Path) -> str | None:
        """The command that esfis last wrote in a file, or None if it has nothing in that file."""
        made = self._made.get(str(path), {})
        return str(made.get("command")) if made.get("replaced") else None

    @contextmanager
    def editing(self, path: Path, format: Format, changes: list[Change]) -> Iterator[Document]:
        """Add to `changes` what the block does to the document. Nothing is written.

        A later block for the same file carries on from this one, and they make a single change.
        """
        with explained(path):
            if path not in self._open:
                self._open[path] = self._load(path, format)
            before, edited = self._open[path]
            yield edited
        changes[:] = [change for change in changes if change.path != path]
        if edited.text != (before or "").removeprefix(_BOM):
            after: str | None = _BOM * (before or "").startswith(_BOM) + edited.text
            if not after and self.has_created(path):
                after = None
            changes.append(Change(path, before, after, edited.scaffolding, edited.replaced))

    def apply(self, change: Change, owner: str) -> None:
        path, made = change.path, self._made.setdefault(str(change.path), {})
        target = Path(os.path.realpath(path))
        with explained(path):
            if change.before is None:
                missing = takewhile(lambda folder: not folder.exists(), target.parents)
                made |= {"created": True, "folders": [str(folder) for folder in missing]}
            elif not (os.access(target, os.W_OK) and target.stat().st_mode & stat.S_IWUSR):
                raise ValueError(Message("it is read-only"))
            else:
                self._back_up(change.before, f"{owner}-{path.name}")
            made["scaffolding"], made["replaced"] = change.scaffolding, change.replaced
            made["command"] = str(launcher.path(self._home))
            if change.after is None:
                _check_unchanged(change)
                target.unlink()
                self._remove_folders(self._made.pop(str(path)).get("folders", []))
            else:
                _write(change, target)
        with explained(self._record.path):
            self._record.change(lambda _: self._made)

    def _load(self, path: Path, format: Format) -> tuple[str | None, Document]:
        text, made = read(path), self._made.get(str(path), {})
        loaded = Document(
            format, (text or "").removeprefix(_BOM), dict(made.get("scaffolding", {}))
        )
        loaded.replaced = dict(made.get("replaced", {}))
        return text, loaded

    def _back_up(self, text: str, name: str) -> None:
        backup = self._home.backup_path(Path(name), "settings")
        with files.replacing(backup) as file:
            file.write(text.encode())

    def _remove_folders(self, folders: list[str]) -> None:
        for folder in folders:
            try:
                Path(folder).rmdir()
            # If another file that esfis wrote is in the folder, remove the folder with that file.
            except OSError:
                for path, made in self._made.items():
                    if Path(path).is_relative_to(folder):
                        made["folders"] = [*made.get("folders", []), folder]


def _write(change: Change, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with files.replacing(target, like=None if change.before is None else target.stat()) as file:
        file.write((change.after or "").encode())
        _check_unchanged(change)


def _check_unchanged(change: Change) -> None:
    if read(change.path) != change.before:
        raise ValueError(Message("another program has just changed it. Try again"))
