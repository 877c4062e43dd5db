"""What the operations return. Every front end takes its JSON from the `to_json` methods here."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

from esfis.core.types.memory import Json, Kind, Match, Memory

# Called with what is being done, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]
Route = Literal["handshake", "recall", "hook"]
Status = Literal["ok", "warning", "problem"]


@dataclass(frozen=True)
class Saved:
    """The outcome of a write. With the status "known", `memory` already said the same."""

    status: Literal["saved", "known"]
    memory: Memory
    similar: tuple[Match, ...] = ()
    replaced: tuple[int, ...] = ()
    redacted: tuple[str, ...] = ()  # the kinds of credential that were taken out
    new_project: str | None = None  # the name that was given, if no project had it
    close_project: str | None = None  # then, the project that may have been meant

    def to_json(self) -> Json:
        return {
            "status": self.status,
            "memory": self.memory.to_json(),
            "similar": _each(self.similar),
            **_unless_empty(
                redacted=list(self.redacted),
                new_project=self.new_project,
                close_project=self.close_project,
            ),
        }


@dataclass(frozen=True)
class Preview:
    """Whether a text that has not been saved is new, already known, or similar to a memory."""

    known: Memory | None
    similar: tuple[Match, ...]

    @property
    def status(self) -> Literal["new", "known", "similar"]:
        return "known" if self.known else "similar" if self.similar else "new"

    def to_json(self) -> Json:
        known = self.known and self.known.to_json()
        return {"status": self.status, "known": known, "similar": _each(self.similar)}


@dataclass(frozen=True)
class Undecided:
    """A correction whose query did not single out one memory. Nothing was changed."""

    candidates: tuple[Match, ...]


@dataclass(frozen=True)
class Deleted:
    """The outcome of a deletion."""

    ids: tuple[int, ...]  # with a scrub, the earlier versions too
    remaining_versions: tuple[int, ...]  # other versions, which may hold the same text
    unclean: tuple[Path, ...]  # files that may still hold the text
    copies: tuple[int, ...] = ()  # after a scrub, the other memories that hold the text
    unsearched: tuple[int, ...] = ()  # scrubbed ids whose text was no longer there to search for

    def to_json(self) -> Json:
        return {
            "deleted": list(self.ids),
            "remaining_versions": list(self.remaining_versions),
            "unclean": _paths(self.unclean),
            **_unless_empty(copies=list(self.copies), unsearched=list(self.unsearched)),
        }


@dataclass(frozen=True)
class Rebuilt:
    """The outcome of making the database again from the log."""

    memories: int  # active or not
    damaged_lines: tuple[int, ...]  # their numbers in the log, from 1
    lost: tuple[int, ...]  # ids with a change that the old database had, and the log lacks
    kept: Path | None  # the old database
    altered_lines: tuple[int, ...] = ()  # those that did not match their checksum

    def to_json(self) -> Json:
        return {
            "memories": self.memories,
            "damaged_lines": list(self.damaged_lines),
            "lost": list(self.lost),
            "kept": self.kept and str(self.kept),
            **_unless_empty(altered_lines=list(self.altered_lines)),
        }


@dataclass(frozen=True)
class Instructions:
    """The standing instructions that fit a budget, and how many did not."""

    delivered: tuple[Memory, ...]
    left_out: int


@dataclass(frozen=True)
class CandidateReport:
    """One candidate of a recall, and what became of it. For people to read: not a stable API."""

    memory: Memory
    outcome: str
    score: float
    words: tuple[str, ...]
    signals: Mapping[str, float]


@dataclass(frozen=True)
class Explanation:
    """How one search within a recall was decided. For people to read: not a stable API."""

    question: str
    verdict: str
    signals: Mapping[str, float]
    considered: tuple[CandidateReport, ...]

    def to_json(self) -> Json:
        considered = [{**vars(one), "memory": one.memory.id} for one in self.considered]
        return {**vars(self), "considered": considered}


@dataclass(frozen=True)
class Selection:
    """The set that a recall's memories were picked from, when a question asks for a whole set."""

    of: Literal["period", "overview", "latest", "subject"]
    total: int  # how many memories the set has
    project: str | None = None  # the project that it is limited to
    since: datetime | None = None
    until: datetime | None = None

    def to_json(self) -> Json:
        return {k: v.isoformat() if isinstance(v, datetime) else v for k, v in vars(self).items()}


