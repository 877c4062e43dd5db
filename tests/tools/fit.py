"""Fits the constants of ranking, and writes them to the core's calibration.json.

It sees only the questions that suites.py marks for fitting, which the quality benchmark leaves out.
"""

import argparse
import json
from collections import Counter
from dataclasses import asdict, dataclass, replace
from itertools import chain, cycle
from operator import attrgetter
from pathlib import Path

import numpy as np

from esfis.core import Caller
from esfis.core.memories import lookup
from esfis.core.search import intent, ranking
from esfis.core.search.calibration import CALIBRATION_FILE, WORDS_ALONE, Calibration, Linear, Probes
from esfis.core.search.evidence import Evidence
from esfis.core.search.question import Question
from esfis.core.search.signals import probability
from esfis.core.storage.records import View
from tests.benchmarks import stores, suites
from tests.support.homes import DATA

RANK_BY_WORDS = ["words", "length"]
GATE_BY_WORDS = ["words", "words_by_question_length", "length", "store_size", "first_person"]
RANK = ["meaning", "tokens", "words", "length", "crowding"]
GATE = [
    "strength",
    "tokens",
    "words_squared",
    "store_size",
    "smallness",
    "cued",
    "first_person",
    "general",
    "general_store",
    "chat",
    "plainly_chat",
    "general_by_general_store",
    "closest_by_question_length",
    "tokens_by_question_length",
    "meaning_by_other_language",
    "words_by_other_language",
]
# The projects that the sentences of intents.json name.
NAMED_PROJECTS = ("tramuntana", "kestrel", "pagesweb", "lumen-api", "farolet", "oriol-3")
PERSONAS = ("nurse", "studio", "teacher")
SCORE = ["shortfall", "gate"]

# The gate opens at this probability: missing a memory costs twice as much as one too many.
GATE_THRESHOLD = 0.333
# A suite weighs this much against the ridge penalty, and its shrunk, crowded or cued copies less.
SUITE_WEIGHT = 200
COPY_SHARE = 0.4
PROBE_RIDGE = 0.2
INTENT_RIDGE = 0.1
# The share of the wrong candidates that may pass for a sure match.
WRONG_BUT_SURE = 0.04
OPENED_BY_HINTS = 0.015


@dataclass(frozen=True)
class Example:
    group: str
    question: suites.Question
    evidence: Evidence
    is_gold: np.ndarray


def fitting_cases(public):
    nurse, studio, teacher, projects = map(suites.labelled, suites.FITTING_SUITES)
    cases = [
        nurse,
        studio,
        teacher,
        projects,
        suites.mixed(nurse, projects),
        *suites.public_cases(public),
    ]
    for case in (nurse, studio):
        for size, count in ((1, 40), (3, 20), (10, 8), (30, 3)):
            cases += [
                replace(copy, suite=f"{case.suite}, small")
                for copy in suites.small(case, size, count)
            ]
    cases += [suites.crowded(nurse, 1500, public, 1), suites.crowded(studio, 10_000, public, 1)]
    cued = [
        replace(suites.helped(case, cues=share), suite=f"{case.suite}, cued")
        for case, share in zip(cases, cycle((1, 1, 0.5)), strict=False)
        if case.suite != "projects" and not case.suite.startswith("XQuAD")
    ]
    return [case.only(for_fitting=True) for case in cases + cued]


def collect(cases):
    """What the product's search measures for each question: with the model, and without it."""
    with_model, without = [], []
    for case in cases:
        unhinted = [replace(question, also=()) for question in case.questions if question.also]
        with stores.filled(case, bulk=0) as (store, ids):
            for examples in (with_model, without):
                for question in case.questions + unhinted:
                    evidence = measured(store, question)
                    is_gold = np.isin(evidence.ids, [ids[place] for place in question.gold])
                    if evidence.ids:
                        examples.append(Example(case.suite, question, evidence, is_gold))
                stores.remove_model(store)
    return with_model, without


def measured(store, question):
    asked = store.context, Caller(), question.text, None, View(), question.also
    with lookup.searching(*asked) as search:
        found = next(search.evidence(search.questions[0], search.facts, 5))
    return replace(found, words=None)  # that has arrays as long as the store


def weights_of(examples):
    """Each suite counts the same, and within it the answerable questions as much as the rest."""
    groups = [(example.group, bool(example.question.gold)) for example in examples]
    sizes = Counter(groups)
    is_copy = [name.startswith(("nurse,", "studio,")) or "cued" in name for name, _ in groups]
    shares = np.where(is_copy, COPY_SHARE, 1)
    return SUITE_WEIGHT * shares / np.array([sizes[group] for group in groups])


