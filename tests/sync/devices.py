"""Several computers in one process."""

from contextlib import suppress
from unittest.mock import patch

from esfis.core import Store
from esfis.core.sync import membership
from esfis.core.sync.encryption import Keys, Unreadable

PASSPHRASE = "quatre gats al terrat"


class Device(Store):
    """Its name is that of its home."""

    def __init__(self, root, folder):
        super().__init__(root)
        self.root, self.folder = root, folder

    def sync(self, *arguments):
        with patch.object(membership, "device_name", lambda: self.root.name):
            return super().sync(*arguments)

    def joined(self, passphrase=PASSPHRASE):
        self.sync(self.folder, passphrase)
        return self

    def save(self, text, **details):
        return self.remember(text, **details).memory.id

    def every(self):
        return list(self.memories(include_inactive=True).memories)

    def texts(self, **filters):
        return sorted(memory.text for memory in self.memories(**filters).memories)

    def id_of(self, text):
        return max(memory.id for memory in self.every() if memory.text == text)

    def state(self):
        """What must be the same on every device."""
        every = self.every()
        uids = {memory.id: memory.uid for memory in every}
        return {
            one.uid: (
                *(
                    one.text,
                    one.summary,
                    one.kind,
                    one.cues,
                    one.pinned_at,
                    one.confidence,
                    one.active,
                ),
                *(one.pending, one.project, one.source, one.created_at, one.expires_at),
                *map(uids.get, (one.supersedes, one.superseded_by, one.restores)),
                sorted(version.uid for version in self.lineage(one.id)),
                sorted(map(uids.get, one.conflicts)),
            )
            for one in every
        }

    def holders(self, word):
        """The files of its home that have this word."""
        with self.context.transactions.exclusive():
            self.context.transactions._disconnect()  # reading an open database drops its locks
        files = (path for path in self.root.rglob("*") if path.is_file())
        return [path.name for path in files if word.encode() in path.read_bytes()]


def settle(*devices):
    """Exchange until nothing more is sent. Returns the first device's last result."""
    for _ in range(6):
        before = files_of(devices[0].folder)
        results = [one.sync() for one in devices]
        if files_of(devices[0].folder) == before and not any(one.received for one in results):
            return results[0]
    raise AssertionError("the devices never stop sending")


def files_of(folder):
    return sorted(folder.glob("*.esfis"))


def said_in(folder):
    """All that the passphrase gets out of a folder."""
    keys, said = Keys.of(PASSPHRASE), b""
    for path in filter(lambda path: path.is_file(), folder.iterdir()):
        with suppress(Unreadable):
            said += keys.open(path.read_bytes())
    return said.decode()
