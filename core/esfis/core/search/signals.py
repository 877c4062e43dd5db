"""The numbers that ranking weighs. docs/explanation/recall.md says why each is there.

calibration.json gives a weight to a signal by the name of its field.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.floating[Any]]


@dataclass(frozen=True, kw_only=True)
class CandidateSignals:
    """What ranks the candidates. Each array has one number for each candidate."""

    words: Numbers  # the share of the question's words that it holds, weighted by their rarity
    length: Numbers  # the logarithm of its number of words
    meaning: Numbers | None = None  # its cosine with the question; None without a vector
    relative_meaning: Numbers | None = None  # that cosine, standardised among the candidates
    tokens: Numbers | None = None  # how well its tokens match; None if the embedder has none
    crowding: Numbers | None = None  # how much it resembles its rivals, in a large store
    # The same as `words` and `meaning`, for the question's hints. None if it has no hints.
    hint_words: Numbers | None = None
    hint_meaning: Numbers | None = None


@dataclass(frozen=True, kw_only=True)
class QuestionSignals:
    """What is known about the question and the store, whatever the candidates."""

    store_size: float  # the logarithm of the number of memories
    question_length: float  # the logarithm of its number of words
    first_person: float  # 1 if it has a word such as "my", else 0


@dataclass(frozen=True, kw_only=True)
class GateSignals(QuestionSignals):
    """What decides whether anything is returned. A field named a_by_b is a product."""

    # Of the strongest candidate.
    strength: float
    words: float
    length: float
    words_squared: float
    words_by_question_length: float
    # The rest are measured only with an embedder that has fitted probes.
    tokens: float = 0
    smallness: float = 0  # one over the square root of the number of memories
    cued: float = 0  # the share of the candidates that are closest by their cues
    general: float = 0  # the log-odds that the question is about general knowledge
    general_store: float = 0  # the same for the store's mean vector
    chat: float = 0  # the log-odds that the question is small talk
    plainly_chat: float = 0  # how far `chat` is past the point where there is little doubt
    general_by_general_store: float = 0
    closest_by_question_length: float = 0  # "closest" is the best cosine of any candidate
    tokens_by_question_length: float = 0
    meaning_by_other_language: float = 0  # "other language" is the chance that the two differ
    words_by_other_language: float = 0


@dataclass(frozen=True, kw_only=True)
class HintSignals:
    """What decides whether hints may open a gate that the question alone left shut."""

    gate: float  # the question's own log-odds
    store_size: float
    hint_words: float  # of the strongest candidate, as is the next
    hint_meaning: float


@dataclass(frozen=True, kw_only=True)
class ScoreSignals:
    """What gives each candidate its score."""

    shortfall: Numbers  # how small its share is of all the candidates' odds; 0 if it has them all
    gate: Numbers  # the gate's log-odds, which is the same for all


def probability(log_odds: Numbers | float) -> Numbers:
    return np.asarray((1 + np.tanh(np.divide(log_odds, 2))) / 2)
