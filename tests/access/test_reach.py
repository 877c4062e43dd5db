"""A consultant with two clients' repositories."""

from dataclasses import replace

import pytest

from esfis.core import Caller, Store, StoreError
from esfis.core.access import keys
from esfis.core.delivery import briefing
from esfis.core.projects import names
from tests.support.tool_user import ToolUser

BUG = "The login bug leaks session cookies, and is under embargo"
THERAPY = "The user's therapy appointment is on Thursday at five"
ASKING = "Is the login bug that leaks session cookies under embargo?"


@pytest.fixture
def store(real_store):
    return real_store


@pytest.fixture
def acme(store, repository):
    user = ToolUser(store, repository("acme"))
    user("remember", text=BUG)
    store.remember(THERAPY)
    store.remember("Answer in Catalan", kind="instruction")
    return user


@pytest.fixture
def globex(store, repository):
    return ToolUser(store, repository("globex"))


@pytest.fixture
def desktop(store):
    return ToolUser(store, client="claude-ai")


def test_an_assistant_saves_where_it_works_and_the_user_everywhere(store, acme, desktop, home):
    acme("remember", text="The user is left-handed", project="everywhere")
    desktop("remember", text="The user keeps bees")
    store.remember("The van is in bay 4", caller=Caller("cli", folder=home / "acme"))
    assert [store.get(one).project for one in (1, 4, 5, 6)] == ["acme", None, None, None]
    acme("remember", text="The user keeps wasps", supersedes=5)
    desktop("remember", text="The login bug is public", supersedes=1)
    assert [store.get(one).project for one in (7, 8)] == [None, "acme"]


def test_a_prompt_brings_neither_another_projects_facts_nor_global_ones(acme, globex, desktop):
    therapy = "When is my therapy appointment?"
    assert BUG in acme.prompt(ASKING)
    assert THERAPY in desktop.prompt(therapy)
    assert globex.prompt(ASKING) == globex.prompt(f"In acme: {ASKING}") == ""
    assert globex.prompt(therapy) == ""
    assert BUG not in desktop.prompt(ASKING)
    assert THERAPY in globex("recall", query=therapy)


def test_one_more_call_reaches_another_project(acme, globex, desktop):
    first = globex("recall", query=ASKING)
    assert BUG not in first
    assert first.endswith("Also in other projects: acme (1)")
    assert "Also in other projects: acme (1)" in globex("memories")
    assert "Also in" not in globex("recall", query="How tall is Everest?")
    for reply in (
        globex("recall", query=ASKING, project="acme"),
        globex("recall", query=f"In acme: {ASKING}"),
        globex("memories", project="acme"),
        globex("get", id=1),
        desktop("recall", query=ASKING),
    ):
        assert BUG in reply


def test_similar_and_already_known_keep_to_the_project(store, acme, globex):
    assert globex("remember", text=BUG).startswith("Saved [#4]")
    assert "[#1]" not in globex("remember", text=f"{BUG} until May")
    assert "#1" not in globex("remember", text=BUG, project="everywhere")
    assert store.get(1).active


def test_this_projects_name_does_not_open_its_namesake(store, repository):
    ToolUser(store, repository("a/checkout"))("remember", text=BUG)
    reply = ToolUser(store, repository("b/checkout"))("recall", query=f"In checkout: {ASKING}")
    assert BUG not in reply


def test_a_projects_instructions_do_not_lead_conversations_outside_it(store, acme, desktop):
    holder = keys.grant(store.context.home, store.add_key("ci", project="acme"), "mcp")
    ToolUser(store, caller=holder)("remember", text="Sign every commit", kind="instruction")
    assert acme.follows() == ["Answer in Catalan", "Sign every commit"]
    assert desktop.follows() == ["Answer in Catalan"]
    for reply in (desktop.hook("SessionStart"), desktop("recall", query="my appointment")):
        assert "Sign every commit" not in reply
        assert "left out" not in reply


def test_a_sealed_project_does_not_exist_from_outside(store, acme, globex, desktop):
    assert store.seal("acme").sealed
    for outsider in (globex, desktop):
        assert outsider("get", id=1) == outsider("forget", id=1) == "Error: Memory #1 not found."
        assert "acme" not in outsider("memories") + outsider("recall", query=ASKING)
        assert BUG not in outsider("recall", query=ASKING, project="acme")
    assert "--merge-projects" not in globex("remember", text="A slip", project="acmee")
    assert BUG in [one.memory.text for one in store.recall(ASKING).memories]
    assert not store.unseal("acme").sealed
    assert BUG in globex("get", id=1)


