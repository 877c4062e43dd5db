"""The command line's flags, and which of them go together."""

import argparse
import re
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, NoReturn

_EXAMPLES = """\
examples:
  esfis --add "The staging database listens on port 5434"
  esfis --add "Ana is allergic to nuts" --cue "choosing a restaurant"
  esfis --add "Answer in Catalan" --instruction
  esfis --add "Staging now listens on 5435" --supersedes 1 --reason "moved to the new host"
  esfis --add "The office is closed this week" --expires 7d
  esfis --recall "a quin port escolta staging?"
  esfis --recall "what did we decide last week?"
  esfis --list --project current --as-of 2026-09-01
  esfis --forget 3 4
  esfis --forget --source mem0 --until 2025-12-31 --dry-run
  esfis --import --all --dry-run
  esfis --connect all
  esfis --sync ~/Sync/esfis

Memories are kept in ESFIS_HOME (default: ~/.esfis).
"""

DEFAULT_PORT = 7347

# These choose memories for --list, and for --forget in place of ids.
FILTERS = ("kind", "project", "source", "since", "until", "unused")

# The options that each command takes, besides --json.
_OPTIONS = {
    "add": (
        "instruction",
        "kind",
        "project",
        "confidence",
        "expires",
        "supersedes",
        "reason",
        "summary",
        "cue",
    ),
    "recall": ("limit", "project", "all", "as_of", "explain", "also", "since", "until"),
    "list": ("all", "as_of", "limit", *FILTERS),
    "show": (),
    "activity": ("since",),
    "forget": ("reason", "dry_run", *FILTERS),
    "restore": (),
    "pin": (),
    "unpin": (),
    "delete": ("scrub",),
    "review": ("kind", "project"),
    "projects": (),
    "rename_project": (),
    "merge_projects": (),
    "import": ("dry_run", "global", "all", "project", "instruction"),
    "imports": (),
    "unimport": ("dry_run",),
    "export": (),
    "observe": ("yes", "project", "title", "since", "until", "all", "dry_run"),
    "sync": (),
    "unsync": (),
    "connect": ("hooks", "allow", "dry_run"),
    "disconnect": ("dry_run",),
    "install": (),
    "doctor": (),
    "rebuild": (),
    "hook": (),
    "mcp": ("remote",),
    "serve": ("cert", "cert_key", "insecure"),
    "add_key": ("read_only", "project"),
    "keys": (),
    "revoke_key": (),
    "version": (),
}


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    """Parse the arguments, and put the chosen command in `command`. Misuse exits with 2."""
    parser = _parser()
    options = parser.parse_args(argv)
    given = [name for name, value in vars(options).items() if value is not None]
    options.command = next((name for name in given if name in _OPTIONS), None)
    if not given:
        options.command = "window"
    if options.command is None:
        parser.error(f"{_flag(given[0])} needs a command, such as --add, --recall or --list")
    for name in given:
        if name not in (options.command, "json", *_OPTIONS[options.command]):
            parser.error(f"{_flag(name)} does not go with {_flag(options.command)}")
    if (
        options.recall == ""
        and "" not in (argv or sys.argv)
        and not (options.since or options.until)
    ):
        parser.error("--recall needs a question, or else --since or --until")
    if options.command == "forget" and bool(options.forget) == any(
        str(getattr(options, name) or "").strip() for name in FILTERS
    ):
        parser.error(f"--forget needs either ids or a filter: {', '.join(map(_flag, FILTERS))}")
    if any(
        not getattr(options, name).strip()
        for name in FILTERS
        if options.forget == [] and name in given
    ):
        parser.error("a filter of --forget is empty")
    if options.instruction and options.kind == "fact":
        parser.error("--instruction does not go with --kind fact")
    if (options.cert is None) != (options.cert_key is None) or options.cert == "":
        parser.error("--cert and --cert-key go together")
    if options.hooks or options.allow:
        from esfis.app.assistants.clients import TAKERS

        for name, takers in TAKERS.items():
            if getattr(options, name) and not {"all", *takers} & set(options.connect):
                parser.error(f"{_flag(name)} goes with --connect {', '.join(takers)} or all")
    if options.disconnect:
        from esfis.app.assistants.clients import CLIENTS

        for name in set(options.disconnect) - {"all", *CLIENTS}:
            parser.error(f"{name!r} is not one of {', '.join(CLIENTS)}")
    return options


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        from esfis.core.types import lines

        # Escape the message, because argparse quotes an unknown argument exactly as it was given.
        super().error(f"{lines.indented(message)}\nFor examples, run esfis --help")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="esfis",
        usage="esfis [COMMAND [OPTION ...]]",
        description="One private memory for every AI assistant you use.\n"
        "With no command, it opens its window.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,  # a new flag could otherwise break a script that abbreviates
    )
    command = parser.add_argument_group("commands").add_mutually_exclusive_group().add_argument
    command("--add", metavar="TEXT", help='save a memory ("-" reads it from stdin)')
    command("--recall", metavar="QUESTION", nargs="?", const="", help="find what bears on it")
    command("--list", action="store_const", const=True, help="list memories, newest first")
    command("--show", metavar="ID", type=_id, help="show one memory and its versions")
    command("--forget", metavar="ID", type=_id, nargs="*", help="take memories out of recall")
    command("--restore", metavar="ID", type=_id, nargs="+", help="bring memories back")
    command("--pin", metavar="ID", type=_id, nargs="+", help="have instructions always arrive")
    command("--unpin", metavar="ID", type=_id, nargs="+", help="undo --pin")
    command("--delete", metavar="ID", type=_id, nargs="+", help="remove them from the database")
    command("--review", action="store_const", const=True, help="find look-alikes and conflicts")
    command("--projects", action="store_const", const=True, help="list the projects")
    command("--rename-project", metavar=("OLD", "NEW"), nargs=2, help="give a project another name")
    command("--merge-projects", metavar=("FROM", "INTO"), nargs=2, help="make two projects one")
    command("--import", metavar="PATH", nargs="*", help='import files and folders ("-": stdin)')
    command("--imports", action="store_const", const=True, help="list what has been imported")
    command("--unimport", metavar="PATH", help="forget what came from it, and stop watching it")
    command("--export", metavar="FOLDER", help="write a Markdown note for each memory")
    command("--observe", metavar="FILE", help="have a model propose memories from a chat")
    command("--sync", metavar="FOLDER", nargs="?", const=True, help="share with your computers")
    command("--unsync", action="store_const", const=True, help="stop sharing, and keep memories")
    clients: dict[str, Any] = {"metavar": "CLIENT", "nargs": "*", "type": str.lower}
    command("--connect", **clients, help='list the assistants, or connect these or "all"')
    command("--disconnect", **clients, help="undo --connect (default: for all)")
    command("--install", action="store_const", const=True, help="create bin/esfis in the home")
    command("--doctor", action="store_const", const=True, help="check the whole set-up")
    command("--rebuild", action="store_const", const=True, help="make the database from the log")
    command("--activity", action="store_const", const=True, help="list what assistants were given")
    command("--hook", metavar="CLIENT", nargs="?", const="", help="answer an assistant's hook")
    command("--mcp", action="store_const", const=True, help="serve an assistant over MCP on stdio")
    listening: dict[str, Any] = {"nargs": "?", "const": str(DEFAULT_PORT), "type": _address}
    command("--serve", metavar="[HOST:]PORT", **listening, help="serve REST and MCP over HTTP")
    command("--add-key", metavar="NAME", help="make a key for --serve")
    command("--keys", action="store_const", const=True, help="list the keys")
    command("--revoke-key", metavar="NAME", help="refuse a key from now on")
    command("--version", action="store_const", const=True, help="print the version")

    option = parser.add_argument_group("options of the commands").add_argument

    def switch(flag: str, meaning: str) -> None:
        option(flag, action="store_const", const=True, help=meaning)

    switch("--instruction", "save a standing instruction, delivered in every conversation")
    option("--kind", type=str.lower, choices=("fact", "instruction"), help="to save, or to show")
    option("--project", metavar="P", help='a name, a path, "current" or "everywhere"')
    option("--confidence", type=str.lower, choices=("low", "medium", "high"), help="how sure it is")
    option("--summary", metavar="TEXT", help="one line that says what a long text is about")
    option("--cue", metavar="TEXT", action="append", help="when it should come to mind (up to 5)")
    option("--also", metavar="TEXT", action="append", help="what a useful memory might say (3)")
    option("--since", metavar="WHEN", type=_past, help="only those from a date, or 7d ago")
    option("--until", metavar="WHEN", type=_past, help="only those up to then")
    option("--unused", metavar="WHEN", type=_past, help="only those not given out since, as in 90d")
    option("--source", metavar="NAME", help="only those from cli, mcp, md or an assistant")
    option("--title", metavar="TEXT", action="append", help="only conversations with it in a title")
    option("--expires", metavar="WHEN", type=_expiry, help='a date, 12h, 30d, 2w or "never"')
    option("--supersedes", metavar="ID", type=_id, help="the memory that this one replaces")
    option("--reason", metavar="TEXT", help="why a memory is superseded or forgotten")
    option("--limit", metavar="N", type=_count, help="return at most N memories (recall: 5)")
    switch("--all", "also ended memories; every file to import or chat to observe")
    option("--as-of", metavar="DATE", type=_date, help="answer with what was believed then")
    switch("--explain", "show why each memory came back, or why none did")
    switch("--scrub", "also blank the text and its earlier versions in the log and backups")
    switch("--dry-run", "show what would be done, and change nothing")
    switch("--hooks", "also have the assistant get memories with every prompt")
    switch("--allow", "also let the assistant use esfis's tools without asking each time")
    switch("--global", "let imported notes apply everywhere, not only in their project")
    switch("--yes", "save the proposals that are new and backed by a quotation")
    option("--remote", metavar="URL", help="use that gateway's memory, with the key in ESFIS_KEY")
    switch("--read-only", "let the key read, and not write")
    option("--cert", metavar="FILE", help="the certificate to serve HTTPS with, in PEM")
    option("--cert-key", metavar="FILE", help="its private key")
    switch("--insecure", "serve beyond this computer without HTTPS")
    switch("--json", "print JSON")
    return parser


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _id(text: str) -> int:
    if not re.fullmatch(r"#?\d{1,30}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a memory's id, such as 12")
    return int(text.removeprefix("#"))


def _count(text: str) -> int:
    if not re.fullmatch(r"[1-9]\d{0,30}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1")
    return int(text)


def _address(text: str) -> tuple[str, int]:
    found = re.fullmatch(r"(?:(?:\[([\w:.%]+)\]|([\w.-]+)):)?([0-9]{1,5})", text)
    if not found or int(found[3]) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port, or a host and a port")
    return found[1] or found[2] or "127.0.0.1", int(found[3])


def _date(text: str) -> str:
    return _checked_time(text, lambda times: times.parse(text, "The date"))


def _expiry(text: str) -> str:
    return _checked_time(text, lambda times: times.parse_expiry(text))


def _past(text: str) -> str:
    return _checked_time(text, lambda times: times.parse_past(text, "The time"))


def _checked_time(text: str, check: Callable[[ModuleType], object]) -> str:
    from esfis.core import InvalidInput
    from esfis.core.util import times

    try:
        check(times)
    except InvalidInput as error:
        raise argparse.ArgumentTypeError(str(error)) from error
    return text
