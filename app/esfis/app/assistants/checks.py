"""Starts esfis as an assistant would, to see whether it answers."""

import json
import os
import subprocess
from contextlib import suppress
from pathlib import Path

from esfis.app.assistants.clients import CLIENTS, Entry
from esfis.app.install.build import Build
from esfis.app.mcp.session import DOCTOR
from esfis.core.messages import Message, system_cause
from esfis.core.types import lines

HANDSHAKE_TIMEOUT_S = 20
# Roughly the variables that the strictest client passes on to a server.
_INHERITED = ("HOME", "PATH", "LANG", "TMPDIR", "USERPROFILE", "SYSTEMROOT", "TEMP", "APPDATA")
_GREETING = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": DOCTOR, "version": "1"},
    },
}


def command_of(client: str, entry: Entry) -> tuple[list[str], dict[str, str]]:
    """An entry's command line and variables. Raises ValueError if it is malformed."""
    try:
        words = entry["command"] if isinstance(entry["command"], list) else [entry["command"]]
        command = [*words, *entry.get("args", [])]
        variables = dict(entry.get(CLIENTS[client].environment) or {})
    except (LookupError, TypeError) as error:
        raise ValueError(error) from error
    texts = (*command, *variables, *variables.values())
    if not words or not all(isinstance(text, str) and "\0" not in text for text in texts):
        raise ValueError("a value is not text")
    return command, variables


def is_switched_off(entry: Entry) -> bool:
    return entry.get("disabled") is True or entry.get("enabled") is False


def shake_hands(command: list[str], variables: dict[str, str]) -> str | None:
    """Start a server as an assistant would. Returns what went wrong, or None."""
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    try:
        ran = subprocess.run(
            command,
            input=json.dumps(_GREETING).encode() + b"\n",
            env=inherited | variables | {"HF_HUB_OFFLINE": "1"},  # a check downloads nothing
            cwd=Path.home(),
            capture_output=True,
            timeout=HANDSHAKE_TIMEOUT_S,
        )
    except OSError as error:
        return Message(
            "{program} cannot be started: {cause}.", program=command[0], cause=system_cause(error)
        )
    except subprocess.TimeoutExpired:
        return Message(
            "{program} did not answer within {n} seconds.",
            program=command[0],
            n=HANDSHAKE_TIMEOUT_S,
        )
    with suppress(ValueError, LookupError, TypeError):
        server = json.loads(ran.stdout.splitlines()[0])["result"]["serverInfo"]
        if server["name"] == "esfis":
            # An older one shakes hands, and then refuses a store that this one has migrated.
            if Build.running().is_newer_than(Build(version := str(server["version"]), None)):
                return Message(
                    "{program} starts esfis {version}, which is older than this one.",
                    program=command[0],
                    version=version,
                )
            return None
    said = (ran.stderr or ran.stdout).decode(errors="replace").strip().rpartition("\n")[2]
    return Message(
        "{program} did not shake hands: {cause}",
        program=command[0],
        cause=lines.shortened(said, 300) or Message("it said nothing"),
    )
