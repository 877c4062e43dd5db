"""Writes the generated parts of the manual, from the tables in the code. `make docs` runs it."""

import json
import re
from dataclasses import fields

from esfis.app.cli import parser
from esfis.app.cli.commands import GROUPS
from esfis.app.cli.options import OPTIONS
from esfis.app.mcp.tools import TOOLS
from esfis.core.settings import Config
from tests.support.homes import ROOT

_GENERATED = re.compile(r"(?s)(<!-- generated: make docs -->\n).*?(<!-- end -->)")


def _table(columns, rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in (columns, ["---"] * len(columns), *rows))


def commands():
    for group in GROUPS:
        yield f"## {group.title[0].upper()}{group.title[1:]}\n"
        for command in group.commands:
            yield f"### `{parser.usage(command)}`\n"
            said = [parser.of(command).description, command.text and f"`TEXT` is {command.text}."]
            yield " ".join(filter(None, [*said, command.json and f"JSON: `{command.json}`"])) + "\n"
            if command.options:
                yield _table(["Option", "Meaning"], [_option(command, o) for o in command.options])
            if command.examples:
                typed = "".join(f"esfis {command.flag} {one}\n" for one in command.examples)
                yield f"```sh\n{typed}```\n"


def _option(command, flag):
    form, meaning = OPTIONS[flag]
    value = form.get("metavar") or ", ".join(form.get("choices", ()))
    return f"`{f'{flag} {value}'.strip()}`", command.meanings.get(flag, meaning)


def settings():
    rows = [
        [f"`{one.name}`", f"`{json.dumps(one.default)}`", about["rule"][0], about["meaning"]]
        for one in fields(Config)
        if (about := one.metadata)
    ]
    yield _table(["Key", "Default", "Takes", "Meaning"], rows)


def tools():
    for tool in TOOLS.values():
        schema = tool.schema()
        yield f"### `{tool.name}`\n\n{tool.description}\n"
        rows = [
            [
                f"`{name}`{' (required)' * (name in schema.get('required', ()))}",
                ", ".join(one.get("enum", ())) or one["type"],
                one["description"],
            ]
            for name, one in schema["properties"].items()
        ]
        yield _table(["Argument", "Takes", "Meaning"], rows)


def pages():
    """Each page that has a generated part, with the text that it should have."""
    for part in (commands, settings, tools):
        path, text = ROOT / f"docs/reference/{part.__name__}.md", "\n".join(part())
        found = _GENERATED.search(page := path.read_text("utf-8"))
        yield path, f"{page[: found.end(1)]}\n{text}\n{page[found.start(2) :]}"


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text, "utf-8", newline="\n")
