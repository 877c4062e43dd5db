"""Plays the window's part: it records each action, and undoes the latest first."""

import threading
from collections import Counter

from esfis.core import Caller
from esfis.core.browse import undo
from esfis.core.importers.picks import Picks
from esfis.core.importers.preview import import_picked
from esfis.core.storage.undo_recorder import UndoRecorder


class Steps:
    def __init__(self, store):
        self._store, self._done, self._stand_ins = store, [], {}

    def new(self):
        self._done.append(caller := UndoRecorder.from_environment("app"))
        return caller

    def undo(self):
        return undo.undo(
            self._store.context, self._done.pop().step, self._stand_ins, lambda *_: None
        )

    def preview(self, *paths, **choices):
        """The statements of an import, by their text."""
        return {
            one.text: one
            for one in self._import(Caller.from_environment("app"), paths, choices).statements
        }

    def import_picked(self, *paths, **choices):
        return self._import(self.new(), paths, choices)

    def _import(self, caller, paths, choices):
        picks = Picks(paths, **choices)
        return import_picked(self._store.context, caller, picks, lambda *_: None, threading.Event())


def in_force(store):
    """All that the memories in force say, whatever their ids."""
    fields = ("text", "summary", "kind", "project", "confidence", "cues", "source", "path")
    fields += ("created_at", "expires_at", "pinned_at")
    return Counter(
        tuple(getattr(one, name) for name in fields) for one in store.memories().memories
    )
