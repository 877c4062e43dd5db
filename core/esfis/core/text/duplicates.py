"""Decides whether a new text is a stored one, typed with less care or more padding.

A cosine cannot: at 0.92 it takes 96% of corrections for restatements. So the words are compared
in order. A plain word may lose its case, its accents and its comma, and the rest must stay.
In doubt the text is new, since a lost correction is worse than a memory kept twice.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from esfis.core.text.words import LANGUAGES, OPENING_CHARS, fold, normalized

# In the order of LANGUAGES. In Catalan and Spanish "a" is a preposition, so it cannot be left out.
_ARTICLES = "el la l' l els les un una uns unes en", "el la l los las un una unos unas", "the a an"
_ANY_ARTICLE = set(" ".join(_ARTICLES).split())
# Padding counts only where it cannot be a name or a word that is spoken of.
_LEADS = "note that|remember that|please|fyi|btw|doncs|pues|la verdad es que|la veritat és que"
_OPENERS = "well|okay|also|anyway|actually|basically|in fact|de fet|de hecho|o sea|o sigui"
_ASIDES = "by the way|of course|please|per cert|si us plau|sisplau|por cierto|por favor"
_ADVERBS = "actually|realment|realmente"
_QUOTED = r"""(?<!\w)(?:"[^"]*"|'[^']*'|`[^`]+`|“[^“”]*”|‘[^‘’]*’|«[^«»]*»)"""
_PADDING = re.compile(
    rf"({_QUOTED})|^(?i:(?:{_LEADS}),? |(?:{_OPENERS}|{_ASIDES}), )+"
    rf"|(?:,|(?<=, )) (?i:{_ASIDES})(?=\.?$)|(?<=\w )(?:{_ADVERBS}) (?=\w)"
)
# A quotation or an identifier is one token. "L'Àlex" and "del" are two.
_TOKEN = re.compile(rf"(?i:[ld]'(?=\w)|de(?=l ))|(?:{_QUOTED}|[^ ])+")
_PLAIN = re.compile(r"[^\W\d_]+(?:['·-][^\W\d_]+)*'?")
# Letters, units and date formats look like plain words, but their case is their meaning.
_CASED = re.compile(
    r"[^\Waeiouyl]|[kmgtp]i?b(?:its?|ps)?|m(?:[wa]h?|hz|pa|[gljsv])|([ymdhs])\1[ymdhs-]*"
)
# A letter, or a word of one letter, that Catalan, Spanish and English do not have.
_FOREIGN = re.compile(r"[^\W\d_a-zàáèéíïòóúüçñªº]|(?<![gq])ü|ü(?![eiéèí])|\b[àèé]\b")
# In trabajó, hablé and llegará the accent is the tense. Common nouns that end alike are excepted.
_TENSE = re.compile(r"(?<=\w\w)(?<!caf)(?<![cu]ci)(?<!\w{3}[ai]ci)(?:é|ó|rá)$")
# A signature leaves out each word that could come or go.
_OPTIONAL = f"d de del dels not {_LEADS} {_OPENERS} {_ASIDES} {_ADVERBS}"
_UNSIGNED = _ANY_ARTICLE | set(re.findall(r"\w+", fold(_OPTIONAL)))
_SIGNED_WORDS = 8  # from each end of the text


class _Word(NamedTuple):
    typed: str
    pause: str  # the punctuation after it
    following: str
    position: int
    is_article: bool


def signature(text: str) -> int:
    """Equal for any two texts that `says_the_same` accepts, so that an index can find them."""
    chunks = text.split()
    ends = " ".join([*_signed(chunks, 1), *_signed(reversed(chunks), -1)])
    return int.from_bytes(hashlib.blake2b(ends.encode(), digest_size=8).digest(), signed=True)


def _signed(chunks: Iterable[str], step: int) -> Iterable[str]:
    words = (w for c in chunks for w in re.findall(r"\w+", fold(c).replace("n't", " "))[::step])
    return islice((word for word in words if word not in _UNSIGNED), _SIGNED_WORDS)


def says_the_same(stored: str, new: str) -> bool:
    """Whether `new` adds nothing to `stored`. The order matters: an added accent is new."""
    stored, new = (re.sub(r"\b[’´]\b", "'", normalized("NFC", t)).strip() for t in (stored, new))
    if stored == new or "\n" in stored + new:  # several lines may be code, where everything counts
        return stored.splitlines() == new.splitlines()
    # One word in another case may be the correction. The whole text in one case is a way of typing.
    is_one_case = new.isupper() or (new.islower() and not stored[:1].islower())
    texts = {(stored, new), (stored, _PADDING.sub(r"\1", new)), (_PADDING.sub(r"\1", stored), new)}
    return any(_is_retyping(*pair, is_one_case) for pair in texts)


