"""Times esfis over MCP beside its peers, in one run, with about 270 memories."""

import argparse
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from tests.benchmarks import servers, suites
from tests.benchmarks.report import print_table
from tests.benchmarks.servers import Running, milliseconds

MEMORIES = 270
STARTS = 5
IDLE_S = 3


def workload():
    cases = [suites.labelled(name) for name in ("personal", "nurse", "studio")]
    memories = [item.text for case in cases for item in case.memories][:MEMORIES]
    return memories, [question.text for question in cases[0].questions[::4]]


def measure(contenders):
    memories, (first, *questions) = workload()
    samples = defaultdict(lambda: defaultdict(list))

    with ExitStack() as stack:
        homes = [stack.enter_context(servers.home_for(server)) for server in contenders]
        saves = []
        for server, home in zip(contenders, homes, strict=True):
            with Running(server, home) as running:
                saves.append([milliseconds(running.save, text) for text in memories])
                if memories[0] not in running.search(memories[0]):
                    raise RuntimeError(f"{server.name} does not find what it saved")
        # In turns, so that a slow minute of the machine falls on all of them.
        for _ in range(STARTS):
            for server, home, save_ms in zip(contenders, homes, saves, strict=True):
                with Running(server, home) as running:
                    running.search(first)
                    figures = {
                        "Spawn to handshake, ms": running.handshake_ms,
                        "Spawn to first recall, ms": running.age_ms(),
                        "Warm recall, ms": median(
                            milliseconds(running.search, q) for q in questions
                        ),
                        "Remember, ms": median(save_ms),
                        "Resident memory, MiB": running.resident_mib(),
                    }
                    time.sleep(0.5)
                    before = running.cpu_ms()
                    time.sleep(IDLE_S)
                    figures[f"CPU in {IDLE_S} idle seconds, ms"] = running.cpu_ms() - before
                for name, value in figures.items():
                    samples[name][server.name].append(value)
    return {name: [median(runs) for runs in by.values()] for name, by in samples.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, help="the folder filled by install_peers.sh")
    folder = parser.parse_args().peers
    contenders = [servers.ESFIS, *(servers.peers(folder.resolve()) if folder else [])]
    rows = [
        [name, ours, *theirs, f"{ours / min(theirs):.2f}" if theirs and min(theirs) else None]
        for name, (ours, *theirs) in measure(contenders).items()
    ]
    print_table(["", *(server.name for server in contenders), "Over the better peer"], rows)


if __name__ == "__main__":
    main()
