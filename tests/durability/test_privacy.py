import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from esfis.core import Store
from tests.durability.tools import holders, write_notes
from tests.support.homes import shared_models
from tests.support.model_server import proposing

ESFIS = [sys.executable, "-m", "esfis"]
RECALL = {"name": "recall", "arguments": {"query": "Where does her sister live?"}}
REQUEST = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": RECALL}) + "\n"
WINDOW_UNTIL_READY = """
import os
os.environ["QT_QPA_PLATFORM"] = "offscreen"
from esfis.app.main import main
from esfis.ui.session import Session
Session._show_model = lambda _, state: state.step or os._exit(bool(state.problem))
main([])
"""
LOADING_FOR_EVER = """
import sys, onnxruntime
def load(*arguments, real=onnxruntime.InferenceSession, **options):
    print("loading", file=sys.stderr, flush=True)
    while True:
        real(*arguments, **options)
onnxruntime.InferenceSession = load
from esfis.app.main import main
main(["--mcp"])
"""


def test_a_scrub_reaches_every_file_that_esfis_has_made(home, esfis, log):
    write_notes(home / "notes", ["The key is xylocarp"])
    with Store() as running:
        esfis("--import", "notes")
        esfis("--add", "The key is xylocarp2", "--supersedes", "1", "--reason", "xylocarp leaked")
        esfis("--rebuild")
        assert running.recall("xylocarp2").memories
        log.write_bytes(log.read_bytes()[:-9])
        esfis("--forget", "2", "--reason", "xylocarp again")
        for leftover in ("rebuilding.db", "log.jsonl.part"):
            shutil.copy(log, log.with_name(leftover))
        shutil.rmtree(home / "notes")
        assert esfis("--delete", "2", "--scrub", "--json")["unclean"] == []
        assert holders("xyloca") == []


def network_calls(command, **options):
    calls = "trace=connect,bind,listen,sendto,sendmsg,sendmmsg"
    tracing = ["strace", "--follow-forks", "--seccomp-bpf", "-e", calls, "-o", "calls.txt"]
    online = {
        name: value for name, value in os.environ.items() if not name.startswith(("HF_", "ORT_"))
    }
    subprocess.run([*tracing, *command], env=online, text=True, check=True, **options)
    return [
        line
        for line in Path("calls.txt").read_text().splitlines()
        if re.search(r"AF_INET|listen\(", line)
    ]


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_only_observe_uses_the_network_and_nothing_listens(home, server):
    if subprocess.run(["strace", "-o", os.devnull, "true"]).returncode:
        pytest.skip("this user may not trace a process")
    write_notes(home / "notes", ["La seva germana viu a Girona"])
    hook = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": "Hola"})
    for words, given in (
        *(
            (line.split(), "")
            for line in ("--import notes", "--add Hola", "--recall Hola", "--list")
        ),
        *((line.split(), "") for line in ("--show 1", "--review", "--export out", "--forget 1")),
        *((line.split(), "") for line in ("--restore 1", "--delete 2 --scrub", "--rebuild")),
        *((line.split(), "") for line in ("--connect cursor", "--doctor", "--disconnect")),
        (["--mcp"], REQUEST),
        (["--hook"], hook),
    ):
        assert network_calls([*ESFIS, *words], input=given) == [], words
    assert network_calls([sys.executable, "-c", WINDOW_UNTIL_READY]) == []

    server.replies = [proposing()]
    calls = network_calls([*ESFIS, "--observe", "-"], input="I play the oboe.")
    assert calls
    assert all("127.0.0.1" in call and "connect(" in call for call in calls)


def test_closing_stdin_while_the_model_loads_leaves_no_process(no_model, monkeypatch):
    with Store() as store:
        store.remember("Plays the oboe")  # with no vector, so that the server loads the model
    monkeypatch.setenv("ESFIS_MODEL_DIR", str(shared_models()))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with psutil.Popen([sys.executable, "-c", LOADING_FOR_EVER], **pipes, text=True) as server:
        server.stdin.write('{"jsonrpc": "2.0", "id": 1, "method": "initialize"}\n')
        server.stdin.flush()
        assert server.stderr.readline() == "loading\n"
        family = [server, *server.children(recursive=True)]
        server.stdin.close()
        _, alive = psutil.wait_procs(family, timeout=60)
        for process in alive:
            process.kill()
    assert (alive, server.returncode) == ([], 0)