@dataclass(frozen=True)
class Recall:
    """The answer to a question. `notice` says when meaning could not be used, and why."""

    instructions: Instructions
    memories: tuple[Match, ...]
    notice: str | None = None
    explanations: tuple[Explanation, ...] = ()
    selection: Selection | None = None

    def to_json(self) -> Json:
        return {
            "instructions": _without_cues(self.instructions.delivered),
            "memories": _without_cues(self.memories),
            **_unless_empty(
                selection=self.selection and self.selection.to_json(),
                instructions_left_out=self.instructions.left_out,
                notice=self.notice,
                explanation=_each(self.explanations),
            ),
        }


@dataclass(frozen=True)
class HookReply:
    """What a hook has for a conversation."""

    instructions: Instructions
    memories: tuple[Memory | Match, ...]
    is_reminder_due: bool = False


@dataclass(frozen=True, kw_only=True)
class Opening:
    """What a conversation in one project starts with, for the user to see."""

    handshake: str
    from_hook: str  # what an assistant that has hooks gets besides
    due: tuple[Memory, ...]  # the instructions that apply, in their order
    arriving: frozenset[int]  # the ids of those that the handshake has room for
    used: int  # characters
    budget: int


@dataclass(frozen=True)
class Delivery:
    """The memories that one assistant was given at one moment."""

    at: datetime
    client: str | None
    project: str | None
    via: Route
    ids: tuple[int, ...]

    def to_json(self) -> Json:
        return {**vars(self), "at": self.at.isoformat(), "ids": list(self.ids)}


@dataclass(frozen=True)
class Use:
    """How often a memory has been given to an assistant on this device, and when last."""

    count: int
    last_at: datetime | None

    def to_json(self) -> Json:
        return {"count": self.count, "last_at": self.last_at and self.last_at.isoformat()}


@dataclass(frozen=True)
class Skipped:
    """A file, or a part of one, that an import could not use."""

    path: Path
    reason: str
    is_fault: bool = True  # False for a file in a folder that is simply of no interest
    needs_all: bool = False  # `all_files` would read it
    has_conversations: bool = False  # Observe can read it


@dataclass(frozen=True)
class Statement:
    """One memory that an import added, updated or ended, or in a dry run would."""

    outcome: str  # "added", "updated" or "ended"
    text: str
    kind: Kind
    project: str | None
    path: Path
    summary: str | None = None
    key: str = field(default="", repr=False, compare=False)  # the same in every run

    def to_json(self) -> Json:
        return {k: v for k, v in vars(self).items() if k != "key"} | {"path": str(self.path)}


@dataclass(frozen=True, kw_only=True)
class Imported:
    """What an import did, or in a dry run would do."""

    added: int
    updated: int
    unchanged: int
    moved: int  # of the unchanged, those whose file has a new path
    project_instructions: int  # of those written, the instructions that stayed with their project
    skipped: tuple[Skipped, ...]
    vanished: tuple[Path, ...]  # files that are gone; their memories are kept
    redacted: tuple[Path, ...]  # files whose memories lost a credential
    cancelled: bool
    ended: int = 0  # forgotten, because their document no longer says them
    statements: tuple[Statement, ...] = ()
    remarks: tuple[Skipped, ...] = ()  # what was left out of a file that was read, or was unclear
    left_for_all: int = 0  # of the skipped, the files that `all_files` would read

    @property
    def instructions(self) -> tuple[Statement, ...]:
        """The instructions that it made."""
        made = (one for one in self.statements if one.outcome != "ended")
        return tuple(one for one in made if one.kind == "instruction")

    def to_json(self, *, with_statements: bool = False) -> Json:
        return {
            "added": self.added,
            "updated": self.updated,
            "unchanged": self.unchanged,
            "skipped": _reasons(self.skipped),
            **_unless_empty(
                moved=self.moved,
                ended=self.ended,
                project_instructions=self.project_instructions,
                instructions=_each(self.instructions),
                statements=with_statements and _each(self.statements),
                remarks=_reasons(self.remarks),
                left_for_all=self.left_for_all,
                vanished=_paths(self.vanished),
                redacted=_paths(self.redacted),
            ),
        }


