"""Checks the store, its log and the model, and says how to mend what is wrong."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from esfis.core import files, lines
from esfis.core.context import Context
from esfis.core.embedding import choice, offer
from esfis.core.errors import EsfisError
from esfis.core.storage import journal, replay
from esfis.core.store import Store

DAMAGED_NAMED = 5

Status = Literal["ok", "warning", "problem"]


@dataclass(frozen=True)
class Finding:
    check: str
    status: Status
    detail: str
    fix: str | None = None


def examine(store: Store) -> Iterator[Finding]:
    for name, check in (("store", _database), ("log", _log), ("model", _model)):
        try:
            yield check(store._context)
        except EsfisError as error:
            yield Finding(name, "problem", str(error))


def _database(context: Context) -> Finding:
    path = context.home.database
    with context.ledger.reading() as db:
        verdict = db.exec_driver_sql("PRAGMA integrity_check(1)").scalar()
        count = db.exec_driver_sql("SELECT count(*) FROM memories").scalar_one()
    if verdict != "ok":
        fix = "Run esfis --rebuild"
        return Finding("store", "problem", f"{path} is damaged: {verdict}", fix)
    with context.ledger.writing():  # fails if the home is read-only
        return Finding("store", "ok", f"{lines.counted(count, 'memory', 'memories')} in {path}")


def _log(context: Context) -> Finding:
    path = context.home.log
    damaged, logged = [], set[tuple[str, int]]()
    with context.ledger.reading() as db:  # first, since the log is never behind the database
        applied = replay.applied(db)
        for line in journal.read(path) if files.size(path) else ():
            logged.update((entry.op, entry.id) for entry in line.entries)
            damaged += [line.number] if line.damage else []
    if lost := sorted({memory_id for _, memory_id in applied - logged}):
        detail = f"{path} lacks changes to {lines.ids(lost[:DAMAGED_NAMED])}."
        fix = "Move it away, and esfis will write it again from the database."
        return Finding("log", "problem", detail, fix)
    if damaged:
        count = lines.counted(len(damaged), "damaged line")
        detail = f"{path} has {count}, the first being line {damaged[0]}."
        return Finding("log", "warning", detail, "Nothing is lost: every change has a whole line.")
    return Finding("log", "ok", f"{lines.counted(len(logged), 'change')} in {path}")


def _model(context: Context) -> Finding:
    model = context.model
    fix = 'Run esfis --recall "anything", which fetches the model and indexes what is waiting.'
    if model.embedder() is None:
        detail = f"Recall works by words alone, because {model.absence}."
        if model.folder is None:
            return Finding("model", "problem", detail, choice.ONNX_OFFER)
        return Finding("model", "problem" if model.folder.exists() else "warning", detail, fix)
    with context.ledger.reading() as db:
        index = context.index(db, model.tag)
        waiting = int((index["exists"] & ~index["is_embedded"]).sum())
    if model.folder is None:
        status: Status = "warning" if offer.is_due(context) else "ok"
        return Finding("model", status, choice.APPLE_LIMITS, choice.ONNX_OFFER)
    if waiting:
        return Finding("model", "warning", f"{waiting:,} memories are not indexed yet.", fix)
    return Finding("model", "ok", f"It loads, from {model.folder}")
