"""What an assistant reads when a conversation starts."""

from esfis.core.delivery import rules
from esfis.core.types import lines
from esfis.core.types.memory import Memory
from esfis.core.types.results import HookReply, Instructions

HANDSHAKE_CHARS = 2048
# This much of a reply is reserved for the line that says what was left out.
FOOTER_CHARS = 120
BUDGET = HANDSHAKE_CHARS - len(rules.SHORT_RULES) - FOOTER_CHARS  # for instructions


def text(standing: Instructions) -> str:
    return "\n".join([rules.SHORT_RULES, *instructions(standing)])


def session_start(offer: HookReply, *, with_rules: bool) -> str:
    opening = "The user has connected the esfis MCP server, and has set these rules for its use."
    reply = [opening, rules.SHORT_RULES] if with_rules else []
    reply += instructions(offer.instructions, "The user's standing instructions, from esfis:")
    if facts := [item for item in offer.memories if isinstance(item, Memory)]:
        reply += ["This project's latest and most used memories, from esfis:"]
    return "\n".join([*reply, *map(lines.briefly, facts)])


def instructions(standing: Instructions, heading: str = "Instructions:") -> list[str]:
    if not standing.delivered and not standing.left_out:
        return []
    reply = [heading, *(lines.line(memory, kind=False) for memory in standing.delivered)]
    if standing.left_out:
        reply.append(
            f'{standing.left_out} more left out. For all, call memories with kind "instruction".'
        )
    return reply
