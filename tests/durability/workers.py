"""What the other processes of these tests do. `tell` reports to the test."""

import errno
import functools
import itertools
import logging
import os
import random
import sqlite3
import sys
from pathlib import Path

from sqlalchemy import Engine, event

from esfis.core import Conflict, EsfisError, Store
from esfis.core.util import files
from tests.durability.tools import write_notes

SECRET = "xylocarp"
OPERATIONS = {
    "write": lambda store: store.correct("Port 3", id=3, reason="moved"),
    "scrub": lambda store: store.delete(2, scrub=True),
    "import": lambda store: store.import_notes("notes"),
    "rebuild": lambda store: store.rebuild(),
}


def write_with_others(tell, name, together, count):
    together.wait()
    with Store() as store:
        together.wait()
        shared = store.remember("Everyone says this")
        together.wait()
        try:
            store.remember(f"{name} says otherwise", supersedes=shared.memory.id)
        except Conflict:
            has_won = False
        else:
            has_won = True
        together.wait()
        texts = [f"{name} says {number}" for number in range(count)]
        tell((shared.status, has_won, {store.remember(text).memory.id: text for text in texts}))


def work_until_killed(tell, seed):
    """Each change is told when it has been acknowledged, and a deletion also before it begins."""
    logging.disable()
    chance = random.Random(seed)
    tell(("started",))
    with Store() as store:
        for number in itertools.count():
            text = f"Fact {seed}x{number}x"
            saved = store.remember(text).memory.id
            tell(("saved", text, saved))
            match chance.randrange(8):
                case 0:
                    corrected = store.correct(f"Better {seed}y{number}", id=saved).memory
                    tell(("saved", corrected.text, corrected.id))
                    tell(("ended", text))
                case 1:
                    store.forget(saved)
                    tell(("ended", text))
                case 2:
                    tell(("doomed", text))
                    store.delete(saved, scrub=True)
                    tell(("scrubbed", text))
                case 3:
                    texts = [f"Note {seed}z{number}z{place}" for place in range(5)]
                    write_notes(folder := Path(f"notes-{seed}-{number}"), texts)
                    store.import_notes(folder)
                    for text in texts:
                        tell(("saved", text, None))
                case 4:
                    store.rebuild()


def fail_at(tell, operation, step, is_crash):
    """A step is a change to a file, a sync, a commit, or the first use of each SQL statement."""
    logging.disable()
    steps, statements = itertools.count(), set()

    def take_step(error):
        if next(steps) == step:
            tell("failed")
            if is_crash:
                os._exit(1)
            raise error

    def on_disk():
        take_step(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)))

    def in_sqlite():
        error = sqlite3.OperationalError("database or disk is full")
        error.sqlite_errorcode = sqlite3.SQLITE_FULL
        take_step(error)

    def before_statement(_, __, statement, *___):
        if statement not in statements:
            statements.add(statement)
            in_sqlite()

    def before_call(name, arguments):
        changing = ("open", "os.rename", "os.remove", "os.truncate", "os.mkdir")
        if name in changing and str(arguments[0]).startswith(os.environ["ESFIS_HOME"]):
            on_disk()

    class Failing(sqlite3.Connection):
        def commit(self):
            if self.in_transaction:
                in_sqlite()
            super().commit()

        def backup(self, target):
            in_sqlite()
            super().backup(target)

    def sync(file, real=files.sync):
        on_disk()
        real(file)

    sqlite3.connect = functools.partial(sqlite3.connect, factory=Failing)
    event.listen(Engine, "before_cursor_execute", before_statement)
    files.sync = sync
    sys.addaudithook(before_call)
    try:
        OPERATIONS[operation](Store())
        tell("acknowledged")
    except EsfisError as error:
        tell(str(error))
    os._exit(0)
