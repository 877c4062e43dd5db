"""Where Claude Code keeps its notes, and which project each folder of them belongs to."""

import json
import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from esfis.core.importers.note import EVERYWHERE, Place
from esfis.core.projects import checkouts, names
from esfis.core.projects.catalog import ENCODED, NAMED

# The working folder is in a transcript's first lines, so only this much of this many is read.
TRANSCRIPTS_READ = 20
TRANSCRIPT_BYTES = 2**17

_CWD = re.compile(rb'"cwd"\s*:\s*("(?:[^"\\]|\\.)*")')
_WORKTREE = re.compile(r"(?<=.)--claude-worktrees-.*")
_ENCODED = re.compile(r"-[A-Za-z0-9-]*|[A-Za-z]--[A-Za-z0-9-]*")
_SOMEONES_HOME = re.compile(r"(?:-home|-Users|[A-Za-z]--Users)-[A-Za-z0-9]+|-root\b")
_USUAL_PARENTS = re.compile(
    r"^(?:-+(?:src|code|dev|projects?|work|workspace|repos?|git|github|documents|desktop)(?=-.))*",
    re.IGNORECASE,
)

logger = logging.getLogger(__name__)


class Places:
    """Finds each note's project. It caches for one import, since a lookup searches the disk."""

    def __init__(self, config: Path) -> None:
        self._config = config
        self._known: dict[Path, Place] = {}

    def memory_folders(self, here: Path | None) -> list[tuple[Path, Place]]:
        """List each project's memory folder, and the folders that `autoMemoryDirectory` names."""
        project_folders = sorted(self._config.glob("projects/*"))
        found = [(folder / "memory", self._place(folder)) for folder in project_folders]
        places = {place for _, place in found} | ({Place(folder=here)} if here else set())
        for place in sorted(places - {EVERYWHERE}, key=str):
            if place.folder:
                for name in ("settings.json", "settings.local.json"):
                    chosen = _chosen_folder(place.folder / ".claude" / name)
                    found += [(chosen, place)] if chosen else []
        if chosen := _chosen_folder(self._config / "settings.json"):
            found.insert(0, (chosen, EVERYWHERE))
        return [(folder, place) for folder, place in found if os.path.isdir(folder)]

    def folders(self) -> list[Path]:
        """The folders of the projects that it has worked in."""
        places = map(self._place, sorted(self._config.glob("projects/*")))
        return [place.folder for place in places if place.folder]

    def of_file(self, path: Path) -> Place | None:
        """The project of a note in a …/projects/NAME/memory folder, which may be a copied one."""
        parts = path.parts
        for depth in range(len(parts) - 2, 1, -1):
            if parts[depth] == "memory" and parts[depth - 2] == "projects":
                name = parts[depth - 1]
                if _ENCODED.fullmatch(name) or Path(*parts[: depth - 2]) == self._config:
                    return self._place(Path(*parts[:depth]))
        return None

    def _place(self, folder: Path) -> Place:
        if folder not in self._known:
            self._known[folder] = _decode(folder.name, self._recorded(folder))
        return self._known[folder]

    def _recorded(self, folder: Path) -> set[Path]:
        """Transcripts are removed after a month, while the list of opened folders stays."""
        name = folder.name
        return _encoded_as(name, _working_folders(folder)) or _encoded_as(
            name, self._opened[names.comparable(name)]
        )

    @cached_property
    def _opened(self) -> defaultdict[str, list[str]]:
        """The folders that Claude Code has been opened in, by their encoding."""
        opened = defaultdict(list)
        for path in (self._config / ".claude.json", self._config.parent / ".claude.json"):
            with suppress(OSError, ValueError, RecursionError, LookupError, TypeError):
                for folder in json.loads(path.read_bytes())["projects"]:
                    opened[names.comparable(names.encode(folder))].append(folder)
        return opened


