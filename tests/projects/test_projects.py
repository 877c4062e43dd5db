import pytest

from esfis.core import Caller, InvalidInput
from esfis.core.projects import checkouts, names
from esfis.core.types import lines
from tests.support.systems import git


def delivered(store, **options):
    return [memory.text for memory in store.recall("hello", **options).instructions.delivered]


def instruct(store, text, project=None):
    return store.remember(text, kind="instruction", project=project).memory


def test_worktrees_and_subfolders_are_one_project(store, home, monkeypatch):
    (home / "shop/src").mkdir(parents=True)
    for command in ("init", "commit --allow-empty -m start", "worktree add ../elsewhere"):
        git("shop", *command.split())
    for folder in ("shop", "shop/src", "elsewhere"):
        monkeypatch.chdir(home / folder)
        memory = store.remember(f"Seen from {folder}", project="current").memory
        assert (memory.project, memory.project_id) == ("shop", str(home / "shop"))


def test_the_current_project_has_an_order_of_sources(store, repository, monkeypatch):
    def current(root=None):
        caller = Caller.from_environment("api", root=root)
        return store.remember("Which?", project="current", caller=caller).memory.project

    monkeypatch.chdir(repository("working"))
    assert current() == "working"
    root = repository("root")
    assert current(root) == "root"
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repository("variable")))
    assert current(root) == "variable"


def test_home_and_root_are_no_project(home):
    (home / ".git").mkdir()
    (home / "notes").mkdir()
    assert checkouts.at(home) is None
    assert checkouts.at(home.parents[-1]) is None
    assert checkouts.at(home / "notes").folder == home / "notes"


def test_repositories_with_one_name_are_two_projects(store, repository):
    work, own = repository("work/api"), repository("own/api")
    instruct(store, "Use tabs", str(work))
    assert instruct(store, "Use spaces", str(own)).project == "own/api"
    assert (
        delivered(store, project=str(work)) == delivered(store, project="work/api") == ["Use tabs"]
    )
    with pytest.raises(InvalidInput, match="ambiguous"):
        store.recall("hello", project="API")


def test_a_project_known_by_name_joins_its_repository(store, repository, monkeypatch):
    instruct(store, "Use tabs", "Botiga")
    instruct(store, "Use spaces", "other")
    monkeypatch.chdir(repository("src/botiga"))
    assert delivered(store) == ["Use tabs"]
    store.remember("A namesake appears", project=str(repository("fork/botiga")))
    assert delivered(store) == ["Use tabs"]


def test_an_encoded_path_joins_the_folder_that_encodes_to_it(store, home, monkeypatch):
    folder = home / "la meva_botiga"
    encoded = names.encode(str(folder))
    assert encoded.endswith("-la-meva-botiga")
    (notes := home / ".claude/projects" / encoded / "memory").mkdir(parents=True)
    (notes / "a.md").write_text("---\ndescription: Use tabs\ntype: feedback\n---\n")
    store.import_notes()
    folder.mkdir()
    monkeypatch.chdir(folder)
    (rule,) = store.instructions().delivered
    assert (rule.project_id, rule.project) == (f"claude:{encoded}", "la meva_botiga")


def test_inside_a_project_others_instructions_come_only_when_they_match(real_store):
    instruct(real_store, "Run the tests with pytest", "shop")
    instruct(real_store, "Never deploy the gateway on a Friday", "gateway")
    instruct(real_store, "Answer in Catalan")
    own = ["Answer in Catalan", "Run the tests with pytest"]
    assert delivered(real_store, project="shop") == own
    found = real_store.recall("can I deploy the gateway this Friday?", project="shop")
    assert [memory.project for memory in found.instructions.delivered] == [None, "shop", "gateway"]
    assert not found.memories
    assert len(delivered(real_store)) == 3


@pytest.mark.parametrize(
    "question", ["When is my daughter's birthday?", "what is my favourite colour", "fix the test"]
)
def test_a_personal_question_does_not_bring_another_projects_instructions(real_store, question):
    instruct(real_store, "Responde siempre en español, sin emojis", "gateway")
    instruct(real_store, "Never deploy on Fridays", "gateway")
    real_store.remember("Mi hija Laia cumple años el 14 de marzo")
    assert not real_store.recall(question, project="shop").instructions.delivered


@pytest.mark.slow
def test_instructions_keep_to_their_budget_most_relevant_first(real_store):
    instruct(real_store, "Squash the migrations of the database before a release", "shop")
    for number in range(107):
        instruct(real_store, f"Rule {number}: keep the headings of the manual short. " * 3, "shop")
    instruct(real_store, "Answer in Catalan")

    found = real_store.recall("com preparo les migracions?", project="shop").instructions
    assert [memory.id for memory in found.delivered[:2]] == [109, 1]
    assert len(found.delivered) + found.left_out == 109
    assert 3700 < sum(len(lines.line(m, kind=False)) + 1 for m in found.delivered) <= 4000

    outside = real_store.recall("hello").instructions
    assert ([memory.id for memory in outside.delivered], outside.left_out) == ([109], 108)
