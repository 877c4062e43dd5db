"""Measures the peak memory of `esfis --observe` on an export of 500 MB, as a whole process."""

import json
import os
import random
import subprocess
import sys
import time
import zipfile
from datetime import date, timedelta
from pathlib import Path

from tests.benchmarks.report import print_table
from tests.support.exports import chatgpt, claude_ai
from tests.support.homes import temporary_home
from tests.support.model_server import ModelServer

EXPORT_BYTES = 500_000_000
CHOSEN = 150  # nearly as much as may be sent at a time
FIRST_DAY = date(2000, 1, 1)
WORDS = ["the", "hive", "abella", "cançó", "mañana", "staging", "database", "port", "記憶", "🐝"]


def write_export(path, build):
    """Returns how many conversations it has. There is one a day, of 10 to 50 turns."""
    chance, count = random.Random(0), 0
    turns = [" ".join(chance.choices(WORDS, k=chance.randint(10, 270))) for _ in range(2000)]
    with path.open("wb") as file:
        while file.tell() < EXPORT_BYTES:
            said = chance.sample(turns, chance.randint(10, 50))
            chat = build(f"Chat {count}", FIRST_DAY + timedelta(count), *said)
            file.write((b"," if count else b"[") + json.dumps(chat).encode())
            count += 1
        file.write(b"]")
    return count


def measure(path, expected, *options):
    """The seconds and the peak MB of one run."""
    command = [sys.executable, "-m", "esfis", "--observe", path, "--json", *options]
    start = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status or len(json.loads(printed)["conversations"]) != expected:
        raise RuntimeError(printed[:1000])
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, round(usage.ru_maxrss * unit / 1e6)


def rows(folder):
    plain, packed = folder / "conversations.json", folder / "export.zip"
    for name, build in (("ChatGPT", chatgpt), ("claude.ai", claude_ai)):
        count = write_export(plain, build)
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.write(plain, plain.name)
        since = str(FIRST_DAY + timedelta(count - CHOSEN))  # the last, so it is read twice in full
        for path in (plain, packed):
            listing, sending = measure(path, count), measure(path, CHOSEN, "--since", since)
            yield name, path.suffix, count, *listing, *sending


def main():
    with temporary_home(), ModelServer() as server:
        store = Path(os.environ["ESFIS_HOME"])
        store.mkdir(exist_ok=True)
        (store / "config.json").write_text(json.dumps(server.settings()))
        columns = ["Export", "File", "Conversations", "List, s", "Peak MB"]
        print_table([*columns, f"Send {CHOSEN}, s", "Peak MB"], rows(Path.home()))


if __name__ == "__main__":
    main()
