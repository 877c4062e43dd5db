"""Times esfis over MCP with 1,000, 10,000 and 100,000 memories.

The texts are generated. Past the first 2,000, each vector is a perturbed copy of a real one.
"""

import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import numpy as np

from esfis.core import Store
from esfis.core.embedding import model_files
from esfis.core.embedding.geometry import unit
from esfis.core.embedding.granite import Granite
from tests.benchmarks import servers, stores, suites
from tests.benchmarks.report import print_table
from tests.benchmarks.servers import Running, milliseconds
from tests.support.homes import shared_models, temporary_home, use_embedder

SIZES = (1000, 10_000, 100_000)
REAL_VECTORS = 2000
STARTS = 5
PROMPT_WORDS = 5000


class Perturbing:
    def __init__(self, texts):
        self._real = dict(zip(texts, stores.embedder().embed(texts), strict=True))
        self._originals = list(self._real.values())
        self._chance = np.random.default_rng(0)
        self.tag = stores.embedder().tag

    def embed(self, texts):
        return [self._real.get(text) or self._copy() for text in texts]

    def _copy(self):
        original = self._originals[self._chance.integers(len(self._originals))]
        noise = self._chance.normal(0, 0.03, len(original.vector))
        return replace(original, vector=unit(original.vector + noise))


def measure(home, questions, prompt, new_texts):
    cold = []
    for _ in range(STARTS):
        with Running(servers.ESFIS, home) as running:
            running.search(questions[0])
            cold.append(running.age_ms())
    with Running(servers.ESFIS, home) as running, Running(servers.ESFIS, home) as other:
        running.search(questions[0])
        warm = [milliseconds(running.search, question) for question in questions[1:]]
        resident = running.resident_mib()
        long = median(milliseconds(running.search, prompt) for _ in range(3))
        saves, after_write = [], []
        for text, question in zip(new_texts, questions[::5], strict=False):
            saves.append(milliseconds(other.save, text))
            after_write.append(milliseconds(running.search, question))
    return {
        "Warm recall p50, ms": median(warm),
        "Warm recall p95, ms": quantiles(warm, n=20)[-1],
        "Recall after another process wrote, ms": median(after_write),
        f"Recall of {PROMPT_WORDS:,} words, ms": long,
        "Cold recall, ms": median(cold),
        "Remember, ms": median(saves),
        "Resident memory, MiB": resident,
        "Database, MiB": (home / ".esfis/memory.db").stat().st_size / 2**20,
    }


def measure_rebuild(home):
    """Rebuilds a copy of the store, while another process saves five memories a second."""
    with TemporaryDirectory() as folder:
        (copy := Path(folder, ".esfis")).mkdir()
        shutil.copy2(home / ".esfis/log.jsonl", copy)
        # Not as a plain file: closing that would drop the locks of the store that is open here.
        with closing(sqlite3.connect(home / ".esfis/memory.db")) as db:
            db.execute("VACUUM INTO ?", [f"{copy}/memory.db"])
        with closing(sqlite3.connect(copy / "memory.db")) as db:
            db.execute("PRAGMA journal_mode = WAL")  # as a store's is; VACUUM INTO does not keep it
        # In a process of its own, or it would keep the thread that times the saves from running.
        program = f"from esfis.core import Store; Store({str(copy)!r}).rebuild()"
        with Running(servers.ESFIS, Path(folder)) as other:
            other.save("The model is loaded")
            start, saves = time.perf_counter(), []
            with subprocess.Popen([sys.executable, "-c", program]) as rebuilding:
                while not saves or rebuilding.poll() is None:
                    saves.append(
                        milliseconds(other.save, f"Written meanwhile, number {len(saves)}")
                    )
                    time.sleep(0.2)
            seconds = time.perf_counter() - start
        with Store(copy) as store:
            assert rebuilding.returncode == 0
            assert store.memories(limit=1).memories[0].text.endswith(f" {len(saves) - 1}")
    return {
        "Rebuild, without vectors, s": seconds,
        "Longest save during it, ms": max(saves),
    }


def bulk_embedding(texts):
    embedder = Granite(shared_models() / model_files.NAME)
    one_by_one = milliseconds(lambda: [embedder.embed([text]) for text in texts[::2]])
    before = time.process_time()
    batched = milliseconds(embedder.embed, texts[1::2])
    cores = (time.process_time() - before) * 1000 / batched
    rates = [len(texts) / 2 / (ms / 1000) for ms in (one_by_one, batched)]
    print_table(["One by one, texts/s", "Batched, texts/s", "Cores busy"], [[*rates, cores]])


def main():
    personal = suites.labelled("personal")
    questions = [question.text for question in personal.questions]
    texts = [item.text for item in personal.memories] + suites.generated(
        SIZES[-1] + 40 * len(SIZES)
    )
    bodies = " ".join(item.text for item in suites.labelled("projects").memories).split()
    prompt = " ".join((bodies * 2)[:PROMPT_WORDS])
    columns = []
    with temporary_home() as home, Store() as store:
        use_embedder(store, Perturbing(texts[:REAL_VECTORS]))
        for stored, size in zip((0, *SIZES), SIZES, strict=False):
            stores.add_in_bulk(store, map(suites.Item, texts[stored:size]))
            store.prepare()
            columns.append(measure(home, questions, prompt, [texts.pop() for _ in range(40)]))
            columns[-1] |= measure_rebuild(home)
    rows = [
        [name, *(column[name] for column in columns), columns[-1][name] / first]
        for name, first in columns[0].items()
    ]
    print_table(["", *(f"{size:,}" for size in SIZES), "Largest over smallest"], rows)
    bulk_embedding(texts[-1024:])


if __name__ == "__main__":
    main()
