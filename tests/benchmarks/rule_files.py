"""Measures whether a question about one rule finds it, once its file has been imported.

rule_files.json was in view while the splitting was written. rule_files_untuned.json was
not: keep it so.
"""

import json
from statistics import mean

from esfis.core import Caller, Store
from esfis.core.text.words import stem, words
from tests.benchmarks import stores
from tests.benchmarks.report import print_table
from tests.support.homes import DATA, temporary_home, use_embedder


def shares_words(file, asked):
    (line,) = (line for line in file["lines"] if asked["holds"] in line)
    return len({*map(stem, words(line))} & {*map(stem, words(asked["question"]))}) >= 2


def measure(name):
    """The percentages of the table's columns."""
    files = json.loads((DATA / f"{name}.json").read_bytes())["files"]
    with temporary_home() as home, Store() as store:
        use_embedder(store, stores.embedder())
        for file in files:
            path = home / file["repository"] / file["path"]
            (home / file["repository"] / ".git").mkdir(parents=True)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("\n".join(file["lines"]), encoding="utf-8")
            store.import_notes(path)
        store.prepare()

        def recalled(file, question, also=()):
            caller = Caller(folder=home / file["repository"])
            return [
                one.memory.text for one in store.recall(question, also=also, caller=caller).memories
            ]

        def finds(file, asked, also=()):
            return any(asked["holds"] in text for text in recalled(file, asked["question"], also))

        questions = [(file, asked) for file in files for asked in file["questions"]]
        outcomes = (
            [finds(file, asked) for file, asked in questions],
            [finds(*pair) for pair in questions if shares_words(*pair)],
            [finds(file, asked, asked["also"]) for file, asked in questions if "also" in asked],
            [not recalled(file, one) for file in files for one in file.get("unrelated", ())],
        )
        return [100 * mean(column) if column else None for column in outcomes]


if __name__ == "__main__":
    rows = [[name, *measure(name)] for name in ("rule_files", "rule_files_untuned")]
    print_table(["", "hit@5", "If they share two words", "With hints", "Silence"], rows)
