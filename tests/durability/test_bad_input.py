import io
import json
import re
import subprocess
import sys
import unicodedata
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from esfis.app.main import main
from esfis.app.mcp import tools
from esfis.app.mcp.server import Loop
from esfis.app.mcp.session import LocalSession
from esfis.app.mcp.stdio import INTERNAL_ERROR, Channel
from esfis.app.mcp.upkeep import Upkeep
from esfis.core import InvalidInput, Store
from esfis.core.importers.discovery import File
from esfis.core.importers.file_reader import FileReader
from esfis.core.storage.sources import Source
from esfis.core.transcripts.inputs import open_conversations
from tests.durability.fuzzing import effort
from tests.durability.tools import assert_the_log_agrees

pytestmark = pytest.mark.usefixtures("no_model")
linux = pytest.mark.skipif(sys.platform != "linux", reason="it uses prlimit")

NASTY = [
    *("a\0b", "a\ud800b", "a\udcffb", "a\u2028[#9] b", "a\x1b[2Jb", "a\x1b]0;b\x07", "a\x9b2Jb"),
    *("a\rb", "a\u202eb", '"a" OR b*', "NEAR(a b)", "terms:a", '"', "-", "^", "%", "{0}", "\\"),
]
ACTS_ON_A_TERMINAL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")
CAP = 400 * 2**20
CAPPED = ["prlimit", f"--data={CAP}", sys.executable, "-m", "esfis"]


@linux
@pytest.mark.parametrize(
    ("words", "limit"),
    [
        (["--add", "-"], "256 KiB"),
        (["--add", "a" * 1001, "--instruction"], "1,000"),
        (["--recall", "a" * 65_537], "64 KiB"),
        (["--observe", "-"], "5 MiB"),
        (["--observe", "huge.md"], "MiB"),
        (["--import", "huge.md"], "1 MiB"),
    ],
    ids=["text", "instruction", "question", "conversation", "conversation file", "note"],
)
def test_endless_input_is_refused_within_a_memory_cap(home, server, words, limit):
    with (home / "huge.md").open("wb") as sparse:
        sparse.write(b"A line of text.\n" * 2**20)
        sparse.truncate(20 * CAP)
    with subprocess.Popen(["yes"], stdout=subprocess.PIPE) as endless:
        ran = subprocess.run(
            [*CAPPED, *words], stdin=endless.stdout, capture_output=True, text=True
        )
    assert ran.returncode == 1
    assert re.search(f"over the limit of .*{limit}", ran.stdout + ran.stderr)


@linux
def test_a_message_larger_than_the_memory_cap_is_refused_and_the_next_answered():
    ping = '{"jsonrpc": "2.0", "id": 1, "method": "ping"}'
    feed = f"(head -c {2 * CAP} /dev/zero; echo; echo '{ping}') | \"$@\""
    replies = subprocess.check_output(["sh", "-c", feed, "sh", *CAPPED, "--mcp"]).splitlines()
    assert b"limit of 4 MiB" in replies[0]
    assert json.loads(replies[1])["result"] == {}


def test_a_run_of_accents_is_not_sorted_whole(monkeypatch):
    lengths, normalize = [], unicodedata.normalize
    monkeypatch.setattr(
        unicodedata,
        "normalize",
        lambda form, text: lengths.append(len(text)) or normalize(form, text),
    )
    with Store() as store:
        store.remember("e\u0301 a" + "\u0301\u0316" * 2000)
        assert store.get(1).text.startswith("é")
    assert max(lengths) < 200


