"""Importing documents: where they apply, following their edits, and taking them back."""

import json
import random
import shutil

import pytest

from esfis.core import InvalidInput, Store
from esfis.core.projects import names
from tests.durability.tools import SEED
from tests.support.systems import symlink

RULES = [
    "Install packages with pnpm, never with npm or yarn, since the lockfile is pnpm's",
    "The staging database listens on port 5434, and is wiped every Sunday night",
    "Every migration needs a rollback that has been tried on a copy of production",
    "Translations live in Lokalise, and the files in locales/ are generated",
    "Prices are whole cents, and are rounded only when an invoice is issued",
]


def write(path, rules=RULES, head="# Shop\n## Rules\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(head + "".join(f"- {rule}\n" for rule in rules), encoding="utf-8")
    return path


def counts(result):
    return result.added, result.updated, result.ended


def said(store):
    return sorted(memory.text.partition(": ")[2] for memory in store.memories().memories)


def places(store):
    return set(store.memories().by_project)


@pytest.fixture
def document(store, repository):
    """Imported as #1 to #5."""
    path = write(repository("shop") / "CLAUDE.md")
    assert store.import_notes(path).added == 5
    return path


def test_a_repositorys_rules_are_its_facts(store, document):
    assert {(m.kind, m.project, m.source) for m in store.memories().memories} == {
        ("fact", "shop", "md:CLAUDE")
    }


@pytest.mark.parametrize(
    "name",
    ["dotfiles/.claude/CLAUDE.md", "chezmoi/dot_gemini/GEMINI.md", ".openclaw/workspace/MEMORY.md"],
)
def test_an_assistants_global_file_applies_everywhere(store, home, repository, name):
    repository(name.rpartition("/")[0] if "openclaw" in name else name.partition("/")[0])
    assert store.import_notes(write(home / name)).added == 5
    assert places(store) == {None}


def test_all_finds_what_every_assistant_keeps(store, home, repository, monkeypatch):
    shop, blog, settings = map(repository, ("shop", "blog", "settings"))
    monkeypatch.chdir(shop)
    (home / ".claude/projects" / names.encode(str(blog))).mkdir(parents=True)
    symlink(home / ".claude/CLAUDE.md", write(settings / "rules.md", ["Linked"], ""))
    everywhere = (".codex/AGENTS.md", ".gemini/GEMINI.md", ".openclaw/workspace/MEMORY.md")
    for name in (*everywhere, "shop/.cursorrules", "blog/AGENTS.md", "blog/README.md"):
        write(home / name, [f"In {name}"], "")
    write(home / ".openclaw/workspace/memory/2026-03-19-suno.md", ["A day"], "")
    assert store.import_notes().added == 0
    store.import_notes(all_files=True)
    assert {m.text: m.project for m in store.memories().memories} == {
        **{f"In {name}": None for name in everywhere},
        "Linked": None,
        "2026-03-19-suno: A day": None,
        "In shop/.cursorrules": "shop",
        "In blog/AGENTS.md": "blog",
    }
    assert store.memories(until="2026-03-19", since="2026-03-19").total == 1


def test_an_index_is_told_from_content_by_what_it_holds(store, home):
    index = write(home / "a/MEMORY.md", ["[Deploy](deploy.md) — how"], "# Index\n")
    assert "index" in store.import_notes(index).skipped[0].reason
    assert store.import_notes(index.parent, all_files=True).skipped == ()


def test_only_what_changed_is_superseded_or_ended(store, document):
    store.correct(id=2, cues=["connecting to staging"])
    edited = RULES[1].replace("5434", "5435")
    write(document, ["Releases are tagged by hand", RULES[4], edited, RULES[0], RULES[3]])
    dry = store.import_notes(document, dry_run=True)
    assert dry == store.import_notes(document)
    assert (counts(dry), dry.unchanged) == ((1, 1, 1), 3)
    assert [memory.active for memory in map(store.get, (1, 3, 4, 5))] == [True, False, True, True]
    assert (store.lineage(2)[-1].text, store.lineage(2)[-1].cues) == (
        f"Shop › Rules: {edited}",
        ("connecting to staging",),
    )
    write(document)  # as when another branch is checked out
    assert counts(store.refresh_imports()) == (1, 1, 1)
    assert said(store) == sorted(RULES)


def test_reordering_and_rewrapping_change_nothing(store, home, log):
    path = home / "AGENTS.md"
    path.write_text(
        "## A\n- One\n- Two\n  - x\n  - y\n## B\n" + "\n".join(f"1. {r}" for r in RULES)
    )
    store.import_notes(path)
    before = log.read_bytes()
    rules = "\n".join(f"{n}. " + r.replace(", ", ",\n   ") for n, r in enumerate(RULES[::-1], 1))
    path.write_text(f"## B\n{rules}\n\n## A\n* Two\n    * y\n    * x\n\n* One\n")
    assert counts(store.import_notes(path)) == (0, 0, 0)
    assert log.read_bytes() == before


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("1. Migrate\n2. Deploy", "1. Deploy\n2. Migrate"),
        ("Always:\n- Merge\n\nNever:\n- Rebase", "Always:\n- Rebase\n\nNever:\n- Merge"),
    ],
)
def test_an_order_that_changes_the_sense_is_an_edit(store, home, before, after):
    for text, outcome in ((before, (1, 0, 0)), (after, (0, 1, 0))):
        assert counts(store.import_notes(write(home / "a.md", [], f"## Git\n{text}"))) == outcome


