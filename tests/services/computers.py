"""One of a person's computers: a home of its own, and its replica of the folder."""

import json
import subprocess
import sys
from pathlib import Path

from esfis.core import Store
from esfis.core.sync import membership
from esfis.core.sync.send import MOST_SMALL_FILES
from esfis.core.util.home import Home
from tests.services.services import PATIENCE_S, names
from tests.support.homes import isolated_environment

PASSPHRASE = "quatre gats i un gos d'atura"


class Computer:
    def __init__(self, home, replica):
        home.mkdir()
        self.home, self.replica = home, replica

    def esfis(self, *arguments, **variables):
        done = subprocess.run(
            [Path(sys.executable).with_name("esfis"), *map(str, arguments), "--json"],
            cwd=self.home,
            env=isolated_environment(self.home) | variables,
            stdout=subprocess.PIPE,
            check=True,
            timeout=PATIENCE_S,
        )
        return json.loads(done.stdout)

    def store(self):
        """For setting up and for looking, where a process each time would be slow."""
        return Store(self.home / ".esfis")

    def fill(self, *texts):
        with self.store() as store:
            for text in texts:
                store.remember(text)

    def join(self):
        return self.esfis("--sync", self.replica, ESFIS_SYNC_PASSPHRASE=PASSPHRASE)

    def save_until_files_merge(self, pattern):
        """Returns the texts, each of which was sent in a file of its own."""
        texts = [pattern.format(number) for number in range(MOST_SMALL_FILES + 4)]
        with self.store() as store:
            for text in texts:
                store.remember(text)
                store.sync()
        assert len(names(self.replica)) < len(texts)
        return texts

    def id_of(self, text):
        with self.store() as store:
            (memory,) = (one for one in store.memories().memories if one.text == text)
        return memory.id

    def in_force(self):
        with self.store() as store:
            return sorted(memory.text for memory in store.memories().memories)

    def history(self):
        """Every version, without the ids, which differ between computers."""
        with self.store() as store:
            found = store.memories(include_inactive=True).memories
        uids = {one.id: one.uid for one in found}
        return {
            one.uid: (one.text, one.active, one.end_reason, uids.get(one.supersedes))
            for one in found
        }

    def in_home(self, text):
        """The names of the files that hold a text."""
        found = (path for path in self.home.rglob("*") if path.is_file())
        return {path.name for path in found if text.encode() in path.read_bytes()}

    def in_replica(self, text):
        """Likewise, once they are decrypted. A file that does not open is an error."""
        keys = membership.load(Home.locate(self.home / ".esfis")).keys
        return {
            name
            for name in names(self.replica)
            if text.encode() in keys.open((self.replica / name).read_bytes())
        }