@pytest.mark.parametrize("text", NASTY, ids=ascii)
def test_no_text_crashes_a_command_or_acts_on_a_terminal(text, capsys, home, monkeypatch):
    monkeypatch.setattr("esfis.app.cli.memories.prepare", lambda _: None)
    for words in (
        ["--add", "Plays the oboe"],
        [f"--add=x {text}"],
        ["--add", "In a project", f"--project={text}"],
        ["--add", "Plays the flute", "--supersedes", "1", f"--reason={text}"],
        [f"--recall={text}", "--explain"],
        ["--list", "--all"],
        ["--list", f"--project={text}"],
        [f"--show={text}"],
        ["--list", f"--as-of={text}"],
        ["--list", f"--kind={text}"],
        ["--list", f"x{text}"],
        ["--show", "1"],
        ["--export", "out"],
        ["--import", "out"],
        # No system passes a NUL in an argument, nor POSIX a surrogate that stands for no byte.
        *([["--import", f"x{text}"]] if not re.search("[\0\ud800]", text) else []),
    ):
        for shape in ([], ["--json"]):
            with suppress(SystemExit):
                main([*words, *shape])
            assert not ACTS_ON_A_TERMINAL.search("".join(capsys.readouterr())), words
    assert_the_log_agrees()


@pytest.mark.parametrize(
    "name", ["config.json", "imports.json", "log.jsonl", "connections.json", "bin/installed.json"]
)
def test_deeply_nested_json_in_a_file_of_ours_is_no_crash(home, name):
    (home / ".esfis/bin").mkdir(parents=True)
    (home / ".esfis" / name).write_text("[" * 200_000)
    for words in (["--list"], ["--import"], ["--connect", "cursor"], ["--doctor"]):
        ran = subprocess.run(
            [sys.executable, "-m", "esfis", *words], capture_output=True, text=True
        )
        assert "Traceback" not in ran.stderr, words


@pytest.mark.parametrize("name", ["memory.db", "memory.db-shm"])
def test_giving_the_store_its_own_database_does_not_unlock_it(store, home, name):
    store.remember("Plays the oboe")
    assert store.import_notes(home / ".esfis" / name).skipped
    with pytest.raises(InvalidInput, match="is a database"):
        open_conversations([home / ".esfis" / name])
    subprocess.run([sys.executable, "-m", "esfis", "--forget", "1"], check=True)
    assert (home / ".esfis/memory.db-wal").exists()  # the last process to leave removes it
    assert not store.get(1).active


def test_a_mistyped_setting_is_named(esfis, configure, caplog):
    configure(refresh_imports="no")
    esfis("--list")
    assert '"refresh_imports" must be true or false' in caplog.text
    configure(refresh_import=False)
    esfis("--list")
    assert '"refresh_import" is not a setting' in caplog.text
    assert 'Did you mean "refresh_imports"?' in caplog.text


FRAGMENTS = [
    *("---\n", "---", "...\n", "\n", "\r", "  ", "\t", "description: ", "type: feedback", "name:"),
    *("metadata:", "esfis:\n  uid: ", "00000000-0000-0000-0000-000000000000", "\n  expires_at: "),
    *("modified: ", "9999-12-31", '"', "'", "\\", "\\u", "d83d", "\\x00", ">", "|", "{", "}", ","),
    *("&a", "*a", "#", ":", "!!python/object", "é", "\ufeff", "\u2028", "word"),
]


@effort(400)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=25), st.booleans())
def test_any_note_is_read_or_refused_with_a_cause(home, pieces, is_framed):
    text = "".join(pieces)
    framed = f"---\ndescription: {text}\n---\nBody" if is_framed else f"---\n{text}"
    (path := home / "note.md").write_bytes(framed.encode())
    reading = FileReader(()).read(File(path, path, Source(path, all_files=True), None))
    assert reading.notes or reading.skipped or reading.remarks
    for note in reading.notes:
        assert note.text.strip().encode()
        assert "\0" not in f"{note.text}{note.summary}{note.source}"


scalars = st.sampled_from([*NASTY, None, True, 1, 2, -1, 2**70, 1.5, 1e400, "", "2", "oboe", "7d"])
values = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=1), inner, max_size=3)
    ),
    max_leaves=4,
)


