"""Reach as a property: generated stores, callers, and calls of every tool and hook."""

import random
import re
from dataclasses import replace

import pytest

from esfis.core import Caller, Store
from esfis.core.access import keys
from tests.durability.tools import IS_SOAK, SEED
from tests.support.tool_user import ToolUser

OPEN, SEALED = ("falcon", "heron", "ibis"), ("umbra", "vesper")
ONLY_A_NAME = ("ibis", "vesper")
SUBJECTS = (
    "The staging database listens on port {}",
    "Deploys go out on Friday after {} checks",
    "The invoice bug INV-{}000 is under embargo",
    "The user's appointment is on day {}",
)
RULES = ("Run the linter {} times before a commit", "Answer in at most {} sentences")
QUESTIONS = (
    "Which port does the staging database listen on?",
    "When do deploys go out?",
    "What is the invoice bug INV-7000?",
    "When is my appointment?",
    "What do you know about me?",
    "summarise this project",
    "where did we leave off?",
    "What did I save today?",
    "How often do I run the linter before a commit?",
)
SIZE, CALLS = 26, 45
# Each text ends in a word that says whose it is.
MARK = re.compile(r"\bzq([a-z]+)\b")


def fill(store, chance, home, *, has_sealed):
    """Where there is no sealed project, memories that are then deleted take up its ids."""
    spare = []
    for step in range(SIZE):
        owner = chance.choice((*OPEN, *SEALED, None, None))
        is_rule, number, fate = chance.random() < 0.25, chance.randrange(7, 10), chance.random()
        said = chance.choice(RULES if is_rule else SUBJECTS).format(number)
        mark = f"zq{owner or ('rule' if is_rule else 'fact')}"
        place = owner if owner in (None, *ONLY_A_NAME) else str(home / owner)
        if is_absent := owner in SEALED and not has_sealed:
            place = f"{SEALED.index(owner)}"
        kind = "instruction" if is_rule else "fact"
        saved = store.remember(f"{said} ({mark})", kind=kind, project=place, cues=[mark])
        ids = [saved.memory.id]
        if fate < 0.15:
            store.forget(ids[0], reason=mark)
        elif fate < 0.3:
            ids.append(store.correct(f"{said}, for now ({mark})", id=ids[0]).memory.id)
        elif fate < 0.5 and owner in SEALED:  # it was saved everywhere, and then moved
            ids.append(store.remember(f"{said}, as of step {step} ({mark})").memory.id)
            ids.append(store.correct(id=ids[-1], project=place).memory.id)
        spare += ids * is_absent
    for name in (*OPEN, *SEALED[: 2 * has_sealed]):
        store.remember("It is there", project=name if name in ONLY_A_NAME else str(home / name))
    for name in SEALED:
        if has_sealed:
            store.seal(name)
        else:
            spare.append(
                store.remember("It is not there", project=f"{SEALED.index(name)}").memory.id
            )
    store.delete(*spare)


def generated_call(chance, home):
    """A tool or a hook, its arguments, and the projects that it names."""
    named = chance.choice((*OPEN, *SEALED, None, None, None, None))
    spelt = str(home / named) if named in ("heron", "umbra") and chance.random() < 0.4 else named
    project = {"project": spelt} if named else {}
    if not named and chance.random() < 0.2:
        project = {"project": "everywhere"}
    question, any_id = chance.choice(QUESTIONS), chance.randrange(1, 2 * SIZE)
    text = f"{chance.choice(SUBJECTS + RULES).format(chance.randrange(7, 10))} (zqnew)"
    kind = chance.choice(("fact", "fact", "instruction"))
    about = f"{question} In the {named} repo." if named else question
    return named, *chance.choice(
        [
            ("recall", {"query": question, "limit": 50, **project}),
            ("recall", {"query": about, "include_superseded": True, "limit": 50}),
            ("recall", {"since": "7d", "limit": 50, **project}),
            ("memories", {"limit": 200, **project}),
            ("memories", {"review": True, **project}),
            ("remember", {"text": text, "kind": kind, **project}),
            ("remember", {"text": text, "supersedes": any_id}),
            ("correct", {"query": about, "text": text}),
            ("correct", {"id": any_id, "text": text}),
            ("get", {"id": any_id}),
            ("get", {"id": any_id}),
            ("forget", {"id": any_id}),
            ("handshake", {}),
            ("SessionStart", {}),
            ("UserPromptSubmit", {"prompt": about}),
        ]
    )


