"""Finds in the source what the core and the assistants' package can say to the window.

Every string that reads like prose counts, unless it is listed here, so that a message is found
however it is raised, returned or stored.
"""

import ast
import re
from functools import cache

from tests.support.homes import ROOT

CORE, APP = ROOT / "core/esfis/core", ROOT / "app/esfis/app"

# Folders, files and their functions or constants, whose text the window never shows.
UNSEEN_PLACES = (
    # For the command line and its doctor, for MCP and for the gateway
    *(
        "types/lines.py",
        "delivery/rules.py",
        "delivery/handshake.py",
        "search/",
        "health.py",
        "sync/status.py:_findings",
        "access/grant.py",
        "access/confinement.py",
    ),
    *("access/idempotency.py", "projects/links.py", "types/inputs.py:count"),
    *("memories/correct.py:_edited", "store.py:correct", "store.py:recall", "store.py:sync"),
    *("store.py:_view", "embedding/selection.py:ONNX_OFFER"),
    # Logged, or caught on the way
    *(
        "transcripts/export.py:_files",
        "transcripts/export.py:_chat",
        "importers/dates.py",
        "sync/sync_file.py",
    ),
    *("projects/catalog_file.py", "storage/log.py:_value", "storage/recovery.py:open_mended"),
    *("storage/recovery.py:_write_log_again", "assistants/checks.py:command_of"),
    # Data: what files and prompts hold, and what is looked for in them
    *(
        "text/",
        "transcripts/chat.py",
        "transcripts/codex.py:_REQUEST",
        "transcripts/custom_instructions.py",
    ),
    *("importers/readers/described.py:render", "observe/extraction.py:system_prompt"),
    *(
        "observe/observation.py:_TRIAL",
        "util/home.py:service_of",
        "install/launcher.py:_ENTRY",
        "assistants/skill.py",
    ),
    *("assistants/hook_calls.py", "install/launcher.py:_shell_script"),
)
# Single strings of the same sorts, and names.
UNSEEN_STRINGS = {
    *("module {} has no attribute {}", "{} must be a text, a date or a datetime.", "An empty path"),
    *("client's name", "it is not a JSON object", 'it has no "{}"', "its id is another memory's"),
    *("a key is missing", "left out", "most used", "in use", "project instructions"),
    *("other passphrase", "{} by {}", "{} in {}", "ring {}", "Bearer {}", "pin {} {}"),
    *("<!-- esfis keeps this file", "Gemini Added Memories", "Library/Application Support"),
    *("Library/Application Support/Esfis", "Library/Application Support/esfis"),
    *("Claude Code", "Claude Desktop", "Gemini CLI", "Copilot CLI"),
    "If that persists, run",  # it is shown only as part of the first of ASSEMBLED
}
# What the core makes by editing a message, so that no string in it has the same shape.
ASSEMBLED = {
    "If that persists, run esfis --rebuild, which makes it again from the log.",
    "{} must be {}a date such as 2027-01-31, or a time such as 2027-01-31T18:00, not {} ({}).",
    "Cannot read {}: {}",
}

_PROSE = re.compile(r"(?:[A-Za-z]|\{\})[,.:]? [a-z]{2}|[a-z]{2}[,.:]? [#(\"]?(?:[A-Za-z]|\{\})")
_SQL = re.compile(
    r"\b(SELECT|INSERT|REPLACE|UPDATE|DELETE|PRAGMA|ALTER|CREATE|DROP|WHERE|AND|CASE)\b"
)
_NOT_SHOWN = re.compile(r"(logger|re)\.\w+|(.*\.)?warn_once")
_NAMES_A_FIELD = re.compile(r".*[sS]creen(\(\))?\.(text|label|phrases|passage)|.*check_size")


def shape(text):
    """A message with its placeholders unnamed."""
    return re.sub(r"(\{\w*\})+", "{}", text).strip()


def _text(node):
    if isinstance(node, ast.JoinedStr):
        return shape("".join(v.value if isinstance(v, ast.Constant) else "{}" for v in node.values))
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return shape(node.value) if is_text else None


def _strings(node):
    """Each string under a node, and whether it is sure to be shown although it may be one word."""
    if isinstance(node, ast.Assert) or (isinstance(node, ast.Expr) and _text(node.value)):
        return
    if isinstance(node, ast.Call):
        called, texts = ast.unparse(node.func), [_text(argument) for argument in node.args]
        if _NOT_SHOWN.fullmatch(called):
            return
        if called.endswith("progress"):
            yield from ((step, True) for step in texts[:1] if step)
        elif _NAMES_A_FIELD.fullmatch(called):
            yield from ((field, True) for field in texts[1:2] if field)
        elif called.endswith("counted") and len(texts) == 2:
            yield from ((f"{{}} {texts[1]}{ending}", True) for ending in ("", "s"))
    if text := _text(node):
        yield text, False
    for child in ast.iter_child_nodes(node):
        if not (isinstance(node, ast.JoinedStr) and isinstance(child, ast.Constant)):
            yield from _strings(child)


def _definitions(body):
    for node in body:
        if isinstance(node, ast.ClassDef):
            yield from _definitions(node.body)
        elif isinstance(node, ast.Assign):
            yield ast.unparse(node.targets[0]), node
        else:
            yield getattr(node, "name", ""), node


@cache
def strings():
    """Every string, as (place, text, whether it is a message)."""
    files = [(CORE, path) for path in CORE.rglob("*.py")]
    files += [(APP, path) for path in (APP / "assistants").glob("*.py")]
    files.append((APP, APP / "install/launcher.py"))
    return [
        (
            f"{path.relative_to(root).as_posix()}:{name}",
            text,
            is_shown or bool(_PROSE.search(text) and not _SQL.search(text)),
        )
        for root, path in sorted(files)
        for name, node in _definitions(ast.parse(path.read_text(encoding="utf-8")).body)
        for text, is_shown in _strings(node)
    ]


def messages():
    """Each message that the window can show, with its place."""
    return {
        text: place
        for place, text, is_message in strings()
        if is_message and not (place.startswith(UNSEEN_PLACES) or text in UNSEEN_STRINGS)
    }
