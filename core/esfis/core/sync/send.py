"""Keeps one rule true: every change that this device has is in some file of the folder.

That covers sending what is new, and putting back what has gone missing. A file is merged with
others, or cleaned of a scrubbed text, in the same way: its records are sent again from the store,
and then it is removed.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from esfis.core.context import Context
from esfis.core.storage import not_duplicates, replay
from esfis.core.storage.records import last_change
from esfis.core.sync import changes, folder, membership, shared_projects
from esfis.core.sync.ledger import File, Ledger
from esfis.core.sync.membership import Membership
from esfis.core.sync.sync_file import Key, Privacy, Record, SyncFile, is_about_a_memory, key_of
from esfis.core.util import times

FILE_BYTES = 2**20
# A device merges its files under this size, once it has more than this many.
SMALL_BYTES = 2**18
MOST_SMALL_FILES = 32
# With nothing to send for this long, a device writes an empty file, to show that it is still there.
GREET_EVERY_S = 24 * 3600


class Sender:
    def __init__(self, context: Context, member: Membership, ledger: Ledger) -> None:
        self._context, self._member, self._ledger = context, member, ledger
        self._sender = membership.device_id(context.home), membership.device_name()
        self.sent = 0

    def run(self, lost: set[int]) -> None:
        """`lost` has the ids of the files that are no longer in the folder."""
        context, ledger, path = self._context, self._ledger, self._member.folder
        folder.remove_partial(path, self._sender[0])
        files = ledger.files()
        with context.transactions.reading() as db:
            erased, scrubbed = (
                set(filter(None, ask(db).values())) for ask in (replay.erased, replay.scrubbed)
            )
        revealing = ledger.revealing(erased, Privacy.TEXT)
        revealing |= ledger.revealing(scrubbed, Privacy.DIGEST)
        present = [one for one in files if one.id not in lost]
        leaving = lost | self._to_remove(present, revealing)
        sent, owed = ledger.mark("sent") or 0, ledger.held_by(leaving)
        with context.transactions.reading() as db:
            seq, witness = last_change(db), changes.witness(db)
            due = sorted({*changes.since(db, sent), *changes.with_keys(db, owed)})

        def is_due(key: Key) -> bool:
            return ledger.holders(key) <= leaving

        projects = shared_projects.described(context)
        groups = ({"op": "kept", "uids": uids} for uids in not_duplicates.groups(context.home))
        others = {key_of(record): record for record in chain(projects.values(), groups)}
        records = changes.records(
            context,
            [change for change in due if is_due(change.key)],
            self._sender[1],
            {key: record["keys"][0] for key, record in projects.items()},
        )
        has_written = False
        for part in _parts(chain((r for key, r in others.items() if is_due(key)), records)):
            news = (one for one in part if is_about_a_memory(one))
            count = sum(ledger.holders(key_of(one)) <= lost for one in news)
            self._write(_with_projects(part, projects))
            self.sent, has_written = self.sent + count, True
        if not (has_written or self._has_greeted(f for f in files if f.id not in leaving)):
            self._write([])
        ledger.set_marks(sent=seq, witness=witness, removing=sorted(leaving))
        self._remove([file for file in files if file.id in leaving], lost)

    def _to_remove(self, present: list[File], revealing: set[int]) -> set[int]:
        """A file whose records still wait is left, since the store could not write those again."""
        whole = {file.id: file for file in present if file.state == "read"}
        small = {
            file.id
            for file in whole.values()
            if file.device_id == self._sender[0] and file.stamp.size < SMALL_BYTES
        }
        # While files cannot be removed, merging more would only add one at every exchange.
        stuck = {file.id for file in present}.intersection(self._ledger.mark("removing") or ())
        return (
            stuck
            | {file.id for file in present if file.state == "spoilt"}
            | (revealing & whole.keys())
            | (small if len(small) > MOST_SMALL_FILES and not stuck else set())
        )

    def _has_greeted(self, staying: Iterable[File]) -> bool:
        own = (file.at or 0 for file in staying if file.device_id == self._sender[0])
        return any(abs(times.now() - at) < GREET_EVERY_S for at in own)

    def _write(self, records: list[Record]) -> None:
        parcel = SyncFile(*self._sender, times.now(), records)
        sealed = self._member.keys.seal(parcel.encode())
        name, stamp = folder.write(self._member.folder, parcel.device_id, sealed)
        self._ledger.note(name, stamp, "read", parcel)
        self._ledger.commit()

    def _remove(self, leaving: list[File], lost: set[int]) -> None:
        for file in leaving:
            if file.name and file.id not in lost:
                folder.remove(self._member.folder, file.name)
            self._ledger.drop(file.id)


def _parts(records: Iterable[Record]) -> Iterator[list[Record]]:
    """A part ends only before an add, so that no change is split between two files."""
    part: list[Record] = []
    size = 0
    for record in records:
        if size >= FILE_BYTES and (record["op"] == "add" or size >= 8 * FILE_BYTES):
            yield part
            part, size = [], 0
        part.append(record)
        size += len(str(record))
    if part:
        yield part


def _with_projects(records: list[Record], projects: Mapping[str, Record]) -> list[Record]:
    """A file describes the projects that it names, because it may be the first to arrive."""
    keys = dict.fromkeys(record.get("project") for record in records)
    named = (projects[key] for key in keys if key)
    return [*(project for project in named if project not in records), *records]