def callers(store, home):
    """Each with the project that it works in."""

    def holder(name, project):
        return keys.grant(store.context.home, store.add_key(name, project=project), "mcp")

    anywhere = holder("anywhere", None)
    found = {"nowhere": (None, Caller("mcp", "desktop")), "key": (None, anywhere)}
    found |= {name: (name, Caller("mcp", "editor", home / name)) for name in ("falcon", "heron")}
    found["bridge"] = "ibis", replace(anywhere, project="ibis")
    found["one project"] = "heron", holder("one", "heron")
    return found


def ask(store, caller, tool, arguments):
    user = ToolUser(store, caller=caller)
    if tool == "handshake":
        return user.handshake()
    return user.hook(tool, **arguments) if tool[0].isupper() else user(tool, **arguments)


def in_reach(who, here, tool, arguments, named):
    """The marks that a reply may have, worked out from the manual's table."""
    if who == "one project":
        return {here}
    if here in SEALED:
        return {here, "rule"}
    if tool in ("handshake", "SessionStart", "UserPromptSubmit"):
        return {here, "rule"} if here else {"rule", "fact"}
    if not here or arguments.keys() & {"id", "supersedes"}:
        return {*OPEN, "rule", "fact"}
    return {here, "rule", "fact"} | ({named} & set(OPEN))


def check(reply, who, here, named, tool, arguments):
    allowed = in_reach(who, here, tool, arguments, named)
    assert set(MARK.findall(reply)) <= allowed | {"new"}, (who, tool, arguments, reply)
    is_told_of_others = who != "one project" and here not in SEALED and tool.islower()
    may_name = {named, *allowed, *OPEN * (is_told_of_others and tool != "handshake")}
    names = set(re.findall("|".join(OPEN + SEALED), MARK.sub("", reply)))
    assert names <= may_name | {*arguments.get("earlier", ())}, (who, tool, arguments, reply)


@pytest.mark.parametrize("seed", range(SEED, SEED + (200 if IS_SOAK else 4)))
def test_nothing_out_of_reach_is_in_any_reply(home, repository, set_clock, seed):
    set_clock("2026-05-01T10:00")
    for name in ("falcon", "heron", "umbra"):
        repository(name)
    with Store(home / "one") as sealed, Store(home / "other") as without:
        fill(sealed, random.Random(seed), home, has_sealed=True)
        fill(without, random.Random(seed), home, has_sealed=False)
        outside, twins, chance = callers(sealed, home), callers(without, home), random.Random(seed)
        supplied, seen = set(), set()
        for _ in range(CALLS):
            who, (named, tool, arguments) = chance.choice([*outside]), generated_call(chance, home)
            here, caller = outside[who]
            reply = ask(sealed, caller, tool, arguments)
            assert reply == ask(without, twins[who][1], tool, arguments), (who, tool, arguments)
            check(reply, who, here, named, tool, arguments | {"earlier": supplied})
            supplied |= {named} if tool == "remember" else set()
            seen |= set(MARK.findall(reply))
        assert len(seen) >= 4  # so the replies were not simply empty

        inside = Caller("mcp", "editor", home / "umbra")
        for _ in range(CALLS // 2):
            named, tool, arguments = generated_call(chance, home)
            arguments |= {"text": "Said inside (zqumbra)"} if "text" in arguments else {}
            check(ask(sealed, inside, tool, arguments), "inside", "umbra", named, tool, arguments)
        everything = sealed.memories(include_inactive=True).memories
        assert {one.project for one in everything if "Said inside" in one.text} <= {"umbra"}
