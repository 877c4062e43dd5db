"""Measures recall with its default settings, on the questions that the fit did not see."""

import argparse
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean

import numpy as np

from esfis.core.types.memory import gist
from tests.benchmarks import stores, suites
from tests.benchmarks.report import print_table
from tests.support.homes import use_embedder

PRODUCT, WORDS, VECTORS = "esfis", "words only", "vectors only"
UNCALIBRATED = "as with Apple's embedder"


@dataclass(frozen=True)
class Answer:
    question: suites.Question
    right: list[bool]  # for each memory returned


@dataclass(frozen=True)
class Figures:
    """Percentages, and the mean number of memories returned for an answerable question."""

    hit1: float | None
    hit5: float | None
    silence: float | None
    returned: float | None

    @classmethod
    def of(cls, answers, silent_kind="unrelated"):
        answerable = [answer.right for answer in answers if answer.question.gold]
        unrelated = [answer.right for answer in answers if answer.question.kind == silent_kind]
        return cls(
            _mean(100 * any(right[:1]) for right in answerable),
            _mean(100 * any(right[:5]) for right in answerable),
            _mean(100 * (not right) for right in unrelated),
            _mean(map(len, answerable)),
        )


def _mean(values):
    values = list(values)
    return float(mean(values)) if values else None


def ask(case):
    """Each method's answers to the case's questions."""
    with stores.filled(case) as (store, ids):

        def answers(find):
            return [
                Answer(question, [i in [ids[g] for g in question.gold] for i in find(question)])
                for question in case.questions
            ]

        def recall(question):
            found = store.recall(question.text, also=question.also)
            return [match.memory.id for match in found.memories]

        def nearest(question):
            cosines = vectors @ stores.embedder().embed([question.text])[0].vector
            return [ids[place] for place in np.argsort(-cosines)[:5]]

        gists = [gist(item) for item in case.memories]
        vectors = np.array([embedding.vector for embedding in stores.embedder().embed(gists)])
        results = {PRODUCT: answers(recall), VECTORS: answers(nearest)}
        if len(case.memories) <= stores.BULK:
            use_embedder(store, stores.Uncalibrated())
            store.prepare()
            results[UNCALIBRATED] = answers(recall)
        stores.remove_model(store)
        return results | {WORDS: answers(recall)}


def measure(cases):
    """By suite, then by method."""
    results = defaultdict(lambda: defaultdict(list))
    for case in cases:
        for method, answers in ask(case.only(for_fitting=False)).items():
            results[case.suite][method] += answers
    return results


def cases_for(public):
    personal = suites.labelled("personal")
    cases = [personal, suites.notes(), suites.labelled("analyst")]
    cases.append(suites.mixed(personal, suites.notes()))
    cases += suites.public_cases(public) if public else []
    cases += [suites.note_bodies(), suites.crowded(personal, 10_000, public)]
    cases += [
        replace(suites.helped(case), suite=f"{case.suite}, with cues and hints")
        for case in cases
        if "notes" not in case.suite and "XQuAD" not in case.suite
    ]
    for size, count in ((1, 110), (3, 40), (10, 12)):
        cases += suites.small(personal, size, count)
    return cases


def report(results):
    rows = []
    for suite, methods in results.items():
        ours, words, vectors = (Figures.of(methods[name]) for name in (PRODUCT, WORDS, VECTORS))
        answers = methods[PRODUCT]
        asked = sum(bool(a.question.gold) for a in answers)
        unrelated = sum(a.question.kind == "unrelated" for a in answers)
        apple = Figures.of(methods[UNCALIBRATED])
        baselines = words.hit5, words.silence, vectors.hit1, vectors.hit5, apple.hit5, apple.silence
        rows.append([suite, f"{asked} + {unrelated}", *vars(ours).values(), *baselines])
    columns = ["hit@1", "hit@5", "Silence", "Returned"]
    baselines = ["Words: hit@5", "Words: silence", "Vectors: hit@1", "Vectors: hit@5"]
    stand_in = ["Stand-in for Apple: hit@5", "Stand-in for Apple: silence"]
    print_table(["Suite", "Questions", *columns, *baselines, *stand_in], rows)

    rows = []
    for suite, methods in results.items():
        for kind in sorted({answer.question.kind for answer in methods[PRODUCT]}):
            ours, words, vectors = (
                Figures.of([a for a in methods[name] if a.question.kind == kind], silent_kind=kind)
                for name in (PRODUCT, WORDS, VECTORS)
            )
            count = sum(answer.question.kind == kind for answer in methods[PRODUCT])
            baselines_of_kind = words.hit5, words.silence, vectors.hit1, vectors.hit5
            rows.append([suite, kind, count, *vars(ours).values(), *baselines_of_kind])
    print_table(["Suite", "Kind", "Questions", *columns, *baselines], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--public", type=Path, help="the folder of LoCoMo, XQuAD and PrefEval")
    public = parser.parse_args().public
    report(measure(cases_for(public and public.resolve())))


if __name__ == "__main__":
    main()
