"""One exchange with the folder: take in what is new, settle it, and send what the folder lacks."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from esfis.core.context import NOBODY, Context
from esfis.core.errors import InvalidInput, StoreBusy, StoreClosed, StoreError
from esfis.core.messages import to_stored
from esfis.core.storage import replay
from esfis.core.storage.records import id_of, last_change
from esfis.core.sync import changes, folder, ledger, membership, merge, shared_projects, status
from esfis.core.sync.encryption import Unreadable
from esfis.core.sync.folder import Listing, Stamp
from esfis.core.sync.ledger import Ledger, State
from esfis.core.sync.membership import Membership
from esfis.core.sync.receive import Arrivals
from esfis.core.sync.send import Sender
from esfis.core.sync.sync_file import SyncFile
from esfis.core.types.results import Progress, Synced
from esfis.core.util import files, times
from esfis.core.util.home import BUSY_TIMEOUT_S, Home

# A file in one of these states is not read again unless it changes.
_SETTLED = ("read", "spoilt", "stranger", "other passphrase")
# Progress is reported when there is more than this to read.
LONG_BYTES = 2**20


@contextmanager
def turn(home: Home, patience_s: float = BUSY_TIMEOUT_S) -> Iterator[None]:
    """One process exchanges at a time. This is not the store's lock, so no save waits for it."""
    with home.explaining_failures():
        try:
            with files.lock(home.sync_lock, patience_s):
                yield
        except TimeoutError as error:
            raise StoreBusy(
                "Another esfis process is synchronising, and has not finished. Try again."
            ) from error


def exchange(
    context: Context,
    *,
    receives: bool = True,
    patience_s: float = BUSY_TIMEOUT_S,
    progress: Progress = lambda *_: None,
) -> Synced:
    """A folder that cannot be used is reported in the result, and is no error."""
    with turn(context.home, patience_s):
        if (member := membership.load(context.home)) is None:
            raise InvalidInput("Sync is not set up. Run esfis --sync FOLDER")
        with suppress(ledger.Damaged), ledger.opened(context.home) as opened:
            return _Exchange(context, member, opened, progress).run(receives)
        with ledger.opened(context.home) as opened:
            return _Exchange(context, member, opened, progress).run(receives)


class _Exchange:
    def __init__(
        self, context: Context, member: Membership, ledger: Ledger, progress: Progress
    ) -> None:
        self._context, self._member, self._ledger = context, member, ledger
        self._progress = progress
        self._arrivals, self._sending = Arrivals(context), Sender(context, member, ledger)
        self._notices: list[str] = []

    def run(self, receives: bool) -> Synced:
        ledger, path = self._ledger, self._member.folder
        witness = ledger.mark("witness")
        with self._context.transactions.reading() as db:
            is_trusted = changes.bears_out(db, witness)
        if not is_trusted:  # a store that was restored may lack what the ledger says it has read
            ledger.clear()
        receives = receives or ledger.mark("sent") is None
        ledger.set_marks(began_at=times.now())
        ledger.commit()

        failure = None
        try:
            listing = folder.listing(path)
            unread = self._unread(listing)
            if receives:
                self._receive(listing, unread)
            self._settle()
            # Files that have not been read may be what the missing ones were merged into.
            may_judge = receives or not unread
            lost = {one.id for one in ledger.files() if may_judge and one.name not in listing}
            self._sending.run(lost)
        except StoreClosed:
            raise
        except OSError as error:
            failure = status.folder_failure(path, error)
        except StoreError as error:
            failure = str(error)
        ledger.set_marks(began_at=None, failure=to_stored(failure), conflicts=self._conflicts())
        if receives and not failure:
            ledger.set_marks(at=times.now())
        ledger.commit()
        counts = self._sending.sent, self._arrivals.applied
        return status.of(self._context.home, path, ledger, *counts, self._notices)

    def _unread(self, listing: Listing) -> list[tuple[Stamp, str]]:
        """Those whose records wait come first, and then the oldest."""
        known = {file.name: file for file in self._ledger.files()}
        unread = sorted(
            (name not in known, stamp, name)
            for name, stamp in listing.items()
            if stamp
            and not ((file := known.get(name)) and file.stamp == stamp and file.state in _SETTLED)
        )
        return [(stamp, name) for _, stamp, name in unread]

    def _receive(self, listing: Listing, unread: list[tuple[Stamp, str]]) -> None:
        ledger, keys = self._ledger, self._member.keys
        whole = {file.name for file in ledger.files() if file.state == "read"}
        salts, errors = len(keys.by_salt), dict[str, str | None]()
        is_long = sum(stamp.size for stamp, _ in unread) > LONG_BYTES
        for number, (stamp, name) in enumerate(unread):
            if is_long:
                self._progress("Synchronising", number, len(unread))
            try:
                self._take(name, stamp)
            except FileNotFoundError:  # its writer has just merged it into another
                del listing[name]
            except OSError as error:
                errors[name] = error.strerror
            except Unreadable as unreadable:
                ledger.note(name, stamp, "spoilt" if name in whole else unreadable.fault)
            ledger.commit()
        if len(keys.by_salt) > salts:
            membership.save(self._context.home, self._member)

        waiting = self._arrivals.waiting()
        released = {name for _, name in unread}.difference(errors, waiting)
        for file in ledger.files():
            if file.state == "waiting" and file.name in released:
                ledger.set_state(file.id, "read")
        count = len(set().union(*waiting.values()))
        ledger.set_marks(stuck=status.stuck(listing, ledger.files(), errors, count))
        ledger.commit()

    def _take(self, name: str, stamp: Stamp) -> None:
        parcel = SyncFile.decode(self._member.keys.open(folder.read(self._member.folder, name)))
        self._arrivals.take(name, parcel)
        with self._context.transactions.reading() as db:
            witness = changes.witness(db)
        self._ledger.set_marks(witness=witness)
        state: State = "waiting" if name in self._arrivals.waiting() else "read"
        self._ledger.note(name, stamp, state, parcel)

    def _settle(self) -> None:
        context, ledger = self._context, self._ledger
        described = json.dumps(shared_projects.described(context), sort_keys=True)
        projects = hashlib.sha256(described.encode()).hexdigest()
        with context.transactions.reading() as db:
            seq, witness = last_change(db), changes.witness(db)
        left = merge.settle(
            context,
            ledger.mark("settled") or 0,
            have_projects_changed=projects != ledger.mark("projects"),
        )
        self._notices = [*map(status.unclean, left.unclean if left else ())]
        self._note_copies(left.copies if left else ())
        ledger.set_marks(settled=seq, projects=projects, witness=witness)
        ledger.commit()

    def _note_copies(self, found: tuple[int, ...]) -> None:
        """Nobody may be watching, so copies of a scrubbed text are reported while they last.

        They are kept by uid too, since a store that was restored may give them other ids.
        """
        ledger = self._ledger
        ids, uids = {*(ledger.mark("copies") or ()), *found}, set(ledger.mark("copy_uids") or ())
        if not (ids or uids):
            return
        with self._context.transactions.reading() as db:
            uids |= {replay.uid_by_id(db, one) for one in ids}
            left = sorted(uids - {None, *replay.erased(db).values()})
            copies = sorted(filter(None, (id_of(db, uid) for uid in left)))
        ledger.set_marks(copies=copies, copy_uids=left)

    def _conflicts(self) -> tuple[int, int]:
        """The store's last change, and how many conflicts it had then."""
        counted_at, count = self._ledger.mark("conflicts") or (-1, 0)
        with self._context.reading(NOBODY) as records:
            seq = last_change(records.db)
            return seq, count if counted_at == seq else len(records.conflicts())