def test_the_users_changes_outlast_the_documents(store, document):
    store.forget(1), store.delete(3)
    store.correct("Staging is on port 6000", id=2)
    store.correct("Translations are in Weblate", id=4)
    shutil.copy(document, document.with_name("AGENTS.md"))
    assert counts(store.import_notes(document.parent, all_files=True)) == (0, 0, 0)
    document.with_name("AGENTS.md").unlink()
    write(document, [RULES[0], RULES[1].replace("5434", "5435"), RULES[2], RULES[4]])
    result = store.import_notes(document)
    assert (counts(result), "Conflict" in result.skipped[0].reason) == ((0, 0, 0), True)
    assert store.memories().total == 3


def test_the_same_text_under_two_names_arrives_once_and_stays_while_either_says_it(store, document):
    copy = write(document.with_name("AGENTS.md"))
    symlink(document.with_name("GEMINI.md"), document)
    assert store.import_notes(document.parent, all_files=True).added == 0
    write(document, RULES[1:])
    assert counts(store.refresh_imports()) == (0, 0, 0)
    assert said(store) == sorted(RULES)
    write(copy, RULES[1:])
    assert counts(store.refresh_imports()) == (0, 0, 1)


@pytest.mark.parametrize("added", [["I cycle"], RULES])
@pytest.mark.parametrize("is_corrected", [False, True])
def test_what_was_rejected_stays_out_when_its_section_changes(store, home, added, is_corrected):
    rejected = ["I see Dr Vila", "I like tea"]
    store.import_notes(write(home / "a.md", rejected, "## Me\n"))
    store.correct("I drink coffee", id=1) if is_corrected else store.forget(1)
    for head in ("## Me\n", "## About me\n"):
        write(home / "a.md", rejected + added, head)
        store.refresh_imports()
        assert [text for text in said(store) if text] == sorted(added)


def test_copies_that_get_the_same_edit_in_turn_give_one_memory(store, home):
    paths = [
        write(home / name, ["Port is 5434", "Port 80 is shut"], "")
        for name in ("CLAUDE.md", "AGENTS.md")
    ]
    store.import_notes(*paths)
    for path in paths:
        write(path, ["Port is 5435", "Port 80 is shut"], "")
        store.refresh_imports()
    assert [m.text for m in store.memories().memories].count("Port is 5435") == 1
    assert store.memories().total == 2
    write(paths[0], ["Port is 5436", "Port 80 is shut"], "")
    paths[1].unlink()
    assert counts(store.refresh_imports()) == (0, 1, 0)


def test_what_another_watched_file_says_comes_back_from_it(store, document):
    store.import_notes(write(document.with_name("AGENTS.md")))
    store.import_notes(write(document, RULES[1:]))
    store.refresh_imports()
    store.unimport(document)
    store.refresh_imports()
    assert said(store) == sorted(RULES)


def test_notes_named_after_their_subjects(store, home):
    ana = write(home / "people/Ana.md", ["Likes tea", "Lives in Vic", "Has a cat"], "")
    write(home / "people/Pol.md", ["Likes tea"], "")
    shutil.copy(ana, ana.with_name("Copy of Ana.md"))
    shutil.copy(ana.with_name("Pol.md"), ana.with_name("Pere.txt"))
    assert store.import_notes(ana.parent, all_files=True).added == 5
    store.import_notes(ana.parent)  # this does not take back --all
    ana.with_name("Copy of Ana.md").unlink()
    ana.unlink()
    write(ana.with_name("Anna.md"), ["Likes tea", "Lives in Vic"], "")
    result = store.refresh_imports()
    assert (result.moved, result.ended, result.vanished) == (2, 1, ())
    assert {m.text for m in store.memories().memories} == {
        "Anna: Likes tea",
        "Anna: Lives in Vic",
        "Pol: Likes tea",
        "Pere: Likes tea",
    }