def test_inside_a_seal_there_is_nothing_else_and_nothing_gets_out(store, acme, globex):
    globex("remember", text="Globex pays late")
    store.seal("acme")
    assert acme.follows() == ["Answer in Catalan"]
    assert "therapy" not in acme("recall", query="When is my therapy appointment?")
    assert acme("memories", project="globex") == "No memories."
    for number, place in enumerate(["everywhere", "globex", "initech"]):
        assert "project acme" in acme("remember", text=f"Detail {number}", project=place)
    assert "project acme" in acme("correct", id=1, text="It is fixed", project="everywhere")
    acme("remember", text="Answer in Catalan", kind="instruction", cues=["the embargo"])
    assert "sealed" in acme("correct", id=3, text="Mention the embargo")
    assert "sealed" in acme("forget", id=3, reason="the embargo")
    assert (store.get(3).cues, store.get(3).active) == ((), True)


def test_what_an_outsider_saves_under_its_name_joins_it_unawares(store, acme, globex, home):
    store.seal("acme")
    globex("remember", text="Acme wants blue buttons", project="acme")
    globex("remember", text="Acme wants round buttons", project=str(home / "acme"))
    assert [(one.name, one.memories) for one in store.projects()] == [("acme", 3)]
    assert acme("memories").count("Acme wants") == 2
    store.seal("acme")
    assert globex("memories", project="acme") == "No memories."


def test_a_memory_that_is_moved_into_a_seal_takes_its_history(store, acme, desktop):
    store.correct(id=store.correct(f"{THERAPY}, in Vic", id=2).memory.id, project="acme")
    store.seal("acme")
    assert desktop("get", id=2) == "Error: Memory #2 not found."
    assert "therapy" not in desktop("recall", query="therapy", include_superseded=True)


def test_a_global_twin_takes_nothing_from_a_sealed_memory(store, acme):
    store.correct(id=1, cues=["the audit at Acme"])
    store.seal("acme")
    assert store.remember(BUG).memory.cues == ()
    assert store.get(1).active


@pytest.mark.parametrize("pair", [("acme", "globex"), ("globex", "acme")])
def test_a_seal_survives_a_merge(store, acme, globex, desktop, pair):
    globex("remember", text="Globex pays late")
    store.seal("acme")
    assert store.merge_projects(*pair).sealed
    assert "By project: everywhere 2\n" in desktop("memories")


def test_a_seal_survives_a_move_and_the_loss_of_the_list_of_projects(store, acme, desktop, home):
    store.seal("acme")
    (home / "acme/.git/description").touch()  # a repository's fingerprint is taken from it
    (home / ".esfis/projects.json").write_text("damaged")
    assert "not found" in desktop("get", id=1)
    assert BUG in acme("get", id=1)
    (home / "acme").rename(home / "moved")
    assert "therapy" not in ToolUser(store, home / "moved")("memories")
    assert "not found" in desktop("get", id=1)


def test_damaged_seals_stop_assistants_and_not_the_user(store, acme, desktop, home):
    store.seal("acme")
    (home / ".esfis/seals.json").write_text("{")
    assert "seals.json is damaged" in desktop("get", id=1)
    assert store.get(1).text == BUG
    with pytest.raises(StoreError, match="seal the projects again"):
        store.projects()


def test_a_project_can_be_sealed_before_it_has_a_memory(home, repository, esfis, desktop):
    assert esfis("--seal", str(repository("acme")), "--json")["sealed"]
    assert "acme: 0 memories, sealed" in esfis("--projects")
    with Store() as store:
        ToolUser(store, home / "acme")("remember", text=BUG, project="everywhere")
    assert desktop("memories") == "No memories."
    assert "no project 'acne'" in esfis("--seal", "acne", code=1)


def test_a_folder_inside_a_sealed_one_is_inside(store, home, desktop):
    (home / "clients/acme/notes").mkdir(parents=True)
    store.seal(str(home / "clients/acme"))
    ToolUser(store, home / "clients/acme/notes")("remember", text=BUG)
    assert desktop("memories") == "No memories."


def test_the_windows_preview_is_what_an_assistant_gets(store, acme):
    store.remember("Sign every commit", kind="instruction", project="acme")
    assert briefing.preview(store.context, "everywhere").arriving == {3}
    store.seal("acme")
    assert briefing.preview(store.context, "acme").arriving == {3, 4}


