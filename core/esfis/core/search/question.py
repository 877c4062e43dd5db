"""A question, and what its wording shows before the store is read."""

import math
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from esfis.core.embedding.base import Embedding
from esfis.core.embedding.geometry import Floats
from esfis.core.text import lexicon, periods
from esfis.core.text.words import fold, words
from esfis.core.util import times

# The weight of the mean token vector, beside the text's vector, in the input of the probes.
MANNER_WEIGHT = 1.5
MAX_SUBJECT_WORDS = 3

# Case and accents matter: Catalan's i is "and", US is a country, and últimos is no verb.
_FIRST_PERSON = re.compile(
    r"\b(?:I|us|(?i:(?:do|did|can|should|am|have) i|my|mine|me|we|ours?"
    r"|jo|em|m(?=['’])|(?<=['’])m|ens|meus?|meva|meves|nostr[ae]s?|tinc|tenim|s[oó]c|som|vaig|vam"
    r"|yo|m[ií]s?|nos|nuestr[ao]s?|tengo|soy|estoy|[a-z]{2,}[aei]mos))\b"
)
# These are matched against folded text.
_MYSELF = re.compile(
    r"\b(?:(?:about|of|on|know) me|(?:de|sobre) mi\W*$|am i|soy|soc|me con|em con)"
)
_MINE = re.compile(r"\b(?:my|mis?|meus?|mev(?:a|es)) \w")
_YOU_OR_WE = re.compile(r"\b(?:we|us|our|you|u|vam|hem|has|vas|\w+[aei]mos|\w+ste)\b")
_PAST_TENSE = re.compile(r"\b(?:did|was|were|been|vam|vaig|vas|he|hem|hemos|\w+(?:[ai]mos|ste))\b")
_ABOUT = re.compile(r"\b(?:(?:about|on|regarding|sobre|del?) |d')")


@dataclass(frozen=True)
class Question:
    text: str
    embedding: Embedding | None = None
    hints: "Question | None" = None  # what a useful memory might say

    @property
    def is_first_person(self) -> bool:
        return bool(_FIRST_PERSON.search(self.text))

    @cached_property
    def period(self) -> periods.Period | None:
        return periods.find(self.text, times.local(times.now()).date())

    @property
    def looks_back(self) -> bool:
        """Whether it asks what was, unlike "What do I have on Monday?", which asks for plans."""
        said = set(lexicon.entries(self._undated))
        return bool(
            said & (lexicon.KNOWING | lexicon.RESUMING)
            or _PAST_TENSE.search(self._undated)
            or not (said or self.is_first_person or "?" in self.text)
        )

    @property
    def words_to_match(self) -> str:
        return self.period.rest if self.period and self.period.is_relative else self.text

    @cached_property
    def manner(self) -> Floats | None:
        """Its vector, which has its topic, and its mean token, which has its person and mood."""
        if self.embedding is None or self.embedding.tokens is None:
            return None
        mean = self.embedding.tokens.mean(axis=0)
        return np.concatenate([self.embedding.vector, MANNER_WEIGHT * mean])

    @cached_property
    def topic(self) -> list[str]:
        """Its words, less its period and those that only frame a question."""
        return [word for word in words(self._undated) if lexicon.entry(word) not in lexicon.FRAMING]

    @cached_property
    def subject(self) -> str | None:
        """What it wants everything about: a name by itself, or the X of "tell me about X"."""
        if not 0 < len(self.topic) <= MAX_SUBJECT_WORDS:
            return None
        typed = self.text.strip(" ¿?").split()
        if len(typed) == 1 or (len(typed) == len(self.topic) and self.text.istitle()):
            return self.text
        opening = _ABOUT.split(self._undated, 1)
        said = set(lexicon.entries(opening[0]))
        is_about = len(opening) > 1 and said <= lexicon.FRAMING and said & lexicon.KNOWING
        return " ".join(self.topic) if is_about else None

    def wording(self, project_name: str = "") -> list[float]:
        """The inputs that its words give to the classifiers of `intent`."""
        name = set(lexicon.entries(project_name))
        stems = [one for one in lexicon.entries(self._undated) if one not in name]
        topic = sum(one not in lexicon.FRAMING for one in stems)
        own = [one for one in stems if one not in lexicon.FILLER and one not in lexicon.PROJECT]
        routine = sum(one in lexicon.ROUTINE for one in own)
        return [
            topic == 0,
            topic == 1,
            math.log1p(topic),
            topic / max(len(stems), 1),
            not lexicon.KNOWING.isdisjoint(stems),
            not lexicon.RESUMING.isdisjoint(stems),
            not lexicon.PROJECT.isdisjoint(stems) or bool(name),
            not lexicon.USER.isdisjoint(stems) or bool(_MYSELF.search(self._undated)),
            self.is_first_person,
            bool(_MINE.search(self._undated)),
            bool(_YOU_OR_WE.search(self._undated)),
            routine > 0,
            routine / max(len(own), 1),
            math.log1p(len(own) - routine),
            self.period is not None,
        ]

    @property
    def _undated(self) -> str:
        return self.period.rest if self.period else fold(self.text)
