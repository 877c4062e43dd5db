"""Times `esfis --import`, as a whole process, against embedding the descriptions alone."""

import json
import random
import subprocess
import sys
from statistics import median

from esfis.core.embedding import model_files
from esfis.core.embedding.granite import Granite
from tests.benchmarks import suites
from tests.benchmarks.report import print_table
from tests.benchmarks.servers import milliseconds
from tests.support import shared_models, temporary_home

BODY_CHARS = 2500
RUNS = 5


def write_notes(folder, count):
    """Generated descriptions, over bodies shuffled from the paragraphs of the notes suites."""
    bodies = [
        item.text for name in ("notes", "projects") for item in suites.labelled(name).memories
    ]
    paragraphs = [paragraph for body in bodies for paragraph in body.split("\n\n")]
    descriptions, chance = suites.generated(count), random.Random(0)
    folder.mkdir()
    for number, description in enumerate(descriptions):
        body = "\n\n".join(chance.sample(paragraphs, 30))[:BODY_CHARS]
        head = f"name: note-{number}\ndescription: {description}\nmetadata:\n  type: project"
        (folder / f"{number}.md").write_text(f"---\n{head}\n---\n\n{body}\n", encoding="utf-8")
    return descriptions


def import_s(outcome, count):
    def run():
        command = [sys.executable, "-m", "esfis", "--import", "notes", "--json"]
        printed = subprocess.run(command, capture_output=True, check=True).stdout
        if json.loads(printed)[outcome] != count:
            raise RuntimeError(printed)

    return milliseconds(run) / 1000


def thousand_notes():
    with temporary_home() as home:
        descriptions = write_notes(home / "notes", 1000)
        embedder = Granite(shared_models() / model_files.NAME)
        embedding = milliseconds(embedder.embed, descriptions) / 1000
        return embedding, import_s("added", 1000), import_s("unchanged", 1000)


def main():
    runs = [thousand_notes() for _ in range(RUNS)]
    embedding, first, second = map(median, zip(*runs, strict=True))
    with temporary_home() as home:
        write_notes(home / "notes", 10_000)
        large = import_s("added", 10_000)
    rows = [
        ["Embedding 1,000 descriptions", embedding, None],
        ["Importing 1,000 notes", first, f"{first / embedding:.2f} of embedding"],
        ["A second pass", second, f"{second / first:.3f} of the first"],
        ["Importing 10,000 notes", large, f"{large / first:.1f} times 1,000"],
    ]
    print_table(["", "Seconds", "Ratio"], rows, digits=2)


if __name__ == "__main__":
    main()
