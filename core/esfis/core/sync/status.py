"""How sync stands, from what the last exchange left in the ledger. The folder is not touched."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from esfis.core.context import NOBODY, Context
from esfis.core.errors import EsfisError
from esfis.core.messages import Message, from_stored, system_cause, to_stored
from esfis.core.storage.records import last_change
from esfis.core.sync import ledger, membership
from esfis.core.sync.folder import Listing
from esfis.core.sync.ledger import File, Ledger
from esfis.core.types import lines
from esfis.core.types.results import Device, Finding, Synced
from esfis.core.util import times
from esfis.core.util.home import Home

# An exchange that began this long ago, and has not ended, is hanging or was interrupted.
OVERDUE_S = 120

# What is said of each thing that is stuck. All count as waiting but another passphrase's files.
_STUCK = {
    "newer": "A newer release of esfis wrote {what}. Upgrade esfis on this computer.",
    "other passphrase": (
        "Another passphrase was used for {what} in the folder. If that is one of your computers, "
        "run esfis --sync with a new folder and the same passphrase on each."
    ),
    "damaged": (
        "{what} came cut short or altered, such as {example}. If that lasts, delete it: the "
        "computer that wrote it puts back what it held."
    ),
    "unreadable": "{what} could not be read, such as {example}.",
    "evicted": "{what} must be downloaded. Tell the service to keep the folder on this computer.",
    "waiting": "The memories that {what} refer to have not arrived yet.",
}


def stuck(
    listing: Listing, files: Sequence[File], errors: Mapping[str, str | None], waiting: int
) -> tuple[int, list[object]]:
    """How many files and changes wait, and a message for each reason, for the ledger to keep."""
    states: dict[str | None, str] = {
        file.name: file.state for file in files if file.name in listing
    }
    counts = Counter(states.values())
    counts["evicted"] = sum(not stamp and name not in states for name, stamp in listing.items())
    counts["unreadable"], counts["waiting"] = len(errors), waiting
    examples = {state: name for name, state in states.items()}
    examples["unreadable"] = next((f"{name} ({cause})" for name, cause in errors.items()), None)
    found = {reason: counts[reason] for reason in _STUCK if counts[reason]}
    said = [
        Message(
            _STUCK[reason],
            what=lines.counted(count, "change" if reason == "waiting" else "file"),
            example=examples.get(reason),
        )
        for reason, count in found.items()
    ]
    return sum(found.values()) - found.get("other passphrase", 0), list(map(to_stored, said))


def folder_failure(folder: Path, error: OSError) -> str:
    advice = (
        Message(" Connect its drive, or make the folder again.")
        if isinstance(error, FileNotFoundError)
        else ""
    )
    return Message(
        "Cannot use {path}: {cause}.{advice} Changes are kept here until it works.",
        path=folder,
        cause=system_cause(error),
        advice=advice,
    )


def unclean(path: Path) -> str:
    return Message("{path} may still hold a text that was deleted.", path=path)


def of(
    home: Home,
    folder: Path,
    opened: Ledger,
    sent: int = 0,
    received: int = 0,
    notices: Sequence[str] = (),
) -> Synced:
    own, now = membership.device_id(home), times.now()
    at, failure = opened.mark("at"), from_stored(opened.mark("failure"))
    waiting, reasons = opened.mark("stuck") or (0, [])
    problems = list(map(from_stored, reasons))
    if copies := opened.mark("copies"):
        problems.append(
            Message(
                "A text that was scrubbed is also in {ids}. To erase it there, run: {command}",
                ids=lines.ids(copies),
                command=lines.scrub_command(copies),
            )
        )
    others = (
        Device(name, times.local(min(heard, now)), is_this=False)
        for device_id, name, heard in opened.devices()
        if device_id != own
    )
    return Synced(
        folder=folder,
        at=at and times.local(at),
        sent=sent,
        received=received,
        waiting=waiting,
        conflicts=(opened.mark("conflicts") or (0, 0))[1],
        devices=(Device(membership.device_name(), times.local(at or now), is_this=True), *others),
        problems=(*filter(None, [failure]), *problems, *notices),
        failed=bool(failure),
    )


def saved(context: Context) -> Synced | None:
    """None if sync is not set up."""
    with context.home.explaining_failures():
        if (member := membership.load(context.home)) is None:
            return None
        with ledger.opened(context.home) as opened:
            return of(context.home, member.folder, opened)


def findings(context: Context) -> list[Finding]:
    try:
        return list(_findings(context))
    except EsfisError as error:
        return [Finding("sync", "problem", str(error))]


def _findings(context: Context) -> Iterator[Finding]:
    if (state := saved(context)) is None:
        return
    with context.home.explaining_failures(), ledger.opened(context.home) as opened:
        began_at, sent = opened.mark("began_at"), opened.mark("sent") or 0
    with context.reading(NOBODY) as records:
        unsent, conflicts = last_change(records.db) - sent, len(records.conflicts())
    yield Finding("sync", "ok" if state.at else "warning", " ".join(lines.sync_state(state)))
    for number, problem in enumerate(state.problems):
        yield Finding("sync", "problem" if state.failed and not number else "warning", problem)
    if began_at and times.now() - began_at > OVERDUE_S:
        detail = f"An exchange began on {times.local(began_at):%Y-%m-%d %H:%M}, and has not ended."
        yield Finding("sync", "warning", detail, f"Check that {state.folder} opens.")
    if unsent > 0:
        detail = f"{lines.counted(unsent, 'change has', 'changes have')} not been sent yet."
        yield Finding("sync", "warning", detail, "Run esfis --sync")
    if conflicts:
        yield Finding("sync", "warning", lines.conflicts(conflicts), "Run esfis --review")
