"""The fitted constants of ranking. tests/tools/fit.py writes them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from esfis.core.search.signals import (
    CandidateSignals,
    GateSignals,
    HintSignals,
    Numbers,
    ScoreSignals,
)

CALIBRATION_FILE = Path(__file__).with_name("calibration.json")
WORDS_ALONE = "words"
# The weight of `relative_meaning` for an embedder that has no calibration of its own.
UNCALIBRATED_MEANING = 1.5

_Signals = TypeVar("_Signals", CandidateSignals, GateSignals, HintSignals, ScoreSignals)


@dataclass(frozen=True)
class Linear(Generic[_Signals]):
    """A linear model over one class of signals. It has a weight for each field that it uses."""

    weights: Mapping[str, float]
    bias: float = 0

    def __call__(self, signals: _Signals) -> Numbers:
        terms = (weight * getattr(signals, name) for name, weight in self.weights.items())
        return np.asarray(sum(terms) + self.bias, np.float64)


@dataclass(frozen=True)
class Probes:
    """Linear classifiers over embeddings. Each has its weights, followed by its bias."""

    general: Numbers
    chat: Numbers
    general_store: Numbers


@dataclass(frozen=True)
class Calibration:
    rank: Linear[CandidateSignals]  # gives a candidate's strength
    hinted_rank: Linear[CandidateSignals]  # the same, for a question with hints
    gate: Linear[GateSignals]  # gives the log-odds that the store bears on the question
    hint_gate: Linear[HintSignals]  # above 0, hints open the gate
    score: Linear[ScoreSignals]  # gives the log-odds that a candidate answers the question
    gate_threshold: float
    sure_strength: float  # few wrong candidates are this strong
    intents: Mapping[str, Numbers]  # a classifier for each, as `Probes` has them
    probes: Probes | None = None


@cache
def fitted() -> dict[str, Calibration]:
    """The calibration for each embedder's tag. Constants fitted to one model suit no other."""
    found = json.loads(CALIBRATION_FILE.read_bytes())
    for values in found.values():
        values |= {
            name: Linear(**values[name])
            for name in ("rank", "hinted_rank", "gate", "hint_gate", "score")
        }
        values["intents"] = _arrays(values["intents"])
        values["probes"] = values["probes"] and Probes(**_arrays(values["probes"]))
    return {tag: Calibration(**values) for tag, values in found.items()}


def calibration_for(tag: str | None) -> Calibration:
    """The constants for an embedder's tag, or with None for a search by words alone.

    With an embedder that was never fitted, cosines help to order the candidates, and words alone
    decide whether any is returned.
    """
    words = fitted()[WORDS_ALONE]
    if tag is None:
        return words
    meaning = {"relative_meaning": UNCALIBRATED_MEANING}
    return fitted().get(tag) or replace(
        words,
        rank=Linear({**words.rank.weights, **meaning}),
        hinted_rank=Linear({**words.hinted_rank.weights, **meaning}),
    )


def _arrays(lists: Mapping[str, list[float]]) -> dict[str, Numbers]:
    return {name: np.array(weights) for name, weights in lists.items()}
