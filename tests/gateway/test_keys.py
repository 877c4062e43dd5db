"""Who gets in, and what each kind of key can do and learn."""

import re
from dataclasses import replace

import pytest

from esfis.app.gateway import rest
from esfis.app.mcp import tools
from esfis.core import Caller, InvalidInput, MemoryNotFound, Store
from esfis.core.access.keys import grant
from esfis.core.browse.listing import revision
from tests.gateway.serving import Served

KINDS = {
    "full": {},
    "read-only": {"read_only": True},
    "project": {"project": "shop"},
    "both": {"read_only": True, "project": "shop"},
}
# What a full key, a read-only one, one for a project, and one that is both, each get.
# {own} is a memory of that project, and {other} is not.
READ, OTHERS = (200, 200, 200, 200), (200, 200, 404, 404)
ROUTES = [
    ("GET", "/v1/memories", None, READ),
    ("GET", "/v1/memories?project=bank", None, (200, 200, 403, 403)),
    ("GET", "/v1/memories/{own}", None, READ),
    ("GET", "/v1/memories/{other}", None, OTHERS),
    ("POST", "/v1/recall", {"query": "port"}, READ),
    ("POST", "/v1/recall", {"query": "port", "project": "bank"}, (200, 200, 403, 403)),
    ("POST", "/v1/memories", {"text": "New {own}"}, (201, 403, 201, 403)),
    ("POST", "/v1/memories", {"text": "New {own}", "project": "bank"}, (201, 403, 403, 403)),
    ("POST", "/v1/memories", {"text": "New {own}", "project": "everywhere"}, (201, 403, 403, 403)),
    ("POST", "/v1/memories", {"text": "New {own}", "supersedes": "{other}"}, (201, 403, 404, 403)),
    ("POST", "/v1/memories/{own}/correct", {"text": "New {own}"}, (200, 403, 200, 403)),
    ("POST", "/v1/memories/{own}/correct", {"project": "everywhere"}, (200, 403, 403, 403)),
    ("POST", "/v1/memories/{other}/correct", {"text": "New {own}"}, (200, 403, 404, 403)),
    ("POST", "/v1/memories/{own}/forget", {}, (200, 403, 200, 403)),
    ("POST", "/v1/memories/{other}/forget", {}, (200, 403, 404, 403)),
]
TOOLS = [
    ("recall", {"query": "port"}, READ),
    ("memories", {"review": True}, READ),
    ("memories", {"project": "bank"}, (200, 200, 403, 403)),
    ("get", {"id": "{own}"}, READ),
    ("get", {"id": "{other}"}, OTHERS),
    ("hook", {"hook_event_name": "UserPromptSubmit", "prompt": "Which port?"}, READ),
    ("remember", {"text": "New {own}"}, (200, 403, 200, 403)),
    ("correct", {"id": "{own}", "text": "New {own}"}, (200, 403, 200, 403)),
    ("correct", {"id": "{other}", "text": "New {own}"}, (200, 403, 404, 403)),
    ("forget", {"id": "{own}"}, (200, 403, 200, 403)),
    ("forget", {"id": "{other}"}, (200, 403, 404, 403)),
]


def test_the_table_has_every_route_and_tool():
    listed = {(method, re.sub(r"\{\w+\}", "{id}", path)) for method, path, *_ in ROUTES}
    assert listed >= {(route.method, route.path) for route in rest.ROUTES}
    assert {name for name, *_ in TOOLS} == {*tools.TOOLS, "hook"}


