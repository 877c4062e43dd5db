"""The commands that list, rename, merge and seal projects."""

from argparse import Namespace

from esfis.app.cli import output
from esfis.app.cli.output import Output
from esfis.core import Caller, ProjectInfo, Store
from esfis.core.memories.projects import inside
from esfis.core.types import lines


def projects(store: Store, options: Namespace, out: Output) -> object:
    found = store.projects()
    for project in found:
        _show(project, out)
    if not found:
        out.say("No memory belongs to a project.")
    return found


def rename_project(store: Store, options: Namespace, out: Output) -> object:
    project = store.rename_project(*options.rename_project)
    out.say(f"Renamed {options.rename_project[0]} to {project.name}.")
    return project


def merge_projects(store: Store, options: Namespace, out: Output) -> object:
    project = store.merge_projects(*options.merge_projects)
    out.say(f"Merged {options.merge_projects[0]} into {project.name}.")
    _show(project, out)
    return project


def seal(store: Store, options: Namespace, out: Output) -> object:
    project = store.seal(options.seal)
    out.say(f"Sealed {project.name}. For assistants that work elsewhere, it does not exist.")
    _show(project, out)
    return project


def unseal(store: Store, options: Namespace, out: Output) -> object:
    project = store.unseal(options.unseal)
    out.say(f"Unsealed {project.name}. Assistants that work elsewhere can now ask for it.")
    return project


def mention_inside(store: Store, project: str | None) -> None:
    """Someone who hands over or deletes a project may take these for a part of it."""
    if project and (names := inside(store.context, Caller.from_environment("cli"), project)):
        output.warn(f"Its folder has other projects, which are not included: {', '.join(names)}")


def _show(project: ProjectInfo, out: Output) -> None:
    details = [*filter(None, [project.remote]), *map(str, project.folders)]
    if project.missing:
        details.append(f"Its folder is gone. {lines.finding_again(project)}")
    count = lines.counted(project.memories, "memory", "memories")
    heading = f"{project.name}: {count}{', sealed' * project.sealed}"
    out.say("\n".join([heading, *(details or ["It has no folder."])]))
