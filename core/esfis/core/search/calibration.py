"""The fitted constants of ranking. tests/benchmarks/fit.py writes them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

CALIBRATION_FILE = Path(__file__).with_name("calibration.json")
WORDS_ALONE = "words"

Weights = Mapping[str, float]


@dataclass(frozen=True)
class Calibration:
    """Each set of weights is a linear model over the signals that it names, plus "bias"."""

    rank: Weights  # a candidate's strength
    gate: Weights  # the log-odds that the store bears on the question
    score: Weights  # the log-odds that a candidate answers it
    gate_threshold: float
    # A candidate this far below the strongest is dropped, unless its own merit reaches the floor.
    weak_gap: float
    merit_floor: float
    sure_strength: float  # few wrong candidates reach it
    # Directions in the embedder's space, each followed by its bias.
    probes: Mapping[str, list[float]] = field(default_factory=dict)


@cache
def fitted() -> dict[str, Calibration]:
    """By embedder tag: constants fitted to one model mean nothing for another."""
    found = json.loads(CALIBRATION_FILE.read_bytes())
    return {tag: Calibration(**values) for tag, values in found.items()}
