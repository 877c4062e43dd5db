import pytest

from esfis.core import Caller, Conflict, MemoryNotFound
from esfis.core.access import keys
from tests.durability.tools import assert_the_log_agrees
from tests.support.tool_user import ToolUser

OLD, NEW = "Keep answers short", "Keep answers to one line"


@pytest.fixture
def shop(store, repository):
    return ToolUser(store, repository("shop"))


@pytest.fixture
def blog(store, repository):
    return ToolUser(store, repository("blog"))


def instruct(user, text=NEW, **arguments):
    return user("remember", text=text, kind="instruction", **arguments)


def test_an_instruction_for_this_project_applies_at_once(store, shop, blog, home):
    assert "pending" not in instruct(shop)
    assert (ToolUser(store, home / "shop", "codex").follows(), blog.follows()) == ([NEW], [])
    assert store.pending() == []


def test_one_for_everywhere_applies_here_until_it_is_approved(store, shop, blog, home, esfis):
    assert "esfis --approve 1" in instruct(shop, project="everywhere")
    assert shop.follows() == ToolUser(store, home / "shop", "codex").follows() == [NEW]
    assert blog.follows() == ToolUser(store).follows() == []
    assert store.instructions().delivered == store.recall("answers").instructions.delivered == ()
    assert NEW not in blog("memories") + blog("get", id=1) + blog("recall", query=NEW)
    assert [(one["id"], one["pending"]) for one in esfis("--pending", "--json")] == [(1, True)]
    assert "1 waits for your approval" in esfis("--doctor", partly=False)

    (approved,) = esfis("--approve", "1", "--json")
    assert (approved["id"], "pending" in approved) == (1, False)
    assert (blog.follows(), store.pending(), store.approve(1)[0].id) == ([NEW], [], 1)
    assert_the_log_agrees()


def test_outside_any_project_it_applies_to_that_assistant_alone(store, home, repository):
    instruct(desktop := ToolUser(store, client="claude-ai"))
    namesake = keys.grant(store.context.home, store.add_key("claude-ai"), "mcp")
    assert desktop.follows() == [NEW]
    assert (
        ToolUser(store, client="codex").follows()
        == ToolUser(store, caller=namesake).follows()
        == []
    )


def test_one_for_another_project_applies_nowhere_yet(store, shop, blog):
    blog("remember", text="It has a feed")
    instruct(shop, project="blog")
    assert shop.follows() == blog.follows() == []
    store.approve(2)
    assert (shop.follows(), blog.follows()) == ([], [NEW])


@pytest.mark.parametrize(
    "reword",
    [
        lambda user: user("correct", id=1, text=NEW),
        lambda user: user("remember", text=NEW, supersedes=1),
        lambda user: user("correct", id=1, text=NEW, project="current"),
    ],
)
def test_elsewhere_the_old_wording_stands_until_then(store, shop, blog, reword):
    store.remember(OLD, kind="instruction")
    assert "pending, rewords #1" in reword(shop)
    assert "[#2]" in reword(shop)  # a retry
    assert (shop.follows(), blog.follows()) == ([NEW], [OLD])
    store.approve(2)
    assert (shop.follows(), store.get(1).superseded_by) == ([NEW], 2)
    assert [one.id for one in store.lineage(2)] == [1, 2]
    assert_the_log_agrees()


def test_refusing_a_rewording_leaves_the_old_one_everywhere(store, shop):
    store.remember(OLD, kind="instruction")
    shop("correct", id=1, text="Keep answers tiny")
    shop("correct", id=2, text="Keep answers minute")
    shop("correct", id=1, text=NEW)
    (proposal,) = store.pending()
    assert (proposal.text, proposal.rewords) == (NEW, 1)
    store.forget(proposal.id)
    assert shop.follows() == [OLD]
    with pytest.raises(Conflict):
        store.approve(proposal.id)
    with pytest.raises(MemoryNotFound):
        store.approve(99)
    assert store.restore(proposal.id).memory.pending


def test_a_pending_twin_is_no_way_round(store, shop, blog):
    store.remember(OLD, kind="instruction")
    instruct(shop, project="everywhere")
    shop("correct", id=1, text=NEW)
    assert blog.follows() == [OLD]
    store.approve(*(one.id for one in store.pending()))
    assert blog.follows() == [NEW]


def test_a_fact_made_an_instruction_waits_too(store, shop, blog):
    store.remember(NEW)
    instruct(shop, project="everywhere")
    assert (blog.follows(), store.get(1).active) == ([], True)
    store.approve(2)
    assert (blog.follows(), store.get(1).active) == ([NEW], False)


def test_a_pending_global_twin_takes_no_projects_instruction_away(store, shop):
    instruct(shop)
    instruct(ToolUser(store, client="codex"))
    assert shop.follows() == [NEW]


@pytest.mark.parametrize(
    "write",
    [
        lambda store: store.remember(NEW, kind="instruction"),
        lambda store: store.correct(f"{NEW}, please", id=2),
    ],
)
def test_the_users_own_words_need_no_approval(store, shop, blog, write):
    store.remember(OLD, kind="instruction")
    shop("correct", id=1, text=NEW)
    assert blog.follows() == [OLD]
    saved = write(store)
    assert (blog.follows(), store.pending()) == ([saved.memory.text], [])


def test_an_ended_instruction_is_reported_with_who_ended_it(store, shop, esfis):
    store.remember(OLD, kind="instruction")
    assert "esfis --restore 1" in shop("forget", id=1)
    assert "Ended by: claude-code" in esfis("--show", "1")
    assert OLD in esfis("--pending")
    store.rebuild()
    assert store.get(1).ended_by == "claude-code"
    store.restore(1)
    assert OLD not in esfis("--pending")


def test_an_assistant_cannot_end_or_reword_a_pinned_one(store, shop):
    store.pin(
        store.remember(OLD, kind="instruction", project="current", caller=shop.caller).memory.id
    )
    for reply in (
        shop("forget", id=1),
        shop("correct", id=1, text=NEW),
        shop("remember", text=NEW, supersedes=1, kind="fact"),
        shop("remember", text=OLD, kind="fact"),
        shop("remember", text=OLD, expires_at="1d"),
    ):
        assert "The user has pinned #1" in reply
    assert shop.follows() == [OLD]
    assert shop("correct", id=1, cues=["writing a reply"]).startswith("Saved [#1]")


def test_a_pin_made_meanwhile_holds_and_is_kept(store, shop):
    store.remember(OLD, kind="instruction")
    shop("correct", id=1, text=NEW)
    store.pin(1)
    assert OLD in shop.follows()
    assert store.approve(2)[0].pinned_at


def test_the_setting_turns_it_off(store, shop, blog, configure):
    configure(approve_instructions=False)
    assert "pending" not in instruct(shop, project="everywhere")
    assert blog.follows() == [NEW]


def test_an_export_leaves_pending_instructions_out(store, shop, home):
    instruct(shop, project="everywhere")
    assert store.export(home / "out", caller=Caller()).written == 0


def test_replacing_a_global_one_with_a_known_one_waits(store, shop, blog):
    store.remember(OLD, kind="instruction")
    instruct(shop)
    assert "pending" in shop("remember", text=NEW, supersedes=1, project="current")
    assert (shop.follows(), blog.follows()) == ([NEW], [OLD])
    store.approve(store.pending()[0].id)
    assert (store.memories().total, blog.follows()) == (1, [])