@dataclass(frozen=True)
class ImportInfo:
    """A file or folder that was imported. Pasted text has the path "-"."""

    path: Path
    memories: int  # how many are in force
    watched: bool  # it is imported again when it changes

    def to_json(self) -> Json:
        return {**vars(self), "path": str(self.path)}


@dataclass(frozen=True)
class Unimported:
    """What taking an import back did, or in a dry run would do."""

    forgotten: tuple[Memory, ...]
    kept: tuple[Memory, ...]  # the user has corrected these since

    def to_json(self) -> Json:
        return {"forgotten": _each(self.forgotten), "kept": _each(self.kept)}


@dataclass(frozen=True)
class Exported:
    """What an export did, in numbers of notes."""

    written: int
    unchanged: int
    removed: int  # untouched notes of memories that are no longer active
    edited: tuple[Path, ...]  # notes that the user has changed, and that were left alone

    def to_json(self) -> Json:
        return {**vars(self), "edited": _paths(self.edited)}


@dataclass(frozen=True)
class Page:
    """Part of a listing, newest first. The counts are of the whole listing."""

    memories: tuple[Memory, ...]
    total: int
    by_kind: Mapping[str, int]
    by_project: Mapping[str | None, int]


@dataclass(frozen=True, kw_only=True)
class ProjectInfo:
    """One project, as a listing shows it."""

    name: str
    id: str  # as `project`, it means this project and no other
    folders: tuple[Path, ...]  # where it has been seen
    remote: str | None  # as host/owner/name
    memories: int  # how many are in force
    missing: bool  # it had a folder, and none of its folders is there now

    def to_json(self) -> Json:
        return {**vars(self), "folders": _paths(self.folders)}


@dataclass(frozen=True)
class Device:
    """One of the computers that synchronise."""

    name: str
    last_heard: datetime  # when it wrote its latest file; for this one, its last exchange
    is_this: bool

    def to_json(self) -> Json:
        return {**vars(self), "last_heard": self.last_heard.isoformat()}


@dataclass(frozen=True, kw_only=True)
class Synced:
    """What an exchange with the sync folder did, and how things stand after it."""

    folder: Path
    at: datetime | None  # when an exchange last succeeded
    sent: int  # changes
    received: int
    waiting: int  # files that cannot be read yet, and changes to memories that have not come
    conflicts: int  # memories with several versions in force
    devices: tuple[Device, ...]  # this one first
    problems: tuple[str, ...]
    failed: bool  # the folder could not be used, and the first problem says why

    def to_json(self) -> Json:
        return {
            **vars(self),
            "folder": str(self.folder),
            "at": self.at and self.at.isoformat(),
            "devices": [device.to_json() for device in self.devices],
            "problems": list(self.problems),
        }


@dataclass(frozen=True)
class Finding:
    """The outcome of one check of `--doctor`, with what the user can do about it."""

    check: str
    status: Status
    detail: str
    fix: str | None = None

    def to_json(self) -> Json:
        return dict(vars(self))


def _each(items: Iterable[Memory | Match | Explanation | Statement]) -> list[Json]:
    return [item.to_json() for item in items]


def _without_cues(items: Iterable[Memory | Match]) -> list[Json]:
    """Cues only find a memory. In a recall they could pass for something that the user said."""
    return [{k: v for k, v in item.items() if k != "cues"} for item in _each(items)]


def _reasons(skipped: Iterable[Skipped]) -> list[Json]:
    return [{"path": str(one.path), "reason": one.reason} for one in skipped]


def _paths(paths: Iterable[Path]) -> list[str]:
    return [str(path) for path in paths]


def _unless_empty(**values: object) -> Json:
    """The keys that appear only when they have something to say."""
    return {key: value for key, value in values.items() if value}


@dataclass(frozen=True)
class KeyInfo:
    """A key of the gateway. The key itself is not kept."""

    name: str
    read_only: bool
    project: str | None  # the only one that it can reach
    created_at: datetime

    def to_json(self) -> Json:
        return {**vars(self), "created_at": self.created_at.isoformat()}