def _decode(name: str, folders: set[Path]) -> Place:
    """The project for one of Claude Code's folders. Many paths give the same name.

    `folders` are those that Claude Code has recorded for it. With none, the disk is searched.
    """
    if not _ENCODED.fullmatch(name):  # a name set with CLAUDE_CODE_PROJECT_DIR_NAME
        return Place(name=name)
    name = _WORKTREE.sub("", name)
    is_guess = not folders
    if is_guess:
        root, rest = (Path("/"), name[1:]) if name[0] == "-" else (Path(f"{name[0]}:/"), name[3:])
        is_cut = len(name) > names.ENCODING_CHARS
        rest = rest[: len(rest) - len(name) + names.ENCODING_CHARS]
        folders = set(_encoding_to(root, rest, is_cut)) if root.is_absolute() else set()
    meant = set(map(_project_folder, folders))
    is_vague = name.endswith("--") or not all(
        names.is_told_by_encoding(str(folder)) for folder in folders
    )
    if len(meant) > 1 or (is_guess and is_vague):
        return Place(name=f"unplaced{name}"[: names.MAX_NAME_CHARS], key=NAMED + name)
    if meant:
        return Place(folder=meant.pop())
    own_home = names.encode(str(Path.home()))
    someones = _SOMEONES_HOME.match(name)
    home = own_home if f"{name}-".startswith(f"{own_home}-") else someones[0] if someones else ""
    if name == home:
        return EVERYWHERE
    readable = _USUAL_PARENTS.sub("", name.removeprefix(home)).strip("-")
    return Place(ENCODED + name, readable[: names.MAX_NAME_CHARS] or name)


def _project_folder(folder: Path) -> Path | None:
    """None where there is never a current project, since notes for one would never be delivered."""
    found = checkouts.at(folder)
    # A folder that is gone may have held a repository, and those count in unusual places too.
    return found.folder if found and (not found.exists or checkouts.around(folder)) else None


def _working_folders(transcripts: Path) -> Iterator[str]:
    """Where the conversations in this folder's transcripts took place."""
    for transcript in sorted(filter(os.path.isfile, transcripts.glob("*.jsonl")))[
        :TRANSCRIPTS_READ
    ]:
        with suppress(OSError, ValueError), transcript.open("rb") as file:
            yield from map(json.loads, set(_CWD.findall(file.read(TRANSCRIPT_BYTES))))


def _encoded_as(name: str, paths: Iterable[str]) -> set[Path]:
    """Those of these paths, or of their parents, that have this encoding."""
    wanted, found = names.comparable(name), set()
    for path in map(Path, filter(str.isprintable, set(paths))):
        for folder in (path, *path.parents) if path.is_absolute() else ():
            if names.comparable(names.encode(str(folder))) == wanted:
                # A worktree that has been removed no longer says which repository it was of.
                found.add(Path(re.split(r"[/\\]\.claude[/\\]worktrees[/\\]", str(folder))[0]))
                break
    return found


def _encoding_to(folder: Path, rest: str, is_cut: bool) -> Iterator[Path]:
    """Search `folder` for the paths that encode to `rest`, as the encoding cannot be reversed.

    If the encoding was cut short, it gives the repositories whose encoding begins so.
    """
    if not rest and (not is_cut or os.path.exists(folder / ".git")):
        yield folder
        return
    try:
        children = os.listdir(folder)  # noqa: PTH208
    except OSError:
        return
    for name in children:
        encoded = names.encode(name)
        fits = f"{rest}-".startswith(f"{encoded}-") or (is_cut and encoded.startswith(rest))
        if fits and os.path.isdir(folder / name) and (rest or not (folder / name).is_symlink()):
            yield from _encoding_to(folder / name, rest[len(encoded) + 1 :], is_cut)


def _chosen_folder(settings_file: Path) -> Path | None:
    try:
        settings = json.loads(settings_file.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, RecursionError) as error:
        logger.warning("Could not look for autoMemoryDirectory in %s: %s", settings_file, error)
        return None
    chosen = settings.get("autoMemoryDirectory") if isinstance(settings, dict) else None
    folder = Path(os.path.expanduser(chosen)) if isinstance(chosen, str) else Path()
    return folder if folder.is_absolute() else None