def logistic(inputs, labels, weights, ridge=1.0):
    """Newton's method. The last coefficient is the bias."""
    inputs = np.column_stack([inputs, np.ones(len(inputs))])
    penalty = np.diag([ridge] * (inputs.shape[1] - 1) + [1e-6])
    fitted = np.zeros(inputs.shape[1])
    for _ in range(12):
        chance = probability(inputs @ fitted)
        slope = inputs.T @ (weights * (chance - labels)) + penalty @ fitted
        curve = (inputs.T * weights * chance * (1 - chance)) @ inputs + penalty
        fitted -= np.linalg.solve(curve, slope)
    return fitted


def named_logistic(names, inputs, labels, weights):
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0)
    *slopes, bias = logistic((inputs - mean) / spread, np.array(labels), weights)
    slopes = slopes / spread
    return linear(names, slopes, bias - slopes @ mean)


def linear(names, slopes, bias=0):
    weights = {name: round(float(slope), 3) for name, slope in zip(names, slopes, strict=True)}
    return Linear(weights, round(float(bias), 3))


def values(signals, names):
    return [getattr(signals, name) for name in names]


def sentences(name):
    """The groups of a file in data/, as questions. Each sentence is there in three languages."""
    groups = {}
    for group, triples in json.loads((DATA / f"{name}.json").read_bytes()).items():
        texts = [text for triple in triples for text in triple]
        groups[group] = list(map(Question, texts, stores.embedder().embed(texts)))
    return groups


def classifier(ones, others, inputs, ridge):
    labels = np.array([1] * len(ones) + [0] * len(others))
    return logistic(np.array([*map(inputs, ones + others)]), labels, 1, ridge).round(3)


def fit_probes():
    """Directions that tell general knowledge, and small talk, from what concerns the user."""
    groups = sentences("background")
    general, personal = groups["general"] + groups["reference"], groups["asking"] + groups["facts"]
    manner, vector = attrgetter("manner"), attrgetter("embedding.vector")
    return Probes(
        general=classifier(general, personal, manner, PROBE_RIDGE),
        chat=classifier(groups["chat"], personal + general, manner, PROBE_RIDGE),
        general_store=classifier(general, personal, vector, PROBE_RIDGE),
    )


def fit_intents(examples, uses_meaning):
    """A classifier for each kind of overview."""
    groups = sentences("intents") | sentences("background")
    groups["period"] = [question for question in groups["period"] if question.period]
    asked = {e.question.text: e.evidence.question for e in examples if "," not in e.group}
    ordinary = [groups[name] for name in ("dated", "almost", "beyond", "asking", "general", "chat")]
    ordinary = [*chain(*ordinary, groups["local"]), *asked.values()]

    def inputs(question):
        name = next((name for name in NAMED_PROJECTS if name in question.text.lower()), "")
        return intent.inputs(question, name, uses_meaning=uses_meaning)[:-1]

    fitted = {}
    for kind in intent.OVERVIEWS:
        rivals = [q for other in intent.OVERVIEWS if other != kind for q in groups[other]]
        fitted[kind] = classifier(groups[kind], ordinary + rivals, inputs, INTENT_RIDGE)
    return fitted


def fit_rank(examples, names):
    """Makes a right memory as likely as can be under a softmax over the candidates."""
    usable = [
        (e, w) for e, w in zip(examples, weights_of(examples), strict=True) if e.is_gold.any()
    ]
    tables = [np.column_stack(values(e.evidence.signals, names)) for e, _ in usable]
    ridge = np.diag(2 * np.concatenate(tables).var(axis=0))
    fitted = np.zeros(len(names))
    for _ in range(30):
        slope, curve = ridge @ fitted, ridge.copy()
        for table, (example, weight) in zip(tables, usable, strict=True):
            odds = np.exp(table @ fitted - (table @ fitted).max())
            chance, among_gold = (
                odds / odds.sum(),
                odds * example.is_gold / (odds @ example.is_gold),
            )
            centred = table - chance @ table
            slope += weight * (chance - among_gold) @ table
            curve += weight * (centred.T * chance) @ centred
        fitted -= 0.5 * np.linalg.solve(curve, slope)
    return linear(names, fitted)


