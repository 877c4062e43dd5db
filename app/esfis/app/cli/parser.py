"""Parses the command line, and words its help, from the table of commands."""

import argparse
from collections.abc import Sequence
from typing import NoReturn

from esfis.app.cli.commands import COMMANDS, GROUPS, Command
from esfis.app.cli.options import OPTIONS, Form

_SWITCH: Form = {"action": "store_const", "const": True}
_ABOUT = """\
One private memory for every AI assistant you use.
With no command, it opens its window."""
_MORE = """\
For a command's options, add --help to it, as in: esfis --add --help
Memories are kept in ESFIS_HOME (default: ~/.esfis)."""


def parse(words: Sequence[str]) -> tuple[Command, argparse.Namespace]:
    """The command and its options. One that was not given is None. Misuse exits with 2."""
    flags = [word.partition("=")[0] for word in words if word.startswith("--")]
    chosen = [flag for flag in dict.fromkeys(flags) if flag in COMMANDS]
    if not chosen:
        _overview().parse_known_args(words)  # answers --help
        if flags and flags[0] in OPTIONS:
            _overview().error(f"{flags[0]} needs a command, such as --add, --recall or --list")
        _overview().error(f"unrecognized arguments: {' '.join(words)}")
    parser = of(command := COMMANDS[chosen[0]])
    if "--help" in flags or "-h" in words:
        parser.parse_args(["--help"])
    for flag in flags:
        if (flag in OPTIONS or flag in COMMANDS) and flag not in (
            *command.options,
            command.flag,
            "--json",
        ):
            parser.error(f"{flag} does not go with {command.flag}")
    # Exit code 2 would reject the user's prompt, so a hook passes over words that it does not know.
    is_hook = command.flag == "--hook"
    options = parser.parse_known_args(words)[0] if is_hook else parser.parse_args(words)
    if misuse := command.misuse(options):
        parser.error(misuse)
    return command, options


def of(command: Command) -> argparse.ArgumentParser:
    examples = _examples([f"{command.flag} {example}" for example in command.examples])
    parser = _Parser(
        usage=f"esfis {usage(command)}{' [OPTION ...]' * bool(command.options)}",
        description=f"{command.summary[0].upper()}{command.summary[1:]}.",
        epilog=examples,
    )
    parser.set_defaults(**dict.fromkeys(flag[2:].replace("-", "_") for flag in OPTIONS))
    parser.add_argument(command.flag, **command.form or _SWITCH, help=argparse.SUPPRESS)
    if command.text:
        parser.add_argument("text", metavar="TEXT", nargs="?", help=command.text)
    for flag in (*command.options, "--json"):
        form, meaning = OPTIONS[flag]
        parser.add_argument(flag, **form or _SWITCH, help=command.meanings.get(flag, meaning))
    return parser


def usage(command: Command) -> str:
    names = command.form.get("metavar", "")
    shapes = {"?": "[{}]", "*": "[{} ...]", "+": "{} ..."}
    values = shapes.get(command.form.get("nargs", ""), "{}").format(
        " ".join(names) if isinstance(names, tuple) else names
    )
    return " ".join(filter(None, (command.flag, values, command.text and "[TEXT]")))


def _overview() -> argparse.ArgumentParser:
    groups = (
        "\n".join([f"{group.title}:", *(f"  {usage(c):28}{c.summary}" for c in group.commands)])
        for group in GROUPS
    )
    first = [f"{one.flag} {one.examples[0]}" for one in COMMANDS.values() if one.examples]
    return _Parser(
        usage="esfis [COMMAND [OPTION ...]]",
        description="\n\n".join([_ABOUT, *groups]),
        epilog=f"{_examples(first)}\n\n{_MORE}",
    )


def _examples(lines: Sequence[str]) -> str | None:
    return "\n  esfis ".join(["examples:", *lines]) if lines else None


class _Parser(argparse.ArgumentParser):
    def __init__(self, usage: str, description: str, epilog: str | None) -> None:
        super().__init__(
            "esfis",
            usage,
            description,
            epilog,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,  # a new flag could otherwise break a script that abbreviates
        )

    def error(self, message: str) -> NoReturn:
        from esfis.core.types import lines

        # Escape the message, because argparse quotes an unknown argument exactly as it was given.
        super().error(f"{lines.indented(message)}\nFor examples, run esfis --help")