@pytest.mark.slow
def test_every_route_and_tool_against_every_kind_of_key(no_model, owner, gateway):
    clients = [gateway.client(owner.add_key(kind, **rights)) for kind, rights in KINDS.items()]
    revoked = gateway.client(owner.add_key("revoked"))
    assert revoked.get("/v1/memories").status_code == 200
    owner.revoke_key("revoked")
    strangers = [gateway.client(), gateway.client("esfis_" + "0" * 48), revoked]

    def ask(client, method, path, body):
        number = owner.memories(include_inactive=True).total
        ids = {
            "own": owner.remember(f"The port is {number}", project="shop").memory.id,
            "other": owner.remember(f"The secret port is {number}", project="bank").memory.id,
        }
        before = revision(owner.context)
        filled = body and {k: v.format(**ids) if type(v) is str else v for k, v in body.items()}
        if method == "tool":
            reply = client.rpc("tools/call", {"name": path, "arguments": filled})
        else:
            reply = client.request(method, path.format(**ids), json=filled)
        status = reply.status_code
        if method == "tool" and status == 200 and reply.json()["result"]["isError"]:
            status = 404 if "not found" in reply.text else 403 if "This key" in reply.text else 0
        assert status < 300 or revision(owner.context) == before
        assert "secret" not in reply.text or client in clients[:2]
        return status

    for *request, expected in [*ROUTES, *(("tool", *row) for row in TOOLS)]:
        assert tuple(ask(client, *request) for client in clients) == expected, request
        assert {ask(client, *request) for client in strangers} <= {401, 429}, request
    assert [strangers[0].get(path).status_code for path in ("/healthz", "/openapi.json")] == [
        200
    ] * 2


OWN = [
    "The staging database listens on port 5434",
    "Refunds go through Adyen",
    "Deploys go out on Tuesday",
    "Deploys go out on Tuesday mornings",
]
WORLDS = {
    "close": [
        ("The staging database listens on port 5435", "bank", "fact"),
        ("The office is in Vic", None, "fact"),
        ("Always answer in Catalan", None, "instruction"),
        ("Never deploy on Tuesday", "bank", "instruction"),
        ("Refunds in the shop go through Stripe", "shops", "fact"),
    ],
    "far": [(f"Errand {number} is done", "garden", "fact") for number in range(5)],
}


@pytest.mark.slow
def test_a_key_for_one_project_gets_the_same_whatever_else_the_store_has(home, monkeypatch, clone):
    """Two stores differ only outside the project. Every reply must be the same, scores included."""

    def replies(world):
        monkeypatch.setenv("ESFIS_HOME", str(home / world))
        with Store() as owner:
            shop = clone(f"{world}-src/shop", "git@github.com:ana/shop.git")
            for text in OWN:
                owner.remember(text, project="current", caller=shop)
            for text, project, kind in WORLDS[world]:
                owner.remember(text, project=project, kind=kind, caller=Caller())
            namesake = clone(f"{world}-fork/{'shop' if world == 'close' else 'x'}", "git@a.b:c/d")
            owner.remember("Uses Rails", project="current", caller=namesake)
            # One memory leaves the project, and another joins it.
            owner.correct(f"Refunds are {world}", id=2, project="everywhere", reason=world)
            owner.correct("The van is in bay 4", id=5, project="current", caller=shop)
            key = owner.add_key("agent", project="current", caller=shop)
            owner.prepare()
        with Served() as gateway:
            api = gateway.client(key)
            questions = ["Which port does staging use in bank?", "What do you know about me?"]
            questions += ["Refunds", "Summarise garden", "What happened today?", "port 5435 " * 200]
            said = [api.rpc("initialize").text, api.get("/v1/memories").text]
            said += [api.get(f"/v1/memories/{number}").text for number in range(1, 14)]
            said += [api.tool("get", {"id": number}) for number in range(1, 14)]
            for query in questions:
                body = {"query": query, "include_superseded": True}
                said += [api.post("/v1/recall", json=body).text, api.tool("recall", body)]
                said.append(api.tool("hook", {"hook_event_name": "BeforeAgent", "prompt": query}))
            said.append(api.tool("hook", {"hook_event_name": "SessionStart"}, project="bank"))
            said += [api.tool("memories", {"review": review}) for review in (True, False)]
            said += [api.tool("memories", {"project": name}) for name in ("bank", "garden", "shop")]
            said += [api.post("/v1/memories/2/correct", json={"text": "By card"}).text]
            said += [api.tool("correct", {"query": "The office is in Vic", "text": "In Olot"})]
            said += [api.save(text).text for text, *_ in WORLDS["close"]]
        incidental = rf"[0-9a-f-]{{36}}|\d\d:\d\d(:\d\d)?|{world}-src"
        return [re.sub(incidental, "", one) for one in said]

    close, far = replies("close"), replies("far")
    assert close == far
    assert all(text in "".join(close) for text in OWN)


