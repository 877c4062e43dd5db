"""Times sync: what it adds to a save, an exchange, joining, and a running server's part in it.

The folder is on the local disk, and no service carries it. The texts are generated.
"""

import random
import shutil
import subprocess
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from esfis.core import Store
from esfis.core.sync import folder
from esfis.core.sync.background import LOOK_EVERY_S, RETRY_EVERY_S
from esfis.core.sync.join import join as make_keys
from esfis.core.util.home import Home
from tests.benchmarks import servers, stores, suites
from tests.benchmarks.report import print_table
from tests.benchmarks.scale import Perturbing
from tests.benchmarks.servers import Running, milliseconds
from tests.support.homes import isolated_environment, temporary_home, use_embedder

PASSPHRASE = "a passphrase for the benchmark"
SMALL, MEDIUM, LARGE = 1000, 10_000, 100_000
SERVED_SAVES, SPAWNED_SAVES, SINGLE_SAVES = 200, 15, 10_000
EXCHANGES, JOINS, ARRIVALS = 50, 3, 15
REAL_VECTORS = 200
IDLE_S = RETRY_EVERY_S  # so that it includes the exchange that is made with no sign of change


class Computer:
    """A home, its replica of the folder, and a store that works by words alone."""

    def __init__(self, home, store):
        self.home, self.store, self.replica = home, store, home / "replica"

    def fill(self, texts):
        return stores.add_in_bulk(self.store, map(suites.Item, texts))

    def join(self):
        return self.store.sync(self.replica, PASSPHRASE)

    def files(self):
        return folder.listing(self.replica)

    def add_vectors(self):
        """Or a server would be busy making them."""
        with Store(self.home / ".esfis") as store:
            use_embedder(store, Perturbing(suites.generated(REAL_VECTORS)))
            store.prepare()

    def add_by_command(self, text):
        command = [servers.ESFIS.command[0], "--add", text]
        variables = isolated_environment(self.home)
        subprocess.run(command, cwd=self.home, env=variables, capture_output=True, check=True)


@contextmanager
def computer():
    with TemporaryDirectory(prefix="esfis-") as home, Store(Path(home, ".esfis")) as store:
        stores.remove_model(store)
        yield Computer(Path(home), store)


def in_turns(actions, texts, pause_s=0.0):
    """The times of each action on every text. They take turns to go first."""
    samples = [[] for _ in actions]
    for number, text in enumerate(texts):
        for action, taken in list(zip(actions, samples, strict=True))[:: -1 if number % 2 else 1]:
            taken.append(milliseconds(action, text))
            time.sleep(pause_s)
    return samples


def compared(name, ours, base):
    return [name, ours, base, f"{ours / base:.2f}"]


def p95(samples):
    return quantiles(samples, n=20)[-1]


def measure_saves():
    texts = suites.generated(SMALL + SERVED_SAVES + SPAWNED_SAVES)
    with computer() as on, computer() as off:
        for one in (on, off):
            one.fill(texts[:SMALL])
            one.add_vectors()
        on.join()
        with Running(servers.ESFIS, on.home) as first, Running(servers.ESFIS, off.home) as second:
            saves = first.save, second.save
            in_turns(saves, ["The model is loaded"])
            # The pauses spread the saves over many of the server's exchanges.
            served = in_turns(saves, texts[SMALL:-SPAWNED_SAVES], pause_s=0.03)
        spawned = in_turns((on.add_by_command, off.add_by_command), texts[-SPAWNED_SAVES:])
        if on.store.sync().sent:
            raise RuntimeError("The saves were not sent")
    rows = [
        compared("Remember over MCP p50, ms", *map(median, served)),
        compared("Remember over MCP p95, ms", *map(p95, served)),
        compared("esfis --add, ms", *map(median, spawned)),
    ]
    print_table([f"With {SMALL:,} memories", "Sync on", "Sync off", "Ratio"], rows)


def measure_exchanges():
    texts = suites.generated(LARGE + EXCHANGES)
    with computer() as large, computer() as small:
        for one, size in ((large, LARGE), (small, SMALL)):
            one.fill(texts[:size])
            one.join()
        exchanges = [lambda _, one=one: one.store.sync() for one in (large, small)]
        idle, sending = in_turns(exchanges, range(EXCHANGES)), ([], [])
        for text in texts[LARGE:]:
            for one, taken in zip((large, small), sending, strict=True):
                one.fill([text])
                taken.append(milliseconds(one.store.sync))
    rows = [
        compared("Exchange with nothing new, ms", *map(median, idle)),
        compared("Exchange that sends one save, ms", *map(median, sending)),
    ]
    print_table(["", f"{LARGE:,}", f"{SMALL:,}", "Ratio"], rows)


