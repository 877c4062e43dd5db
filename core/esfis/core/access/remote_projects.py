"""The projects as a key's holder names them. No name is looked for on the disk."""

import re
from collections.abc import Collection
from functools import cached_property
from pathlib import PureWindowsPath

from esfis.core.access.grant import Grant
from esfis.core.errors import Forbidden, InvalidInput
from esfis.core.projects import names as names
from esfis.core.projects.catalog import NAMED, Catalog, ProjectRecord, stands_in_for
from esfis.core.projects.resolver import Project, Projects
from esfis.core.projects.seals import Seals
from esfis.core.text.words import fold

# What a normalised remote looks like: host/owner/name.
_REMOTE = re.compile(r"[\w.-]+(?:/[^/\s]+){2,}|[\w-]+(?:\.[\w-]+)+/[^/\s]+")


class RemoteProjects(Projects):
    def __init__(
        self, catalog: Catalog, seals: Seals, stored: Collection[str], grant: Grant
    ) -> None:
        super().__init__(catalog, seals, stored, None)
        self._grant = grant

    @cached_property
    def _named_by_its_holder(self) -> Project | None:
        if self._grant.confined_to or not (named := self._grant.project):
            return None
        sealed = filter(None, (self._sealed_at(*place) for place in self._grant.places))
        return next(sealed, None) or (self.resolve(named) if fold(named) != names.CURRENT else None)

    def _sealed_at(self, name: str, digest: str) -> Project | None:
        """The sealed project that a place of work is. A guess could open it, or let things out."""
        known_now = self.catalog.known if self.seals.sealed_keys else ()
        entries = [one for one in known_now if self.is_sealed(self.of(one.key))]
        for known in entries:
            if name in known.remotes or digest in map(names.of_path, known.folders):
                return self.add(known.key)
        for known in entries:
            if names.loose(name) == names.loose(known.name):
                if known.has_place:
                    raise Forbidden(
                        f"The gateway cannot tell which project the folder {name!r} is. "
                        "Give it a remote, or use a key that was made with --project."
                    )
                return self.add(known.key)
        return None

    @property
    def current(self) -> Project | None:
        return self._walled_in or self._named_by_its_holder

    def resolve(self, argument: str) -> Project | None:
        if not (self._grant.confined_to and (own := self._walled_in)):
            return super().resolve(argument)
        if _looks_like_a_path(argument) or self.find(argument) != own:
            raise Forbidden(f"This key is only for the project {own.name!r}. Leave out project.")
        return own

    def named(self, name: str) -> Project:
        """A new project that is given by its remote is the repository, once that is met."""
        project = super().named(name)
        return as_repository(self, project) if is_remote(name) else project

    def _by_id(self, argument: str) -> Project | None:
        if _looks_like_a_path(argument):
            raise InvalidInput(
                "A path means nothing to the gateway. Give the project's name or its remote."
            )
        known = self.catalog.get(argument) if argument.startswith(NAMED) else None
        return self.add(known.key) if known and known not in self._hidden else None

    def _is_path(self, argument: str) -> bool:
        return False

    def _choices(self, namesakes: list[ProjectRecord]) -> list[str]:
        def choice(known: ProjectRecord) -> str:
            remotes = (one for one in known.remotes if not _looks_like_a_path(one))
            return next(remotes, self.label(known.key))

        namesakes = [one for one in namesakes if not self.is_sealed(self.of(one.key))]
        placed = sorted(choice(one) for one in namesakes if one.has_place)
        return placed or super()._choices(namesakes)


def is_remote(name: str) -> bool:
    return bool(_REMOTE.fullmatch(name))


def as_repository(projects: Projects, project: Project) -> Project:
    """Take the name of a project that has nothing else for its remote."""
    known = projects.catalog[project.key]
    if not known.has_place:
        remote = known.name
        projects.catalog.rename(known, remote.rpartition("/")[2])
        if not stands_in_for(known.key):  # the sealed project has that remote
            known.remotes, known.former_names = [remote.lower()], []
    return projects.add(known.key)


def _looks_like_a_path(argument: str) -> bool:
    return names.is_spelt_as_path(argument) or PureWindowsPath(argument).is_absolute()