def test_keys_are_shown_once_and_kept_hashed(esfis, home, no_model, repository, monkeypatch):
    assert "--add-key" in esfis("--serve", "0", code=1)
    made = esfis("--add-key", "ci", "--json")
    assert made.keys() == {"name", "key"}
    monkeypatch.chdir(repository("shop"))
    esfis("--add-key", "n8n", "--read-only", "--project", "current")
    listed = [(one["name"], one["read_only"], one["project"]) for one in esfis("--keys", "--json")]
    assert listed == [("ci", False, None), ("n8n", True, "shop")]
    assert "already" in esfis("--add-key", "CI", code=1)
    assert "no project" in esfis("--add-key", "all", "--project", "everywhere", code=1)
    assert "[redacted esfis key]" in esfis("--add", f"It is {made['key']}")
    files = (path for path in (home / ".esfis").iterdir() if path.is_file())
    assert not any(made["key"].encode() in path.read_bytes() for path in files)
    esfis("--revoke-key", "ci")
    assert "no key" in esfis("--revoke-key", "ci", code=1)
    assert [one["name"] for one in esfis("--keys", "--json")] == ["n8n"]


def test_a_key_follows_its_project_through_a_rename(owner, no_model):
    holder = grant(owner.context.home, owner.add_key("agent", project="shop"), "api")
    owner.remember("Tests need Docker", caller=holder)
    owner.rename_project("shop", "Botiga")
    assert owner.memories(caller=replace(holder, project="elsewhere")).by_project == {"Botiga": 1}


@pytest.mark.parametrize("read_only", [True, False])
def test_asking_about_a_repository_does_not_make_it_a_project(owner, no_model, home, read_only):
    owner.remember("Uses Oracle", project="bank")
    holder = grant(owner.context.home, owner.add_key("agent", read_only=read_only), "api")
    before = (home / ".esfis/projects.json").read_bytes()
    for remote in ("github.com/ana/bank", "github.com/pau/bank"):
        assert owner.memories(project=remote, caller=holder).total == 1
        assert owner.recall("Oracle", caller=replace(holder, project=remote)).memories
    assert (home / ".esfis/projects.json").read_bytes() == before
    assert owner.memories(project="bank").total == 1


def test_a_key_for_one_repository_cannot_reach_what_its_namesake_shares(owner, no_model, clone):
    rule = owner.remember("Deploy on Tuesday", kind="instruction", project="shop").memory
    ours, theirs = (clone(f"{who}/shop", f"git@a.b:{who}/shop") for who in ("ana", "pau"))
    owner.remember("Uses Django", project="current", caller=ours)
    holder = grant(
        owner.context.home, owner.add_key("agent", project="current", caller=ours), "api"
    )
    assert owner.get(rule.id, caller=holder).text == rule.text  # no other repository has it yet
    owner.remember("Uses Rails", project="current", caller=theirs)

    with pytest.raises(MemoryNotFound):
        owner.correct("Deploy on Friday", id=rule.id, caller=holder)
    with pytest.raises(MemoryNotFound):
        owner.forget(rule.id, caller=holder)
    owner.remember(rule.text, kind="instruction", cues=["releasing"], caller=holder)
    assert [one.id for one in owner.instructions(caller=theirs).delivered] == [rule.id]
    assert {one.text for one in owner.memories(caller=holder).memories} == {
        rule.text,
        "Uses Django",
    }


def test_every_choice_offered_for_an_ambiguous_name_works(owner, key, no_model, clone):
    owner.remember("Deploy on Tuesday", project="shop")
    owner.remember("Uses Django", project="current", caller=clone("ana/shop", "git@a.b:ana/shop"))
    owner.remember("Uses Rails", project="current", caller=clone("pau/shop", "/srv/git/shop"))
    holder = grant(owner.context.home, key, "api")
    with pytest.raises(InvalidInput, match="ambiguous") as refusal:
        owner.memories(project="shop", caller=holder)
    choices = str(refusal.value).partition("one of: ")[2].split(", ")
    found = [owner.memories(project=one, caller=holder).memories[0].text for one in choices]
    assert sorted(found) == ["Uses Django", "Uses Rails"]
