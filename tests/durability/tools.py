"""What the tests of durability share. SOAK=1, which `make soak` sets, makes them far longer."""

import multiprocessing
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from esfis.core import Store
from esfis.core.storage import database
from esfis.core.storage.log import Entry
from esfis.core.util.home import Home

IS_SOAK = bool(os.environ.get("SOAK"))
SEED = int(os.environ.get("SEED", "1"))
KILLS = int(os.environ.get("KILLS", 1000 if IS_SOAK else 40))
WRITERS = int(os.environ.get("WRITERS", "2"))  # how many are at work while one is killed
PAGE = 4096

# Children of a process that has already imported esfis start in milliseconds.
if "forkserver" in multiprocessing.get_all_start_methods():
    PROCESSES = multiprocessing.get_context("forkserver")
    PROCESSES.set_forkserver_preload(
        [
            "esfis.core.store",
            "esfis.core.memories.correct",
            "esfis.core.memories.save",
            "esfis.core.importers.importer",
            "filelock",
            "sqlalchemy.dialects.sqlite",
        ]
    )
else:
    PROCESSES = multiprocessing.get_context("spawn")


def start(work, *arguments):
    """Runs `work(tell, *arguments)` in another process. Returns it, and where it tells."""
    heard, told = PROCESSES.Pipe(duplex=False)
    process = PROCESSES.Process(target=_as_user, args=[dict(os.environ), work, told, arguments])
    process.start()
    told.close()
    return process, heard


def everything_told(process, heard):
    told = []
    with heard:
        try:
            while True:
                told.append(heard.recv())
        except (EOFError, OSError):
            process.join()
    return told


def _as_user(variables, work, told, arguments):
    os.environ.clear()
    os.environ.update(variables)
    os.chdir(variables["HOME"])
    work(told.send, *arguments)


def tables(root):
    """All that a rebuild must give back."""
    with closing(sqlite3.connect(Home(root).database)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        names = ("memories", "changes", "notes", "projects", "words")
        return {name: db.execute(f"SELECT * FROM {name} ORDER BY 1").fetchall() for name in names}


def assert_the_log_agrees():
    home = Home.locate()
    Store().close()
    with TemporaryDirectory() as elsewhere:
        if home.log.exists():
            shutil.copy(home.log, elsewhere)
        Store(elsewhere).close()
        assert tables(Path(elsewhere)) == tables(home.root)


def wreck(database, table):
    with closing(sqlite3.connect(database)) as db:
        (page,) = db.execute(
            "SELECT rootpage FROM sqlite_master WHERE name = ?", [table]
        ).fetchone()
    with database.open("r+b") as file:
        file.seek((page - 1) * PAGE)
        file.write(b"\xff" * PAGE)


def holders(word):
    """The files under the home that have this word."""
    files = (path for path in Home.locate().root.rglob("*") if path.is_file())
    return sorted(path.name for path in files if word.encode() in path.read_bytes())


def write_notes(folder, texts):
    folder.mkdir(exist_ok=True)
    for text in texts:
        (folder / f"{text.replace(' ', '-')}.md").write_text(f"---\ndescription: {text}\n---\n")


def delete_without_erasing(store, memory_id):
    """Delete as releases before format 3 did, which left the text in the log."""
    uid = store.get(memory_id).uid
    with store.context.transactions.writing() as writer:
        writer.record(Entry(op="delete", at=writer.now, id=memory_id, uid=uid))
    with store.context.transactions.exclusive() as db:
        database.wipe_free_space(db)
