"""What two sequences have in common at their ends."""

from collections.abc import Iterable, Sequence


def shared_ends(old: Sequence[object], new: Sequence[object]) -> tuple[int, int]:
    """How many items both begin with, and how many of the rest both end with."""
    start = _run(old, new, min(len(old), len(new)))
    return start, _run(reversed(old), reversed(new), min(len(old), len(new)) - start)


def _run(old: Iterable[object], new: Iterable[object], most: int) -> int:
    triples = zip(range(most), old, new, strict=False)
    return next((place for place, first, second in triples if first != second), most)
