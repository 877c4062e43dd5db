"""The manual's examples give the output that it shows, and its generated parts and links hold."""

import re
import shlex
import sys
from pathlib import Path

import pytest

from tests.support.homes import ROOT
from tests.tools import reference

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
SHOWN_HOME = "/home/ana"
LEFT_OUT = "…\n"  # as the last line of an output, it stands for the rest

_CODE = re.compile(r"(?ms)^```(\w*)\n(.*?)^```$")
_LINK = re.compile(r"\]\((?!https?://)([^)#]*)#?([^)]*)\)")
_STYLE = re.compile(r"\x1b\[[\d;]*m")
_DATE_OR_SCORE = re.compile(r"\d{4}-\d\d-\d\d|(?<=score )\d\.\d\d")


def steps(page):
    """Each command in a page's console blocks, as words, with the output that is shown for it."""
    for language, code in _CODE.findall(page.read_text("utf-8")):
        for step in re.split(r"(?m)^\$ ", code)[1:] if language == "console" else ():
            command, _, shown = step.partition("\n")
            yield shlex.split(command), shown


def prose(page):
    return _CODE.sub("", page.read_text("utf-8"))


def anchors(page):
    """The anchors that GitHub gives to a page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", ["README.md", "docs/tutorial.md"])
def test_the_commands_print_what_is_shown(name, esfis, home, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)  # the reader is at a terminal
    monkeypatch.setenv("COLUMNS", "100")
    found = list(steps(ROOT / name))
    assert found
    for (program, *arguments), shown in found:
        if program == "cat":  # the page shows a file for the reader to create
            Path(*arguments).write_text(shown, "utf-8")
            continue
        assert program == "esfis"
        printed = _STYLE.sub("", esfis(*arguments)).replace(str(home), SHOWN_HOME)
        printed = _DATE_OR_SCORE.sub("*", printed.replace("\\", "/"))
        expected = _DATE_OR_SCORE.sub("*", shown.removesuffix(LEFT_OUT))
        if shown.endswith(LEFT_OUT):
            printed = printed[: len(expected)]
        assert printed == expected, shlex.join(arguments)


def test_the_generated_parts_are_current():
    stale = [path.name for path, text in reference.pages() if path.read_text("utf-8") != text]
    assert not stale, "Run make docs."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_relative_link_resolves(page):
    broken = []
    for path, anchor in _LINK.findall(prose(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert not broken
