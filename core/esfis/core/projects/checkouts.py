"""What a folder on this machine says about the project that it belongs to."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from esfis.core.projects import git
from esfis.core.util import files
from esfis.core.util.home import claude_folder

# Programs start their servers in these. Unless a repository is there, nobody is working in them.
_NOT_FOR_WORK = re.compile(
    r"""~/(?: \.[^/]+ | appdata | applications | snap | library(?!/cloudstorage|/mobile\ doc) )/
    | /(?: applications | library | system | s?bin | snap | nix | opt | var/lib )/
    | /tmp/\.mount_
    | /usr/(?! src/ | home/ | local/src/ )
    | (?:.*/)? (?: [a-z]: | mnt/[a-z] ) / (?: windows | program\ ?(?:files[^/]*|data) )/
    | .*\.app/contents/""",
    re.IGNORECASE | re.VERBOSE,
)
_ASSISTANTS = (".claude", ".codex", ".copilot", ".cursor", ".gemini")
_TEMPORARY = ("/tmp", "/var/tmp")


@dataclass(frozen=True)
class Checkout:
    """The main folder of a repository, or a plain folder."""

    folder: Path
    exists: bool
    git_folder: Path | None = None
    remotes: tuple[str, ...] = ()  # those that say which project it is, the main one first
    fingerprint: git.RepositoryFingerprint | None = None
    is_apart: bool = False  # the user has separated it from the other clones
    has_only_upstream: bool = False


def at(folder: Path) -> Checkout | None:
    """The repository that holds `folder`, else the folder itself. None for home and the root."""
    folder = real(folder)
    if top := _top(folder):
        return _repository(git.main_folder(top), git.common_folder(top))
    if git.is_bare(folder):
        return _repository(folder, folder)
    return None if folder in _boundaries(folder) else Checkout(folder, os.path.isdir(folder))


def around(folder: Path) -> list[Checkout]:
    """The project of someone who works in `folder`, and then those that may enclose it.

    It is empty where nobody works, such as in an application's own folder.
    """
    try:
        folder = real(folder)
        own = at(folder)
        if not own or not _is_for_work(own):
            return []
    except FileNotFoundError:  # a path is relative, and the working folder has been removed
        return []
    found = [own]
    if top := _top(folder):
        # These may have been projects of their own before they were known to be in a repository.
        inner = (p for p in (folder, *folder.parents) if p.is_relative_to(top) and p != own.folder)
        found += (Checkout(one, True) for one in inner)
        while (outer := _top(top.parent)) and git.is_submodule(top, outer):
            found += filter(None, [at(top := outer)])
    else:
        outside = _boundaries(folder)
        parents = (Checkout(parent, True) for parent in folder.parents if parent not in outside)
        found += filter(_is_for_work, parents)
    return found


def exactly_at(path: str) -> Checkout | None:
    """The checkout whose main folder this is. None for one that is gone, or for an address."""
    found = at(Path(path)) if os.path.isabs(path) and os.path.isdir(path) else None  # noqa: PTH117
    return found if found and found.folder == Path(path) else None


def real(folder: Path) -> Path:
    return files.real(Path(os.path.expanduser(folder)))


def _boundaries(folder: Path) -> tuple[Path, ...]:
    """A repository here holds dotfiles, or is an accident. It is no project for what is below."""
    return real(Path.home()), Path(folder.anchor)


def _top(folder: Path) -> Path | None:
    """The nearest folder at or above `folder` where a repository is checked out."""
    boundaries = _boundaries(folder)
    for candidate in (folder, *folder.parents):
        if candidate in boundaries:
            break
        if git.is_top(candidate):
            return candidate
    return None


def _is_for_work(checkout: Checkout) -> bool:
    folder, home = checkout.folder, real(Path.home())
    temporary = (*_TEMPORARY, *filter(None, map(os.environ.get, ("TMPDIR", "TEMP", "TMP"))))
    never = (claude_folder(), *(home / name for name in _ASSISTANTS), *map(Path, temporary))
    if folder in map(real, never) or folder in home.parents:
        return False
    if checkout.git_folder:
        return True
    path = Path("~", folder.relative_to(home)) if folder.is_relative_to(home) else folder
    is_electron_app = any(os.path.exists(folder / "resources" / n) for n in ("app.asar", "app/out"))
    return not is_electron_app and not _NOT_FOR_WORK.match(f"{path}/".replace("\\", "/"))


def _repository(folder: Path, git_folder: Path) -> Checkout:
    urls: dict[str, str] = {}
    label = None
    for setting in git.settings(git_folder / "config"):
        if (setting.section, setting.key) == ("remote", "url") and setting.value:
            urls.setdefault(setting.subsection, _address(setting.value, folder))
        elif (setting.section, setting.key) == ("esfis", "project"):
            label = setting.value
    ordered = [urls[name] for name in sorted(urls, key=lambda n: (n != "origin", n == "upstream"))]
    # A remote with the main one's path on another host is a mirror. Any other may be a fork's
    # parent, or someone else's fork, and those are other projects.
    own = [url for url in ordered if url.partition("/")[2] == ordered[0].partition("/")[2]]
    if label:
        own = [f"{url}#{label}" for url in own or [""]]
    fingerprint, has_only_upstream = git.fingerprint(git_folder), set(urls) == {"upstream"}
    return Checkout(
        folder, True, git_folder, tuple(own), fingerprint, bool(label), has_only_upstream
    )


def _address(url: str, folder: Path) -> str:
    """A normalised remote, or the real path of one that is on this machine."""
    if remote := git.normalised(url):
        return remote
    path = real(folder / os.path.expanduser(url.removeprefix("file://")))
    return str(path.parent if path.name == ".git" else path)
