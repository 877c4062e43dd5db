"""The window's import: a preview, and then what the user picked from it, as a step to undo."""

import threading
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from esfis.core.context import Context
from esfis.core.importers import discovery, requests, unimport
from esfis.core.importers.importer import Import
from esfis.core.importers.picks import Picks
from esfis.core.storage import sources
from esfis.core.storage.sources import Source, SourceId
from esfis.core.storage.undo_recorder import Step, UndoRecorder
from esfis.core.text import redaction
from esfis.core.types.caller import Caller
from esfis.core.types.causes import Cause
from esfis.core.types.results import Imported, Progress, Unimported


def import_picked(
    context: Context, caller: Caller, picks: Picks, progress: Progress, cancel: threading.Event
) -> Imported:
    """Only a caller that records a step writes anything."""
    choices = Source(
        Path(), everywhere=picks.everywhere, all_files=picks.all_files, unticked=picks.unticked
    )
    choices = replace(choices, harmless=redaction.fingerprints(picks.harmless))
    found = requests.find(context, caller, picks.paths, choices, has_text=picks.text is not None)
    pasted = None if picks.text is None else (picks.text.encode(errors="replace"), choices)
    if not isinstance(caller, UndoRecorder):
        return Import(context, caller, True, progress, cancel, picks).run(found, pasted)
    caller.step.cause = Cause.UNIMPORTED  # so that what is undone can be imported again
    with caller.step.importing(context.home):
        imported = Import(context, caller, False, progress, cancel, picks).run(found, pasted)
    caller.step.statements += ((one.path, one.key) for one in imported.statements)
    return imported


def put_sources_back(context: Context, step: Step) -> None:
    """Watch what was watched before the step, and have it leave out what the step imported."""
    home, keys = context.home, defaultdict(set)
    for path, key in step.statements:
        keys[path].add(key)

    def as_before() -> list[Source]:
        others = (one for one in sources.load(home) if one.id not in step.watched)
        return [*others, *filter(None, step.watched.values())]

    unticked: defaultdict[SourceId, set[str]] = defaultdict(set)
    with home.explaining_failures():
        # What is left out now stays so, whichever source has its file afterwards.
        changed = (one for one in sources.load(home) if one.id in step.watched and one.unticked)
        for file in discovery.find(changed, None).files:
            keys[file.path] |= file.source.unticked
        for file in discovery.find(as_before() if keys else (), None).files:
            unticked[file.source.id] |= keys[file.path]
        if step.watched or unticked:
            sources.change(
                home,
                lambda _: {
                    replace(s, unticked=s.unticked | unticked[s.id]): "" for s in as_before()
                },
            )


def take_back(context: Context, caller: UndoRecorder, path: Path) -> Unimported:
    with caller.step.importing(context.home):
        return unimport.unimport(context, caller, str(path), dry_run=False)
