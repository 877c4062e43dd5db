"""The Agent Skill: the rules in full, for the clients that read skills."""

import zlib

from esfis.core.delivery import rules

FILE = "esfis/SKILL.md"

_DESCRIPTION = (
    "How to use esfis, the user's long-term memory, through its MCP tools. Use it before a task "
    "that could depend on the user or the project, when the user says to remember, correct or "
    "forget something, after a surprising failure or success, and to tidy up memories."
)
_SEAL = "\n<!-- esfis keeps this file up to date until it is edited. {:08x} -->\n"


def text() -> str:
    sections = []
    for rule in rules.RULES:
        said = rule.full if rules.EXTRACTION_POLICY in rule.full else f"{rule.short} {rule.full}"
        sections.append(f"## {rule.title}\n{said.strip()}".replace("\n", "\n\n"))
    opening = f"---\nname: esfis\ndescription: {_DESCRIPTION}\n---\n\n# esfis\n\n{rules.PURPOSE}"
    return _sealed("\n\n".join([opening, *sections]) + "\n")


def is_ours(found: str) -> bool:
    """Whether a release of esfis wrote this skill, and nobody has edited it since."""
    return found == _sealed(found.rpartition("\n<!-- esfis")[0])


def _sealed(body: str) -> str:
    return body + _SEAL.format(zlib.crc32(body.encode()))