def fit_hint_gate(hinted, names, least_relevance):
    """Its bias lets hints open the gate for OPENED_BY_HINTS of the unrelated questions."""
    examples, signals, found, weights = map(np.array, zip(*hinted, strict=True))
    inputs = np.array([values(row, names) for row in signals])
    model = named_logistic(names, inputs, found, weights)
    relevance = probability(inputs[:, 0])
    is_shut = (relevance < GATE_THRESHOLD) & (relevance >= least_relevance)
    is_unrelated = np.array([not example.question.gold for example in examples])
    levels = np.where(is_shut, [model(row) for row in signals], -1e6)[is_unrelated]
    level = np.quantile(
        levels, 1 - OPENED_BY_HINTS, weights=weights[is_unrelated], method="inverted_cdf"
    )
    # Whatever the level, hints must make an answer at least as likely as the gate asks.
    level = max(level, np.log(GATE_THRESHOLD / (1 - GATE_THRESHOLD)))
    return replace(model, bias=round(float(model.bias - level), 3))


def fit_sure(examples, rank):
    wrong = [
        rank(example.evidence.signals)[~example.is_gold]
        for example in examples
        if example.group in PERSONAS
    ]
    return round(float(np.quantile(np.concatenate(wrong), 1 - WRONG_BUT_SURE)), 2)


def fit(examples, rank_names, gate_names, probes):
    rank = fit_rank([e for e in examples if not e.question.also], rank_names)
    hint_names = ["hint_words", "hint_meaning"] if probes else ["hint_words"]
    hinted_rank = fit_rank([e for e in examples if e.question.also], rank_names + hint_names)
    weights = weights_of(examples)
    strengths = [(hinted_rank if e.question.also else rank)(e.evidence.signals) for e in examples]
    found = np.array(
        [e.is_gold[np.argsort(-s)[:5]].any() for e, s in zip(examples, strengths, strict=True)]
    )

    signals = [ranking.gate_signals(e.evidence, rank(e.evidence.signals), probes) for e in examples]
    inputs = np.array([values(row, gate_names) for row in signals])
    # Words cannot see most answerable questions, so they are asked only whether they found one.
    labels = np.array([bool(e.question.gold) for e in examples]) if probes else found
    # Whether a near miss should get an answer is a matter of taste, so it teaches the gate nothing.
    is_clear = np.array([example.question.kind != "near" for example in examples])
    is_clear &= [not example.question.also for example in examples]
    gate = named_logistic(gate_names, inputs[is_clear], labels[is_clear], weights[is_clear])

    hinted = [
        (e, ranking.hint_signals(e.evidence, s, float(gate(row))), is_found, weight)
        for e, s, row, is_found, weight in zip(
            examples, strengths, signals, found, weights, strict=True
        )
        if e.question.also and e.question.kind != "near"
    ]
    least_relevance = ranking.DOUBTFUL if probes else 0
    hint_gate = fit_hint_gate(hinted, ["gate", "store_size", *hint_names], least_relevance)

    # A score is fitted on the rows that could be returned.
    rows, labels, row_weights = [], [], []
    for example, strength, row, weight in zip(examples, strengths, signals, weights, strict=True):
        if probability(log_odds := float(gate(row))) >= GATE_THRESHOLD:
            first = np.argsort(-strength)[:5]
            of_all = ranking.score_signals(strength, log_odds)
            rows.append(np.column_stack(values(of_all, SCORE))[first])
            labels += example.is_gold[first].tolist()
            row_weights += [weight] * len(first)
    score = named_logistic(SCORE, np.concatenate(rows), labels, np.array(row_weights))
    sure, intents = fit_sure(examples, rank), fit_intents(examples, uses_meaning=bool(probes))
    return Calibration(
        rank, hinted_rank, gate, hint_gate, score, GATE_THRESHOLD, sure, intents, probes
    )


def write(calibrations):
    """A line for each field, so that a diff shows what moved."""

    def block(calibration):
        fields = (
            f'  "{name}": {json.dumps(value, default=np.ndarray.tolist)}'
            for name, value in asdict(calibration).items()
        )
        return ",\n".join(fields)

    blocks = (
        f' "{tag}": {{\n{block(calibration)}\n }}' for tag, calibration in calibrations.items()
    )
    CALIBRATION_FILE.write_text("{\n" + ",\n".join(blocks) + "\n}\n", encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("public", type=Path, help="the folder of LoCoMo, XQuAD and PrefEval")
    with_model, without = collect(fitting_cases(parser.parse_args().public.resolve()))
    write(
        {
            WORDS_ALONE: fit(without, RANK_BY_WORDS, GATE_BY_WORDS, None),
            stores.embedder().tag: fit(with_model, RANK, GATE, fit_probes()),
        }
    )


if __name__ == "__main__":
    main()
