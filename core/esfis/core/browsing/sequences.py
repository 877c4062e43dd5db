"""What two sequences have in common at their ends."""

from collections.abc import Iterable, Sequence
from itertools import compress, count
from operator import ne


def shared_ends(old: Sequence[object], new: Sequence[object]) -> tuple[int, int]:
    """How many items both begin with, and how many of the rest both end with."""
    start = _run(old, new, min(len(old), len(new)))
    return start, _run(reversed(old), reversed(new), min(len(old), len(new)) - start)


def _run(old: Iterable[object], new: Iterable[object], most: int) -> int:
    return min(next(compress(count(), map(ne, old, new)), most), most)  # at the speed of C
