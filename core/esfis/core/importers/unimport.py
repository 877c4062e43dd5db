"""Lists what has been imported, and takes an import back."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from esfis.core.context import Context
from esfis.core.errors import InvalidInput
from esfis.core.importers import discovery
from esfis.core.importers.history import History, ImportedNote, is_corrected, with_reworded
from esfis.core.importers.readers.input_file import PASTED
from esfis.core.storage import sources
from esfis.core.storage.records import Records
from esfis.core.storage.sources import Source
from esfis.core.types.caller import Caller
from esfis.core.types.causes import Cause
from esfis.core.types.memory import Memory
from esfis.core.types.results import ImportInfo, Unimported
from esfis.core.util import files


def listing(context: Context, caller: Caller) -> list[ImportInfo]:
    """Each watched source, and each other file whose memories are still in force."""
    with context.home.explaining_failures():
        watched = list(sources.load(context.home))
    found = discovery.find(watched, None)
    owners = {file.path: file.source for file in found.files}
    by_root = {_root(source): source for source in watched}
    counts: Counter[Path] = Counter({_shown(source): 0 for source in watched})
    with context.reading(caller) as records:
        for one, _ in _in_force(records, History(records).by_origin.values()):
            path = Path(one.file or "")
            around = (by_root[one] for one in (path, *path.parents) if one in by_root)
            source = owners.get(path) or next(around, None)
            counts[_shown(source) if source else path] += 1
    shown = set(map(_shown, watched)) if context.config.refresh_imports else set()
    return [ImportInfo(path, count, path in shown) for path, count in sorted(counts.items())]


def unimport(context: Context, caller: Caller, given: str, dry_run: bool) -> Unimported:
    if not given:
        raise InvalidInput("Name the file or folder to take back. See esfis --imports")
    root = PASTED if Path(given) == PASTED else files.real(Path(os.path.expanduser(given)))
    with context.home.explaining_failures():
        watched = sources.load(context.home)
    inside = [source for source in watched if _root(source).is_relative_to(root)]
    # A source also has the files that its links, or Claude Code's settings, lead to.
    reached = {file.path for file in discovery.find(watched, None).files if file.source in inside}

    with context.writing(caller) as (records, writer):
        history = History(records)
        its_own = [
            one
            for one in history.by_origin.values()
            if (path := Path(one.file or "")) in reached or path.is_relative_to(root)
        ]
        if not (its_own or inside):
            raise InvalidInput("Nothing was imported from {path}. See esfis --imports", path=given)
        forgotten: dict[int, Memory] = {}
        kept: dict[int, Memory] = {}
        for one, memory in _in_force(records, its_own):
            # One that took this memory's place may have been saved by hand, or be another file's.
            is_users = is_corrected(records, one.id, memory) or memory.path != one.path
            (kept if is_users else forgotten)[memory.id] = memory
        for edit in records.several(one.id for one in its_own):  # it may wait, or have been refused
            forgotten |= {old.id: old for old in with_reworded(records, edit)[1:]}
        if dry_run:
            return Unimported(tuple(forgotten.values()), tuple(kept.values()))
        # First stop watching, or a refresh would bring it all back after a crash in between.
        # The others lose their fingerprints, since they may say some of the same.
        sources.change(
            context.home,
            lambda known: {_without(one, root): "" for one in known if one not in inside},
        )
        for memory in forgotten.values():
            writer.forget(memory, Cause.UNIMPORTED)
        return Unimported(tuple(records.several(forgotten)), tuple(kept.values()))


def _in_force(
    records: Records, imported: Iterable[ImportedNote]
) -> list[tuple[ImportedNote, Memory]]:
    """Each version with its memory's current version, where there is one."""
    by_id = {one.id: one for one in imported}
    return [
        (by_id[memory.id], current)
        for memory in records.several(by_id)
        if (current := memory if memory.active else records.current_version(memory.id))
    ]


def _shown(source: Source) -> Path:
    return source.path / "projects" if source.is_claude_code else source.path


def _root(source: Source) -> Path:
    return files.real(_shown(source))


def _without(source: Source, root: Path) -> Source:
    """A watched folder must not bring back a part of it that was taken back."""
    reaches = root.is_relative_to(_root(source)) or any(
        file.path.is_relative_to(root) for file in discovery.find([source], None).files
    )
    return replace(source, without=source.without | {root}) if reaches else source
