"""Measures recall on a developer's working week, with its dates and its repositories.

week_backend.json was in view while the rules were written. week_mobile.json was not: keep it so.
"""

import json
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from functools import partial
from statistics import mean
from unittest.mock import patch

from esfis.core import Caller, Store
from esfis.core.util import times
from tests.benchmarks import stores, suites
from tests.benchmarks.report import print_table
from tests.support.homes import DATA, temporary_home, use_embedder

ANSWERED = ("time", "overview", "multi", "task")


@contextmanager
def lived(week, *, is_helped, has_model=True):
    """Yields a store with the week's memories, their ids, and a maker of callers by project."""
    with temporary_home() as home, Store() as store:
        use_embedder(store, stores.embedder())
        if not has_model:
            stores.remove_model(store)

        def caller(project):
            if project:
                (home / project / ".git").mkdir(parents=True, exist_ok=True)
            return Caller("mcp", folder=project and home / project)

        ids = []
        for memory in week["memories"]:
            with clock_at(memory["at"]):
                saved = store.remember(
                    memory["text"],
                    kind=memory["kind"],
                    project=memory["project"] and "current",
                    cues=memory.get("cues", suites.written("cues", memory["text"])) * is_helped,
                    caller=replace(caller(memory["project"]), source="cli"),
                )
            ids.append(saved.memory.id)
        with clock_at(week["today"]):
            yield store, ids, caller


def read(name):
    return json.loads((DATA / f"{name}.json").read_bytes())


def measure(name, *, is_helped, has_model=True):
    """For each question, its kind, its text and whether the answer was right."""
    week, results = read(f"week_{name}"), []
    with lived(week, is_helped=is_helped, has_model=has_model) as (store, ids, caller):
        for question in week["questions"]:
            hints = suites.written("hints", question["text"]) * is_helped
            ask = partial(
                store.recall, question["text"], also=hints, caller=caller(question["project"])
            )
            found = ask()
            # The answer is in another project, so the assistant follows the reply's first pointer.
            if question["kind"] == "elsewhere" and found.other_projects:
                found = ask(project=next(iter(found.other_projects)))
            results.append((question["kind"], question["text"], is_right(question, found, ids)))
        return results


def is_right(question, found, ids):
    facts = {ids.index(match.memory.id) for match in found.memories}
    given = facts | {ids.index(memory.id) for memory in found.instructions.delivered}
    if question["kind"] == "unrelated":
        return not facts
    return len(given & set(question["gold"])) >= question["least"] and not given & set(
        question["wrong"]
    )


def clock_at(moment):
    return patch.object(times, "now", lambda: int(datetime.fromisoformat(moment).timestamp()))


def percentages(results):
    by_kind = defaultdict(list)
    for kind, _, is_good in results:
        by_kind[kind].append(100 * is_good)
    answered = mean(score for kind in ANSWERED for score in by_kind[kind])
    return {"answered": float(answered)} | {k: float(mean(v)) for k, v in by_kind.items()}


def main():
    rows = []
    for name in ("backend", "mobile"):
        for has_model in (True, False):
            for is_helped in (False, True):
                found = percentages(measure(name, is_helped=is_helped, has_model=has_model))
                method = ("esfis" if has_model else "words") + ", cues and hints" * is_helped
                rows.append([name, method, *found.values()])
    print_table(["Week", "Method", *found], rows)


if __name__ == "__main__":
    main()
