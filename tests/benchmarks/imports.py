"""Times `esfis --import`, as a whole process, against the embedding alone."""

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
from tests.support.homes import shared_models, temporary_home

BODY_CHARS = 2500
RUNS = 3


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


def write_documents(folder, count):
    """Rule files of 50 generated statements each. Returns the texts that they give."""
    sentences = suites.generated(count)
    folder.mkdir()
    for start in range(0, count, 50):
        items = "".join(f"- {sentence}\n" for sentence in sentences[start : start + 50])
        (folder / f"{start}.mdc").write_text(f"## Rules\n{items}", encoding="utf-8")
    return [f"Rules: {sentence}" for sentence in sentences]


def import_s(outcome, count):
    def run():
        command = [sys.executable, "-m", "esfis", "--import", "notes", "--all", "--json"]
        printed = subprocess.run(command, capture_output=True, check=True).stdout
        if json.loads(printed)[outcome] != count:
            raise RuntimeError(printed)

    return milliseconds(run) / 1000


def thousand(write):
    with temporary_home() as home:
        texts = write(home / "notes", 1000)
        embedder = Granite(shared_models() / model_files.NAME)
        embedding = milliseconds(embedder.embed, texts) / 1000
        return embedding, import_s("added", 1000), import_s("unchanged", 1000)


def main():
    rows = []
    for name, write in (("notes", write_notes), ("statements", write_documents)):
        embedding, first, second = map(
            median, zip(*(thousand(write) for _ in range(RUNS)), strict=True)
        )
        with temporary_home() as home:
            write(home / "notes", 10_000)
            large = import_s("added", 10_000)
        rows.append([name, embedding, first, first / embedding, second, large, large / first])
    columns = ["Embedding, s", "Importing, s", "Ratio", "A second pass, s", "Ten times as many, s"]
    print_table(["1,000", *columns, "Ratio"], rows, digits=2)


if __name__ == "__main__":
    main()