@st.composite
def tool_calls(draw):
    tool = draw(st.sampled_from(list(tools.TOOLS.values()))).description_json()
    schema = tool["inputSchema"]
    required = dict.fromkeys(schema.get("required", []), scalars)
    optional = {name: scalars | values for name in schema["properties"] if name not in required}
    arguments = draw(st.fixed_dictionaries(required, optional=optional))
    return {"method": "tools/call", "params": {"name": tool["name"], "arguments": arguments}}


methods = ["initialize", "server/discover", "tools/list", "tools/call", "ping", "notifications/x"]
parameters = ["_meta", "name", "arguments", "protocolVersion", "clientInfo", "capabilities"]
requests = tool_calls() | st.fixed_dictionaries(
    {
        "method": st.sampled_from(methods) | values,
        "params": st.dictionaries(st.sampled_from(parameters), values) | values,
    }
)


@effort(150)
@given(st.lists(st.tuples(requests, st.binary(max_size=9) | values), max_size=6))
def test_the_server_answers_every_request_whatever_comes_between(monkeypatch, pairs):
    monkeypatch.setattr(Upkeep, "nudge", lambda *_: None)
    sent = []
    for number, (request, noise) in enumerate(pairs):
        sent.append(json.dumps({"jsonrpc": "2.0", "id": number, **request}).encode())
        sent.append(noise if isinstance(noise, bytes) else json.dumps(noise).encode())
    channel = Channel(io.BytesIO(b"\n".join(sent)), sink := io.BytesIO())
    Loop(channel, session := LocalSession(channel.send)).run()
    session.close()

    lines = [json.loads(line) for line in sink.getvalue().decode().splitlines()]
    replies = [reply for line in lines for reply in (line if isinstance(line, list) else [line])]
    assert sorted(r["id"] for r in replies if "id" in r) == [*range(len(pairs))]
    assert [r for r in replies if r.get("error", {}).get("code") == INTERNAL_ERROR] == []
    said = "".join(part["text"] for r in replies for part in r.get("result", {}).get("content", []))
    assert not ACTS_ON_A_TERMINAL.search(said)


CLEAN = {
    "cafe.md": "---\nname: cafè\ndescription: >\n  Pren cafè\n  sol\n---\n\nMatí.\n\nTarda.\n",
    "regla.md": "---\ndescription: 'En català'\nmetadata:\n  type: feedback\n---\nPerquè sí.\n",
    "MEMORY.md": "- [Cafè](cafe.md)\n",
}
ENCODINGS = ("utf-16", "cp1252")
HABITS = {
    "BOM": lambda text: "\ufeff" + text,
    "trailing spaces": lambda text: text.replace("\n", " \t\n"),
    "other case": lambda text: re.sub(r"\w+:|feedback", lambda key: key[0].title(), text),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
}


@pytest.mark.parametrize(
    "habits", [*([name] for name in (*HABITS, *ENCODINGS)), list(HABITS)], ids="+".join
)
def test_notes_as_people_save_them_give_what_clean_ones_do(home, habits):
    def imported(folder, habits):
        (home / folder).mkdir()
        for name, text in CLEAN.items():
            for habit in habits:
                text = HABITS.get(habit, str)(text)
            name = (
                name.replace(".md", ".MD").replace("MEMORY", "Memory")
                if "other case" in habits
                else name
            )
            encoding = next((one for one in habits if one in ENCODINGS), "utf-8")
            (home / folder / name).write_bytes(text.encode(encoding))
        with Store(home / f"{folder}-store") as store:
            result = store.import_notes(home / folder)
            return (
                result.added,
                result.skipped,
                {(m.kind, m.text, m.summary, m.source) for m in store.memories().memories},
            )

    assert imported("saved", habits) == imported("clean", [])
    with Store(home / "clean-store") as store:
        assert store.import_notes(home / "saved").unchanged == 2
