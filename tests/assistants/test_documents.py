import tomllib

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from esfis.app.assistants.documents import Document
from esfis.app.assistants.jsonc import JSON, JSON_WITH_COMMENTS, JSONC
from esfis.app.assistants.toml import TOML
from tests.durability.fuzzing import effort

KEYS, ENTRY = ("servers", "esfis"), {"command": 'C:\\Núria "x"\\esfis', "env": {"A": "//"}}

gaps = st.sampled_from(["", " ", "\n", "\n\t", "\r\n  ", ' // a, } "\n', " /* { */ ", " \n\n "])
scalars = st.sampled_from(["1.50", "true", '"http://x/*"', r'"\",}"', '"é"', "[]", "[1,]"])


@st.composite
def objects(draw, depth=0):
    """JSON with comments and trailing commas, spaced in every way."""
    names = draw(st.lists(st.sampled_from(["a", "b", "servers"]), unique=True, max_size=3 - depth))
    members = [
        f'{draw(gaps)}"{name}"{draw(gaps)}:{draw(gaps)}'
        f"{draw(objects(depth + 1) if name == 'servers' else scalars)}{draw(gaps)}"
        for name in names
    ]
    comma = "," if members and draw(st.booleans()) else ""
    return f"{{{','.join(members)}{comma}{draw(gaps)}}}"


def added(format, text):
    document = Document(format, text, {})
    document.put(KEYS, ENTRY)
    return document


def removed(format, text, scaffolding=None):
    document = Document(format, text, scaffolding or {})
    document.remove(KEYS)
    return document.text


@effort(500)
@given(st.tuples(gaps, objects(), gaps).map("".join))
@example("")
@example("// nothing yet")
def test_adding_and_removing_gives_back_the_same_json(text):
    document = added(JSONC, text)
    before = JSONC.parse(text)
    assert JSONC.parse(document.text) == before | {
        "servers": before.get("servers", {}) | {"esfis": ENTRY}
    }
    assert removed(JSONC, document.text, document.scaffolding) == text


@effort(500)
@given(st.sampled_from([JSON, JSONC, TOML]), st.text('{}[]",:/*\\\n =.#1aservs', max_size=30))
def test_any_text_is_either_changed_rightly_or_refused(format, text):
    try:
        changed = added(format, text).text
    except ValueError:
        return
    assert format.parse(changed)["servers"]["esfis"] == ENTRY


def test_an_addition_follows_the_files_own_style():
    text = '{\r\n\t"servers": {\r\n\t\t"a": 1 // mine\r\n\t}\r\n}\r\n'
    document = Document(JSONC, text, {})
    document.put(KEYS, {"on": True})
    assert document.text == text.replace(
        "1 // mine", '1, // mine\r\n\t\t"esfis": {\r\n\t\t\t"on": true\r\n\t\t}'
    )


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ('{"servers": {"esfis": {}, "b": 1}}', '{"servers": { "b": 1}}'),
        ('{"servers": {\n  // mine\n  "esfis": {}}}', '{"servers": {\n  // mine\n  }}'),
        (
            '{"servers": {\n "a": 1,\n "esfis": {},\n "b": 2\n}}',
            '{"servers": {\n "a": 1,\n "b": 2\n}}',
        ),
    ],
)
def test_an_entry_is_removed_wherever_the_user_has_put_it(text, left):
    assert removed(JSONC, text) == left


@pytest.mark.parametrize(
    ("format", "text"),
    [
        (JSON, "{} // a comment"),
        (JSON_WITH_COMMENTS, '{"a": 1,}'),
        (JSONC, "{,}"),
        (JSONC, "{} /* never closed"),
        (JSONC, "[]"),
        (JSONC, '{"servers": []}'),
        (JSONC, '{"servers": null}'),
        (TOML, "servers = 3"),
    ],
)
def test_what_the_client_could_not_read_is_refused(format, text):
    with pytest.raises(ValueError, match=r"\w"):
        added(format, text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "\n",
        "# only a comment\n",
        'model = "x"',
        'model = "x"\r\n\r\n[servers.a]\r\nargs = [\r\n  "x", # why\r\n]\r\n\r\n',
        '[servers]\n\n[tui]\nnote = """\n[a]\n"""\n# the end\n',
        'servers.a.command = "a"\n',
    ],
)
def test_adding_and_removing_gives_back_the_same_toml(text):
    document = added(TOML, text)
    assert tomllib.loads(document.text)["servers"]["esfis"] == ENTRY
    assert removed(TOML, document.text, document.scaffolding) == text


def test_an_inline_toml_table_is_extended():
    text = added(TOML, 'servers = { a = { command = "a" } } # mine\n').text
    assert tomllib.loads(text)["servers"] == {"a": {"command": "a"}, "esfis": ENTRY}
    assert tomllib.loads(removed(TOML, text))["servers"] == {"a": {"command": "a"}}
    assert "# mine" in removed(TOML, text)


def test_removing_a_toml_table_leaves_the_next_ones_comment():
    text = 'a = 1\n\n[servers."esfis"]\nargs = [\n "--mcp",\n]\n\n# About b\n[servers.b]\nc = 1\n'
    assert removed(TOML, text) == "a = 1\n\n# About b\n[servers.b]\nc = 1\n"