@pytest.mark.parametrize("is_known_first", [False, True])
def test_a_key_is_not_for_a_repository_that_takes_its_projects_name(
    store, repository, is_known_first
):
    if is_known_first:
        store.remember("The first shop sells hats", project=str(repository("first/shop")))
    grant = keys.grant(store.context.home, store.add_key("ci", project="shop"), "mcp")
    holder, stranger = ToolUser(store, caller=grant), ToolUser(store, repository("second/shop"))
    stranger("remember", text=BUG)
    holder("remember", text="Sign every commit", kind="instruction")
    assert "Sign every commit" in holder("memories")
    assert BUG not in holder("memories") + holder("recall", query=ASKING)
    assert stranger.follows() == []


def with_remote(folder, remote):
    if not folder.exists():
        (folder / ".git").mkdir(parents=True)
        (folder / ".git/description").touch()
    (folder / ".git/config").write_text(f'[remote "origin"]\n\turl = {remote}\n')
    return folder


@pytest.mark.parametrize("is_met_first", [False, True])
def test_a_later_repository_of_the_same_name_is_outside(store, repository, is_met_first):
    first = ToolUser(store, repository("acme/api"))
    if is_met_first:
        store.remember(BUG, project="api", caller=Caller(folder=first.caller.folder))
    store.remember(BUG, project="api")
    store.seal("api")
    assert BUG in first("memories")
    second = ToolUser(store, repository("beta/api"))
    second("remember", text="Beta pays late")
    assert BUG not in second("memories") + second.prompt(ASKING)
    assert [(one.name, one.sealed) for one in store.projects()] == [
        ("acme/api", True),
        ("beta/api", False),
    ]


def test_a_seal_covers_the_projects_and_the_files_in_its_folder(
    store, home, desktop, repository, esfis
):
    (docs := home / "acme/docs").mkdir(parents=True)
    ToolUser(store, docs)("remember", text=BUG)
    store.seal(str(home / "acme"))
    ToolUser(store, repository("acme/engine"))("remember", text="It has a V8", project="everywhere")
    (home / "acme/notes.md").write_text("- The budget is small\n")
    store.import_notes(home / "acme/notes.md")
    assert (store.memories().total, desktop("memories")) == (3, "No memories.")
    assert "not included: docs, engine" in esfis("--delete", "--project", "acme", code=1)
    assert not store.unseal("engine").sealed
    assert desktop("memories").startswith("1 memory.")
    store.unseal("acme")
    assert desktop("memories").startswith("3 memories.")


def test_a_clone_that_takes_another_remote_stays_sealed(store, home, desktop):
    for name in ("acme", "acme-copy"):
        ToolUser(store, with_remote(home / name, "git@example.com:a/acme"))("remember", text=BUG)
    store.seal("acme")
    fork = ToolUser(store, with_remote(home / "acme", "git@example.com:me/fork"))
    assert fork("remember", text="The fix is ready").startswith("Saved")
    assert desktop("memories") == "No memories."


def test_an_outsider_can_still_save_under_the_name_after_a_second_seal(store, acme, globex):
    for number in range(3):
        store.seal("acme")
        assert globex("remember", text=f"Detail {number}", project="acme").startswith("Saved")


def test_a_name_that_two_repositories_share_is_beyond_each(store, repository):
    store.remember("Sign every commit", kind="instruction", project="api")
    work, own = (ToolUser(store, repository(f"{name}/api")) for name in ("work", "own"))
    for one in (work, own):
        one("remember", text=f"It is in {one.caller.folder}")
    assert "pending" in work("correct", id=1, text="Sign nothing")
    assert own.follows() == ["Sign every commit"]
    store.seal("work/api")
    assert "sealed" in work("forget", id=1, reason="the embargo")


def test_the_gateway_knows_a_sealed_project_by_more_than_its_name(store, acme, home, repository):
    store.seal("acme")
    grant = keys.grant(store.context.home, store.add_key("bridge"), "mcp")

    def working_in(folder):
        places = tuple(names.of_work(folder))
        return ToolUser(store, caller=replace(grant, project=places[0][0], places=places))

    assert BUG in working_in(home / "acme")("memories")
    assert "cannot tell which project" in working_in(repository("own/acme"))("memories")
    (home / "client/docs").mkdir(parents=True)
    store.seal(str(home / "client"))
    assert "project client" in working_in(home / "client/docs")("remember", text="It is due in May")
