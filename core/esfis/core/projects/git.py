"""Reads a repository's own files, whether git or Jujutsu made it. No program is ever run."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from esfis.core.util import files

_SECTION = re.compile(r'\s*\[\s*([\w.-]+)(?:\s+"((?:[^"\\]|\\.)*)")?\s*\]')
_SETTING = re.compile(r'\s*([A-Za-z][\w-]*)\s*=((?:"(?:[^"\\]|\\.)*"|\\.|[^;#"\\])*)')
_URL = re.compile(r"[a-z][\w+.-]*://(.*)|((?:[^/]+@)?[^/\\:]{2,}):(.*)", re.IGNORECASE)
# Hosts whose ssh and https addresses for one repository differ in more than their syntax.
_SPELLINGS = (
    (r"^(?:ssh|altssh|www)\.", ""),
    (r"^dev\.azure\.com/v3/", "dev.azure.com/"),
    (r"/_git/", "/"),
    (r"^([^/]+)/scm/(?=[^/]+/[^/]+$)", r"\1/"),  # Bitbucket Data Center
)


class Setting(NamedTuple):
    section: str
    subsection: str
    key: str
    value: str


class RepositoryFingerprint(NamedTuple):
    """Tells one clone from any other, and stays the same when its folder is moved."""

    inode: int
    modified_ns: int  # a later file may get the same inode


def settings(path: Path) -> Iterator[Setting]:
    """The settings in a file of git's configuration format. A missing file has none."""
    section = subsection = ""
    with suppress(OSError):
        for line in path.read_text("utf-8-sig", errors="replace").splitlines():
            if header := _SECTION.match(line):
                section, subsection, line = header[1].lower(), header[2] or "", line[header.end() :]
            if setting := _SETTING.match(line):
                value = re.sub(r'\\(.)|"', r"\1", setting[2].strip())
                yield Setting(section, subsection, setting[1].lower(), value)


def normalised(url: str) -> str | None:
    """A remote as host/owner/name, whatever its protocol, port and credentials. None for a path."""
    if url.startswith("file:") or not (match := _URL.fullmatch(url)):
        return None
    address = f"{match[2]}/{match[3]}" if match[1] is None else match[1]
    # A password may hold any character, so all goes up to the last @ that does not begin a name.
    address = re.sub(r"^.*(?<!/)@|[?#].*", "", address).lower()
    address = re.sub(r"^([^/]*):\d*(?=/|$)", r"\1", address)
    address = re.sub(r"/+", "/", address).strip("/").removesuffix(".git").rstrip("/")
    for spelling, usual in _SPELLINGS:
        address = re.sub(spelling, usual, address)
    return address or None


def is_top(folder: Path) -> bool:
    """Whether a repository is checked out at this folder."""
    return os.path.exists(folder / ".git") or os.path.exists(folder / ".jj/repo")


def common_folder(top: Path) -> Path:
    """Where the repository checked out at `top` keeps its settings. Its worktrees share that."""
    if repo := _jujutsu_repo(top):
        return _linked(repo / "store/git_target") or repo
    own = _linked(top / ".git", "gitdir:") or top / ".git"
    return _linked(own / "commondir") or own


def main_folder(top: Path) -> Path:
    """`top` itself or, for a worktree or a workspace, the main folder of its repository."""
    if repo := _jujutsu_repo(top):
        return repo.parent.parent
    own = _linked(top / ".git", "gitdir:")
    if not own or not (common := _linked(own / "commondir")):
        return top
    return common.parent if common.name in (".git", ".bare") else common


def _jujutsu_repo(top: Path) -> Path | None:
    """Only where there is no .git. In a second workspace, .jj/repo names the first one's."""
    return None if os.path.exists(top / ".git") else _linked(top / ".jj/repo") or top / ".jj/repo"


def is_bare(folder: Path) -> bool:
    return os.path.isfile(folder / "HEAD") and os.path.isdir(folder / "objects")


def is_submodule(top: Path, outer: Path) -> bool:
    """Whether the repository at `top` is a submodule of the one checked out at `outer`."""
    path = top.relative_to(outer).as_posix()
    is_listed = any(s.key == "path" and s.value == path for s in settings(outer / ".gitmodules"))
    return is_listed or "modules" in common_folder(top).parts[len(common_folder(outer).parts) :]


def worktrees(common: Path) -> list[Path]:
    links = (_linked(file) for file in common.glob("worktrees/*/gitdir"))
    return [link.parent for link in links if link]


def fingerprint(common: Path) -> RepositoryFingerprint | None:
    """Git writes `description` when it makes a repository, and never touches it again."""
    with suppress(OSError):
        status = (common / "description").stat()
        return RepositoryFingerprint(status.st_ino, status.st_mtime_ns)
    return None


def _linked(file: Path, prefix: str = "") -> Path | None:
    """The path that one of git's pointer files holds, or None if there is no such file."""
    with suppress(OSError, ValueError):
        return files.real(file.parent / os.fsdecode(file.read_bytes()).removeprefix(prefix).strip())
    return None