def test_a_file_that_cannot_be_read_or_is_gone_ends_nothing(store, document):
    document.write_bytes(b"\x81\x8d\xff" * 9)
    assert store.import_notes(document).ended == 0
    document.unlink()
    assert store.import_notes(document.parent).vanished == (document,)
    assert said(store) == sorted(RULES)


def test_choices_apply_to_what_is_there_and_to_later_edits(store, document):
    write(document, [*RULES, "Too long. " * 120])
    result = store.import_notes(document, as_instructions=True, project="Botiga")
    assert (counts(result), len(result.instructions), len(result.remarks)) == ((1, 5, 0), 5, 1)
    write(document, [RULES[1].replace("5434", "5435"), *RULES[2:]])
    assert counts(store.refresh_imports()) == (0, 1, 2)
    assert {(m.kind, m.project) for m in store.memories().memories} == {("instruction", "Botiga")}
    assert counts(store.import_notes(document)) == (0, 0, 0)
    with pytest.raises(InvalidInput, match="both"):
        store.import_notes(document, everywhere=True, project="Botiga")


def test_a_source_of_the_first_release_gives_what_it_gave(store, home):
    path = write(home / "notes/CLAUDE.md")
    old = [
        {"path": str(p), "claude_code": False, "global": False, "fingerprint": ""}
        for p in (path, path.parent)
    ]
    (home / ".esfis/imports.json").write_text(json.dumps({"v": 1, "sources": old}))
    assert store.refresh_imports().added == 0


@pytest.mark.parametrize("is_rebuilt", [False, True])
def test_taking_back_keeps_corrections_and_importing_again_brings_the_rest(
    store, document, is_rebuilt
):
    store.forget(1)
    mine = store.correct("Staging is on port 6000", id=2).memory
    store.correct(id=3, cues=["changing the schema"])
    assert [tuple(vars(one).values()) for one in store.imports()] == [(document, 4, True)]
    dry = store.unimport(document, dry_run=True)
    assert (len(dry.forgotten), dry.kept, store.memories().total) == (3, (mine,), 4)
    assert store.unimport(document).kept == (mine,)
    assert store.memories().memories == (mine,)
    assert [tuple(vars(one).values()) for one in store.imports()] == [(document, 1, False)]
    document.touch()
    assert store.refresh_imports() is None
    if is_rebuilt:
        store.rebuild()
    assert counts(store.import_notes(document)) == (3, 0, 0)
    assert store.lineage(3)[-1].cues == ("changing the schema",)
    assert counts(store.import_notes(document)) == (0, 0, 0)
    assert len(store.unimport(document.parent).forgotten) == 3


def test_a_watched_folder_does_not_bring_back_a_file_that_was_taken_back(store, home):
    one, other = write(home / "notes/a.md", ["One"]), write(home / "notes/b.md", ["Two"])
    store.import_notes(one.parent, all_files=True)
    store.unimport(one)
    write(one, ["One more"]), write(other, ["Two more"])
    store.refresh_imports()
    assert said(store) == ["Two more"]
    assert store.import_notes(one.parent, all_files=True).added == 1


def test_pasted_text_exported_notes_and_graphs_can_be_taken_back(store, home):
    with Store(home / "other") as other:
        other.remember("Exported")
        other.export(home / "out")
    relation = {"type": "relation", "from": "Ana", "to": "Acme", "relationType": "owns"}
    (home / "memory.jsonl").write_text(json.dumps(relation))
    for _ in range(2):
        assert store.import_notes("out", "memory.jsonl", text="Pasted").added == 3
        assert [one.memories for one in store.imports()] == [1, 1, 1]
        for one in store.imports():
            store.unimport(one.path)
        assert store.memories().total == 0
    with pytest.raises(InvalidInput, match="Nothing was imported from"):
        store.unimport("elsewhere")


def test_after_any_edits_the_store_says_what_the_files_say(store, home):
    chance = random.Random(SEED)
    pool = [rule.replace(",", f" ({n}),") for rule in RULES for n in range(3)]
    files = {home / "rules" / name: [] for name in ("CLAUDE.md", "AGENTS.md", "GEMINI.md")}
    for _ in range(40):
        for path in chance.sample(list(files), chance.randint(1, 3)):
            kept = [rule for rule in files[path] if chance.random() < 0.7]
            files[path] = chance.sample(kept, len(kept)) + chance.sample(pool, chance.randint(0, 2))
            write(path, files[path], "")
        dry = store.import_notes(home / "rules", all_files=True, dry_run=True)
        assert dry == store.import_notes(home / "rules", all_files=True)
        in_force = sorted(memory.text for memory in store.memories().memories)
        assert in_force == sorted(set().union(*files.values()))
        if chance.random() < 0.1:
            store.unimport(home / "rules")
