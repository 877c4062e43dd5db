"""One store, many callers and threads."""

import dataclasses
from concurrent.futures import ThreadPoolExecutor

import pytest

from esfis.core import Caller, InvalidInput
from esfis.core.browse import listing
from esfis.core.browse.listing import Query
from esfis.core.observe import proposals
from tests.support.homes import use_embedder

NOTE = "The shop has many parts. " * 20 + "The boiler is serviced in March."


def test_each_operation_has_its_own_caller(store, repository, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repository("elsewhere")))
    callers = [Caller("mcp", f"client {n}", repository(f"project{n}")) for n in range(8)]

    def work(caller):
        store.remember("Use tabs", kind="instruction", project="current", caller=caller)
        (rule,) = store.instructions(caller=caller).delivered
        return rule.source, rule.client, rule.project

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, callers)) == [("mcp", c.client, c.folder.name) for c in callers]
    default = store.remember("Use spaces", project="current").memory
    assert (default.source, default.client, default.project) == ("api", None, "elsewhere")


def test_a_caller_with_no_folder_has_no_project_wherever_the_process_is(
    store, repository, monkeypatch
):
    monkeypatch.chdir(repository("shop"))
    with pytest.raises(InvalidInput, match="no current project"):
        store.remember("Use tabs", project="current", caller=Caller())


def test_a_caller_is_checked_and_cannot_change():
    with pytest.raises(InvalidInput, match="source is empty"):
        Caller(" ")
    with pytest.raises(dataclasses.FrozenInstanceError):
        Caller().client = "other"


@pytest.mark.parametrize(
    "operation",
    [
        lambda store: store.recall("When is the boiler serviced?"),
        lambda store: store.recall("When is the boiler serviced?", project="other"),
        lambda store: store.recall(NOTE * 9),
        lambda store: listing.find(store.context, Query(text="When is the boiler serviced?")),
        lambda store: store.correct("In May", query="The boiler is serviced"),
        lambda store: store.remember("Plays the oboe"),
        lambda store: store.restore(1),
        lambda store: proposals.preview(store.context, Caller(), "Plays the oboe", None),
    ],
)
def test_other_threads_can_read_while_the_model_runs(store, hasher, operation):
    store.remember(NOTE, summary="The shop")
    store.remember(NOTE + " Say so.", kind="instruction", project="shop")

    class Slow(hasher):
        def embed(self, texts):
            assert reader.submit(store.get, 1).result(timeout=20)
            return super().embed(texts)

    with ThreadPoolExecutor(1) as reader:
        use_embedder(store, slow := Slow())
        operation(store)
    assert slow.embedded