def measure_joining():
    """A tenth of the memories have been corrected, and a twentieth forgotten."""
    texts, samples = suites.generated(MEDIUM + MEDIUM // 10), defaultdict(list)
    with computer() as first:
        ids = first.fill(texts[:MEDIUM])
        for memory_id, text in zip(ids[::10], texts[MEDIUM:], strict=True):
            first.store.correct(text, id=memory_id, reason="it changed")
        for memory_id in ids[1::20]:
            first.store.forget(memory_id, reason="it is over")
        sent = first.join().sent
        for _ in range(JOINS):
            with computer() as new:
                shutil.copytree(first.replica, new.replica)
                home = Home.locate(new.home / ".esfis")
                # Store.sync does these two in a row. Nearly all of the first is Argon2id.
                samples["keys"].append(milliseconds(make_keys, home, new.replica, PASSPHRASE))
                samples["join"].append(milliseconds(new.store.sync))
                if _count(new.store) != _count(first.store):
                    raise RuntimeError(f"Some of the {sent:,} changes did not arrive")
                samples["rebuild"].append(milliseconds(new.store.rebuild))
    keys, join, rebuild = (median(taken) / 1000 for taken in samples.values())
    columns = ["Changes", "Join, s", "Argon2id, s", "Rebuild, s", "Ratio", "With Argon2id"]
    row = [f"{sent:,}", join, keys, rebuild, join / rebuild, (join + keys) / rebuild]
    print_table(columns, [row], digits=2)


def _count(store):
    return len(store.memories().memories)


def measure_single_saves(writer, texts):
    writer.join()
    written, most, taken = {}, 0, []
    for text in texts:
        writer.fill([text])
        taken.append(milliseconds(writer.store.sync))
        written |= (left := writer.files())
        most = max(most, len(left))
    sizes = [sum(stamp.size for stamp in files.values()) / 1e6 for files in (left, written)]
    columns = ["Single saves", "Files left", "Most at once", "MB left", "MB written"]
    columns += ["Exchange p50, ms", "Longest, ms"]
    print_table(columns, [[f"{len(texts):,}", len(left), most, *sizes, median(taken), max(taken)]])


def measure_server(writer):
    """A second computer, with a copy of the folder that the single saves left."""
    with computer() as reader:
        shutil.copytree(writer.replica, reader.replica)
        reader.join()
        reader.add_vectors()
        writer.add_vectors()
        with Running(servers.ESFIS, reader.home) as on:
            on.search("The model is loaded")
            delays = [arrival_s(writer, reader, on, number) for number in range(ARRIVALS)]
            writer.store.unsync()
            with Running(servers.ESFIS, writer.home) as off:
                off.search("The model is loaded")
                time.sleep(3 * LOOK_EVERY_S)
                before = on.cpu_ms(), off.cpu_ms()
                time.sleep(IDLE_S)
                used = on.cpu_ms() - before[0], off.cpu_ms() - before[1]
        files = len(reader.files())
    columns = ["Files", "Arrival to recall p50, s", "Worst, s", "Idle, % of a core", "Sync off"]
    idle = [100 * ms / 1000 / IDLE_S for ms in used]
    print_table(columns, [[files, median(delays), max(delays), *idle]], digits=2)


def arrival_s(writer, reader, server, number):
    """From the moment that a file is in the reader's replica until a recall returns its memory."""
    question = f"parcel ZX{number:03}"
    writer.fill([text := f"The {question} is waiting at the post office"])
    before = writer.files().keys()
    writer.store.sync()
    time.sleep(random.Random(number).uniform(0, LOOK_EVERY_S))  # at any point of the server's wait
    if text in server.search(question):
        raise RuntimeError("The memory was found before it arrived")
    for name in writer.files().keys() - before:
        shutil.copy(writer.replica / name, part := reader.home / "arriving")
        part.rename(reader.replica / name)
    start = time.perf_counter()
    while text not in server.search(question):
        if time.perf_counter() - start > 2 * RETRY_EVERY_S:
            raise RuntimeError("The server never took the memory in")
        time.sleep(0.05)
    return time.perf_counter() - start


def main():
    with temporary_home():
        measure_saves()
        measure_exchanges()
        measure_joining()
        with computer() as writer:
            measure_single_saves(writer, suites.generated(SINGLE_SAVES))
            measure_server(writer)


if __name__ == "__main__":
    main()
