"""Reads a note's frontmatter as its writer meant it.

A YAML parser rejects one real note in thirty (an unquoted colon, a leading backtick or quote), and
silently cuts others at " #". So the fields are split here, and YAML only decodes quoted values.
Nothing is ever expanded, which makes an alias bomb harmless.
"""

import re
import textwrap

from esfis.core.errors import InvalidInput

_OPENING = re.compile(r"\s*?^---[ \t]*\n", re.MULTILINE)
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
_KEY = re.compile(r"""(["']?)([\w.-]+)\1[ \t]*:(?!//)[ \t]*""")
_BLOCK = re.compile(r"([>|])[-+\d]{0,2}(?:\s+#.*)?")
_QUOTED = re.compile(r"""("(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+')(?:\s+#\s.*)?""", re.DOTALL)
# Matches a quoted value that has unescaped quotes inside it.
_LOOSELY_QUOTED = re.compile(
    r"""(["'])((?:(?!\1).)*+(?:(?<=\s)\1|(?<=\w)'(?=[a-z])).*)\1""", re.DOTALL
)
_FLOW_ITEM = re.compile(r"""(?:"[^"]*"|'[^']*'|[^,])+""")


class NeverClosed(InvalidInput):
    """The opening --- may also be a horizontal rule."""


class Fields:
    """The fields of a frontmatter block, by lower-case key. Values are decoded on demand."""

    def __init__(self, block: str) -> None:
        self._block = block
        self._lines: dict[str, list[str]] = {}
        current: list[str] = []
        for line in textwrap.dedent(block).split("\n"):
            if key := _KEY.match(line):
                current = self._lines[key[2].lower()] = [line[key.end() :]]
            elif not re.match(r"#(?!\w)", line):
                current.append(line)

    def text(self, key: str) -> str:
        """The value, or "" if there is none."""
        first, *rest = self._lines.get(key, [""])
        if block := _BLOCK.fullmatch(first.strip()):
            lines = textwrap.dedent("\n".join(line.rstrip() for line in rest)).strip()
            return lines if block[1] == "|" else _folded(lines)
        value = "\n".join([first, *rest]).strip()
        if quoted := _QUOTED.fullmatch(value):
            return _unquoted(quoted[1]).strip()
        if loose := _LOOSELY_QUOTED.fullmatch(value):
            return _folded(loose[2])
        if re.fullmatch(r"\*[\w-]+", value) and f"&{value[1:]}" in self._block:
            raise InvalidInput("Its {key} is a YAML alias, which esfis does not expand.", key=key)
        return "" if value in ("null", "~") else _folded(value)

    def names(self) -> list[str]:
        return list(self._lines)

    def items(self, key: str) -> list[str]:
        """The values of a list, however it is written."""
        written = "\n".join(self._lines.get(key, [])).strip()
        if not written.startswith("- "):
            return list(filter(None, [self.text(key).removeprefix("[").removesuffix("]")]))
        return [line.strip().removeprefix("- ").strip("\"'") for line in written.split("\n")]

    def nested(self, key: str) -> "Fields":
        first, *rest = self._lines.get(key, [""])
        if first.startswith("{"):
            items = _FLOW_ITEM.findall(" ".join([first, *rest]).strip().strip("{}"))
            return Fields("\n".join(item.strip() for item in items))
        return Fields("\n".join(rest))


def split(text: str) -> tuple[Fields | None, str]:
    """The frontmatter, if there is any, and the body. Lines must end in LF."""
    if not (opening := _OPENING.match(text)):
        return None, text
    if not (closing := _CLOSING.search(text, opening.end())):
        raise NeverClosed("Its frontmatter has no closing --- line.")
    return Fields(text[opening.end() : closing.start()]), text[closing.end() :]


def _folded(text: str) -> str:
    """Join wrapped lines with spaces, and turn a blank line into a line break."""
    lines = "\n".join(line.strip() for line in text.split("\n"))
    return "\n".join(paragraph.replace("\n", " ") for paragraph in re.split(r"\n\n+", lines))


def _unquoted(quoted: str) -> str:
    if "\\" not in quoted and "''" not in quoted:
        return _folded(quoted[1:-1])
    import yaml  # imported late: few notes need it, and a repeated import should start quickly

    try:
        value = str(yaml.safe_load(quoted))
        # Join surrogate pairs. JSON writers escape an emoji as one, and YAML leaves its halves
        # apart.
        return value.encode("utf-16", "surrogatepass").decode("utf-16")
    except (yaml.YAMLError, ValueError, OverflowError):  # "C:\Users", where \U is no escape
        return _folded(quoted[1:-1]).replace('\\"', '"')
