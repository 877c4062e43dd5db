"""Records in kept.txt the similar memories that the user kept, as one line of uids per group."""

from collections import defaultdict
from collections.abc import Iterable

from esfis.core.util import files
from esfis.core.util.home import Home


def add(home: Home, new: Iterable[list[str]]) -> bool:
    """Record the groups that are not on record yet. Returns whether there were any."""
    if lacking := set(map(" ".join, new)).difference(map(" ".join, groups(home))):
        with open(home.kept, "a", encoding="utf-8", opener=files.private) as file:
            file.writelines(f"{line}\n" for line in sorted(lacking))
    return bool(lacking)


def remove(home: Home, unwanted: list[list[str]]) -> None:
    lines = [f"{' '.join(group)}\n" for group in groups(home) if group not in unwanted]
    with files.replacing(home.kept) as file:
        file.write("".join(lines).encode())


def groups(home: Home) -> list[list[str]]:
    if not home.kept.exists():
        return []
    lines = home.kept.read_text(encoding="utf-8", errors="replace").splitlines()
    return list(filter(None, map(str.split, lines)))


def companions(home: Home) -> dict[str, set[str]]:
    """Map each uid to the uids that the user kept together with it."""
    found = defaultdict(set)
    for group in groups(home):
        for uid in group:
            found[uid].update(group)
    return found
