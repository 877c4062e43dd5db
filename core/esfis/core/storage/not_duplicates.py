"""Records in kept.txt the similar memories that the user kept, as one line of uids per group."""

from collections import defaultdict
from collections.abc import Iterable

from esfis.core.util.home import Home
from esfis.core.util.state_file import StateFile


def _file(home: Home) -> StateFile[list[list[str]]]:
    return StateFile(
        home.kept,
        home.lock,
        decode=lambda data: [
            *filter(None, map(str.split, data.decode(errors="replace").splitlines()))
        ],
        encode=lambda groups: "".join(f"{' '.join(group)}\n" for group in groups),
        empty=list,
    )


def groups(home: Home) -> list[list[str]]:
    return _file(home).read()


def add(home: Home, new: Iterable[list[str]]) -> bool:
    """Record the groups that are not on record yet. Returns whether there were any."""
    if lacking := set(map(tuple, new)).difference(map(tuple, groups(home))):
        _file(home).change(lambda known: [*known, *map(list, sorted(lacking))])
    return bool(lacking)


def remove(home: Home, unwanted: list[list[str]]) -> None:
    _file(home).change(lambda known: [group for group in known if group not in unwanted])


def companions(home: Home) -> dict[str, set[str]]:
    """Map each uid to the uids that the user kept together with it."""
    found = defaultdict(set)
    for group in groups(home):
        for uid in group:
            found[uid].update(group)
    return found
