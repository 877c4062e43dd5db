"""Where assistants keep their rules and their own notes, and which project such a file is for."""

import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from esfis.core.importers.note import EVERYWHERE, Place
from esfis.core.projects import checkouts, git
from esfis.core.util import files
from esfis.core.util.home import claude_folder

_RULE_FILE = re.compile(
    r"""(?:^|/) (?: (?:claude|agents?|gemini)(?:\.\w+)?\.md | \.(?:cursor|windsurf|cline)rules
    | copilot-instructions\.md | [^/]+\.(?:instructions\.md|mdc)
    | (?:\.|dot_)(?:claude|cursor)/rules/.+ )$""",
    re.IGNORECASE | re.VERBOSE,
)
_ASSISTANTS = "claude|codex|gemini|agents|cursor|copilot|openclaw|config/opencode"
# In a repository of dotfiles, these folders are the ones in the home.
_DOTFILES = re.compile(rf"(?i)/dot_(?:{_ASSISTANTS})/|dotfiles/(?:.*/)?\.?(?:{_ASSISTANTS})/")
_IN_A_REPOSITORY = (
    *("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", ".claude/rules"),
    *("AGENTS.md", "GEMINI.md", ".cursorrules", ".cursor/rules", "memory-bank"),
    *(".github/copilot-instructions.md", ".github/instructions"),
)


def is_one(path: Path) -> bool:
    return bool(_RULE_FILE.search(path.as_posix()))


def subfolder(path: Path) -> str:
    """The part of its repository that a rule file is for, as "frontend/". Empty if it is all."""
    is_settings = re.compile(r"(?:\.|dot_)(?:claude|cursor|github|gemini|codex|agents)").fullmatch
    folder = next((one.parent for one in path.parents if is_settings(one.name)), path.parent)
    top = next((one for one in (folder, *folder.parents) if git.is_top(one)), folder)
    is_whole = top in (folder, Path.home()) or _DOTFILES.search(path.as_posix())
    return "" if is_whole else f"{folder.relative_to(top).as_posix()}/"


def on_this_machine(repositories: Iterable[Path]) -> list[Path]:
    """The files and folders that assistants keep in the home, and in these repositories."""
    local = (folder / name for folder in repositories for name in _IN_A_REPOSITORY)
    return [path for path in (*_global_files(), *local) if os.path.exists(path)]


class Owners:
    """Finds each document's project. It caches for one import."""

    def __init__(self) -> None:
        homes = (Path.home() / f".{name}" for name in _ASSISTANTS.split("|"))
        # A global file is often a link into a repository, and is global there too.
        self._global = [(one, files.real(one)) for one in (*_global_files(), *homes)]
        self._checkout_at = cache(checkouts.at)

    def of(self, path: Path, real: Path) -> Place:
        found = self._checkout_at(path.parent)
        is_in_repository = found and found.git_folder and not self._is_global(path, real, found)
        return Place(folder=path.parent) if is_in_repository else EVERYWHERE

    def _is_global(self, path: Path, real: Path, repository: checkouts.Checkout) -> bool:
        if "worktrees" in path.parts:  # assistants keep repositories' worktrees in their folders
            return False
        # Anyone can commit a folder called dot_claude, so the repository's own name must say it.
        is_dotfiles = re.search(r"(?i)dotfiles|chezmoi", repository.folder.name)
        return bool(is_dotfiles and _DOTFILES.search(path.as_posix())) or any(
            path.is_relative_to(one) or real.is_relative_to(its_real)
            for one, its_real in self._global
        )


def _global_files() -> list[Path]:
    home = Path.home()
    codex = Path(os.environ.get("CODEX_HOME") or home / ".codex")
    override = codex / "AGENTS.override.md"
    # OpenClaw's AGENTS.md is the agent's manual, and not a memory.
    openclaw = (home / ".openclaw/workspace" / name for name in ("MEMORY.md", "USER.md", "memory"))
    return [
        claude_folder() / "CLAUDE.md",
        claude_folder() / "rules",
        override if os.path.isfile(override) and files.size(override) else codex / "AGENTS.md",
        home / ".agents/AGENTS.md",
        Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config") / "opencode/AGENTS.md",
        Path(os.environ.get("GEMINI_CLI_HOME") or home) / ".gemini/GEMINI.md",
        home / ".copilot/copilot-instructions.md",
        home / ".cursor/rules",
        *openclaw,
        home / "basic-memory",
    ]