def _is_retyping(stored: str, new: str, is_one_case: bool) -> bool:
    is_foreign = bool(_FOREIGN.search(stored.lower()))
    ones, twos = (list(_words(text, is_foreign))[::-1] for text in (stored, new))
    subject = 1 if ones and ones[-1].is_article else None
    while ones and twos:
        one, two = ones[-1], twos[-1]
        if fold(one.typed) == fold(two.typed):
            is_spelled = one.typed == two.typed or (
                _is_plain(one, subject) and _is_same_word(one, two, is_one_case, is_foreign)
            )
            if not is_spelled or two.pause not in _pauses(one):
                return False
        elif one.is_article != two.is_article:
            (ones if one.is_article else twos).pop()
            continue
        elif not one.is_article or {one.typed.lower(), two.typed.lower()} - {"the", "a", "an"}:
            return False  # other articles cannot be swapped: el cap, la cap
        del ones[-1], twos[-1]
    return not ones and not twos


def _words(text: str, is_foreign: bool) -> Iterator[_Word]:
    # The articles of the text's language, or of several if its common words do not tell.
    opening = set(re.findall(r"\w+", fold(text[:OPENING_CHARS]))) - _ANY_ARTICLE
    counts = [len(opening & common) for common in LANGUAGES]
    likeliest = (some for n, some in zip(counts, _ARTICLES, strict=True) if n == max(counts))
    articles = [] if is_foreign else " ".join(likeliest).split()
    tokens = _TOKEN.findall(re.sub(r"(?<=[a-z])n't(?= )", " not", text))
    for position, (token, following) in enumerate(zip(tokens, [*tokens[1:], ""], strict=False)):
        is_article = token.lower() in articles and _acts_as_article(token, following, position)
        word = token.rstrip(".,;:!?…") or token
        yield _Word(word, token[len(word) :], following, position, is_article)


def _acts_as_article(word: str, following: str, position: int) -> bool:
    if word.lower() == "en":  # En Pol
        return not position and following.istitle()
    if word.lower() in ("a", "an") and following.istitle():  # Llama a Pedro, An Nguyen
        return False
    may_be_name = not word.islower() and (position or not word.istitle())  # plan A, the UN
    is_amount = re.fullmatch("few|little|po[cq][aosue]*", following.lower())  # few is not a few
    return bool(following) and not may_be_name and not is_amount


def _pauses(word: _Word) -> tuple[str, ...]:
    """The punctuation that may follow this word. Inside a text none may be added or changed."""
    if not word.following and word.pause in ("", "."):
        return ("", ".", "!", "...", "…") if word.pause and word.typed.isalpha() else ("", ".")
    # "No, es pot" is not "No es pot", and "Ana, Maria" is not "Ana Maria".
    is_idle = word.pause == "," and word.typed.isalpha() and word.following.islower()
    is_negation = word.typed.lower() in ("no", "not", "never", "nunca", "mai")
    return (",", "") if is_idle and not is_negation else (word.pause,)


def _is_plain(word: _Word, subject: int | None) -> bool:
    """Capitals are the point of DEBUG, R and getId, but not of "The API …" or "PostgreSQL 15"."""
    typed = word.typed
    has_capitals = typed[1:] != typed[1:].lower() or (typed.isupper() and word.position > 0)
    is_name = typed[0].isupper() and (word.position == subject or word.following[:1].isdigit())
    is_word = bool(_PLAIN.fullmatch(typed)) and not _CASED.fullmatch(typed.lower())
    return is_word and (is_name or not has_capitals)


def _is_same_word(stored: _Word, new: _Word, is_one_case: bool, is_foreign: bool) -> bool:
    """Whether two words that fold alike differ only in what a careless typist changes."""
    one, two = stored.typed, new.typed
    is_name = one.istitle() and stored.position > 0  # Mataró has no tense, but Peña is not Pena
    keeps_accents = is_foreign or ("ñ" in one if is_name else _TENSE.search(one.lower()))
    if "·" in one:  # l·l, however it is typed
        one, two = one.replace("·", ""), re.sub("[·.•]", "", two)
    if is_one_case:
        one, two = one.lower(), two.lower()
    elif not (stored if one[0].isupper() else new).position and not one[1:].isupper():
        one, two = one[0].lower() + one[1:], two[0].lower() + two[1:]
    bare = one if keeps_accents else "".join(normalized("NFKD", letter)[0] for letter in one)
    return len(one) == len(two) and all(c in (a, b) for a, b, c in zip(one, bare, two, strict=True))
