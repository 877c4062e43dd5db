"""A project is a repository, wherever it lies. These use real git, which esfis never runs."""

import json
import os
import shlex
import shutil
import tempfile
from pathlib import Path

import pytest

from esfis.core import Caller, InvalidInput, Store
from esfis.core.projects.git import normalised
from esfis.core.projects.names import encode
from tests.support.systems import git, not_on_windows

pytestmark = pytest.mark.usefixtures("no_model")

RULE = "Never run terraform apply"
SSH, HTTPS = "git@github.com:acme/infra.git", "https://github.com/acme/infra"
FORK = "git@github.com:ana/infra"


def repo(path, origin=None, **others):
    (folder := Path.home() / path).mkdir(parents=True, exist_ok=True)
    git(folder, "init")
    for name, url in (({"origin": origin} if origin else {}) | others).items():
        git(folder, "remote", "add", name, url)
    return folder


def at(folder):
    return Caller(folder=Path.home() / folder)


def instruct(store, folder, text=RULE, project="current"):
    return store.remember(text, kind="instruction", project=project, caller=at(folder))


def rules(store, folder):
    return [memory.text for memory in store.instructions(caller=at(folder)).delivered]


def counts(store):
    return {project.name: project.memories for project in store.projects()}


@pytest.mark.parametrize(
    ("expected", "urls"),
    {
        "github.com/acme/infra": [
            SSH,
            HTTPS,
            "https://GitHub.com/Acme/Infra.git/",
            "ssh://git@ssh.github.com:443/acme/infra.git",
            "git://github.com/acme/infra",
            "github.com:/acme/infra",
            "https://ana:s3/c@r#e?t@github.com/acme/infra.git",
            "https://github.com/acme/infra?access_token=s3cret",
        ],
        "dev.azure.com/acme/ops/infra": [
            "git@ssh.dev.azure.com:v3/acme/ops/infra",
            "https://acme@dev.azure.com/acme/ops/_git/infra",
        ],
        "git.acme.com/ops/infra": [
            "ssh://git@git.acme.com:7999/ops/infra.git",
            "https://git.acme.com/scm/ops/infra.git",
        ],
        None: ["/srv/git/infra.git", "../infra", "C:\\src\\infra", "file:///srv/infra"],
    }.items(),
)
def test_every_address_of_a_repository_is_one_remote(expected, urls):
    assert {normalised(url) for url in urls} == {expected}


@pytest.mark.parametrize("origin", [SSH, None])
def test_a_repository_that_moves_keeps_its_rules(store, home, origin):
    memory = instruct(store, infra := repo("infra", origin)).memory
    infra.rename(home / "platform")
    assert rules(store, "platform") == [RULE]
    (project,) = store.projects()
    assert (project.name, project.folders, project.missing) == (
        "platform",
        (home / "platform",),
        False,
    )
    assert project.id == memory.project_id == str(infra)
    assert store.memories(project="infra").total == 1


def test_another_clone_is_the_same_project_and_a_fork_is_not(store, home):
    instruct(store, infra := repo("infra", SSH, mirror="https://gitlab.com/acme/infra"))
    git(home, "clone", infra, "local")
    same = [repo("again", HTTPS), repo("mirrored", "git@gitlab.com:acme/infra"), "local"]
    assert [rules(store, folder) for folder in same] == [[RULE]] * 3
    instruct(store, fork := repo("fork", "git@github.com:ana/infra", upstream=SSH), "Rebase")
    assert (rules(store, fork), rules(store, infra)) == (["Rebase"], [RULE])


def test_a_clone_can_be_separated(store):
    instruct(store, infra := repo("infra", SSH))
    trial = repo("trial", SSH)
    assert rules(store, trial) == [RULE]
    git(trial, "config", "esfis.project", "trial")
    instruct(store, trial, "Anything goes")
    assert (rules(store, trial), rules(store, infra)) == (["Anything goes"], [RULE])


@pytest.mark.parametrize("old", [SSH, None])
@pytest.mark.parametrize("new", ["git@github.com:other/website.git", None])
def test_an_unrelated_repository_in_the_old_folder_gets_nothing(store, home, old, new):
    instruct(store, infra := repo("infra", old))
    infra.rename(home / "platform")
    repo("infra", new)
    assert rules(store, infra) == []
    assert store.recall("hello", project=str(infra)).instructions.delivered == ()
    assert instruct(store, infra, "Use tabs").memory.project_id != store.get(1).project_id
    assert store.correct(f"{RULE}!!", id=1, confidence="high").memory.project_id == str(infra)
    for project in store.projects():
        assert (
            store.memories(project=project.id).total
            == store.memories(project=project.name).total
            == 1
        )
    assert (rules(store, "platform"), rules(store, infra)) == ([f"{RULE}!!"], ["Use tabs"])


def test_a_repository_restored_from_a_backup_is_the_same(store, home):
    instruct(store, infra := repo("infra"))
    shutil.copytree(infra.rename(home / "backup"), infra)
    assert rules(store, infra) == [RULE]


@pytest.mark.parametrize(
    ("commands", "address"),
    [
        (["remote set-url origin git@github.com:acme/platform"], "github.com:acme/platform"),
        (["remote rename origin github"], HTTPS),
        (["remote rename origin upstream", f"remote add origin {FORK}"], FORK),
        (["remote add heroku https://git.heroku.com/infra-prod.git"], HTTPS),
        (["remote remove origin"], HTTPS),
    ],
)
def test_a_change_of_remotes_keeps_the_project_together(store, commands, address):
    (infra := Path.home() / "infra").mkdir()
    instruct(store, infra)
    repo("infra", SSH)  # both git and the remote come later
    assert rules(store, infra) == [RULE]
    for command in commands:
        git(infra, *command.split())
    instruct(store, infra, "Plan first")
    assert rules(store, repo("again", address)) == ["Plan first", RULE]
    assert counts(store) == {"infra": 2}
    assert store.memories(project="acme/infra").total == 2


def repoint(folder, url):
    git(folder, "remote", "set-url", "origin", url)


def test_a_clone_that_is_pointed_at_another_project_joins_it_alone(store):
    instruct(store, up := repo("up", SSH))
    instruct(store, fork := repo("fork", FORK), "Rebase")
    assert rules(store, repo("third", SSH)) == [RULE]
    repoint(third := "third", FORK)
    assert [rules(store, one) for one in (third, up, fork)] == [["Rebase"], [RULE], ["Rebase"]]
    repoint(up, FORK)  # the last one, so its project is left to be merged
    assert rules(store, up) == ["Rebase"]
    assert [(p.name, p.missing) for p in store.projects()] == [("fork", False), ("up", True)]


def test_a_fork_without_its_origin_is_still_the_fork(store):
    instruct(store, up := repo("up", SSH))
    instruct(store, fork := repo("fork", FORK, upstream=SSH), "Rebase")
    git(fork, "remote", "remove", "origin")
    assert [rules(store, one) for one in (fork, up, fork)] == [["Rebase"], [RULE], ["Rebase"]]


@pytest.mark.parametrize("batches", [[["shop", "blog"]], [["shop"], ["blog"]]])
def test_copies_of_a_template_part_when_they_get_their_own_remotes(store, batches):
    for names in batches:
        for name in names:
            store.remember(f"Started {name}", project="current", caller=at(repo(name, SSH)))
        for name in names:
            repoint(name, f"git@github.com:me/{name}")
        for name in names:
            instruct(store, name, f"Rule of {name}")
    found = [rules(store, one) for one in ("shop", "blog", repo("next", SSH))]
    assert found == [["Rule of shop"], ["Rule of blog"], []]


def test_clones_that_all_take_a_new_remote_stay_together(store):
    instruct(store, one := repo("one", SSH))
    rules(store, two := repo("two", SSH))
    for folder in (one, two):
        repoint(folder, FORK)
        rules(store, folder)
    assert rules(store, one) == rules(store, two) == [RULE]


@pytest.mark.parametrize("first", ["app", "copy"])
def test_a_local_clone_stays_with_the_repository_that_it_was_made_from(store, home, first):
    git(home, "clone", app := repo("app"), "copy")
    instruct(store, first)
    assert rules(store, "copy") == rules(store, "app") == [RULE]
    git(app, "remote", "add", "origin", SSH)
    assert rules(store, "app") == [RULE]
    app.rename(home / "app-old")
    instruct(store, repo("app"), "Use tabs")
    git(home, "clone", app, "later")
    assert rules(store, "copy") == rules(store, "app-old") == [RULE]
    assert rules(store, "later") == rules(store, "app") == ["Use tabs"]


def test_clones_of_a_bare_repository_and_of_each_other_are_one_project(store, home):
    git(home, "init", "--bare", "server.git")
    for name in ("one", "two"):
        git(home, "clone", "server.git", name)
    instruct(store, "one")
    assert rules(store, "two") == rules(store, "server.git") == [RULE]
    instruct(store, repo("a", str(repo("b", str(home / "a")))), "Use tabs")
    assert rules(store, "a") == rules(store, "b") == ["Use tabs"]


def test_a_repository_in_place_of_a_plain_folder_inherits_its_project(store, home):
    (notes := home / "notes").mkdir()
    instruct(store, notes)
    notes.rmdir()
    assert rules(store, repo("notes", SSH)) == rules(store, repo("again", HTTPS)) == [RULE]


def offered(esfis):
    (check,) = (c for c in esfis("--doctor", "--json")["checks"] if c["check"] == "projects")
    return shlex.split(check["fix"].rpartition("run: esfis ")[2]) if check["fix"] else None


@pytest.mark.parametrize("is_used", [False, True])
def test_the_doctor_offers_to_merge_a_clone_that_took_another_remote(store, esfis, is_used):
    instruct(store, one := repo("one", SSH))
    rules(store, two := repo("two", SSH))
    assert offered(esfis) is None
    repoint(two, FORK)
    if is_used:
        store.remember("Saved apart", project="current", caller=at(two))
    assert rules(store, two) == []
    esfis(*offered(esfis))
    assert (rules(store, one), rules(store, two), offered(esfis)) == ([RULE], [RULE], None)


def jujutsu(path, *, is_colocated):
    """A repository and a second workspace, as jj 0.40 lays them out."""
    store = (folder := Path.home() / path) / ".jj/repo/store"
    store.mkdir(parents=True)
    git(folder, "init", *([] if is_colocated else ["--bare", store / "git"]))
    git(folder if is_colocated else store / "git", "remote", "add", "origin", SSH)
    (store / "git_target").write_text("../../../.git" if is_colocated else "git")
    (workspace := folder.with_name("fix") / ".jj").mkdir(parents=True)
    (workspace / "repo").write_text(f"../../{folder.name}/.jj/repo")
    return folder, workspace.parent


@pytest.mark.parametrize("is_colocated", [False, True])
def test_a_jj_workspace_belongs_to_its_repository(store, is_colocated):
    folder, workspace = jujutsu("infra", is_colocated=is_colocated)
    assert instruct(store, workspace / "src").memory.project_id == str(folder)
    assert rules(store, folder) == rules(store, repo("clone", HTTPS)) == [RULE]


def test_a_workspace_that_was_a_project_keeps_its_rules_and_can_be_merged(store, esfis, home):
    (home / "fix").mkdir()
    instruct(store, "fix")
    folder, workspace = jujutsu("infra", is_colocated=True)
    assert rules(store, workspace) == [RULE]
    esfis(*offered(esfis))
    assert rules(store, folder) == [RULE]


def test_a_plain_folder_keeps_its_rules_when_a_repository_is_made_around_it(store, home):
    (home / "site/docs/api").mkdir(parents=True)
    instruct(store, "site/docs")
    instruct(store, site := repo("site"), "Use tabs")
    assert rules(store, "site/docs") == rules(store, "site/docs/api") == ["Use tabs", RULE]
    assert rules(store, site) == ["Use tabs"]


def test_credentials_are_never_stored(store, home):
    url = "https://ana:xylocarp@github.com/acme/infra.git"
    instruct(store, repo("infra", url))
    instruct(store, home, "Use tabs", project="https://xylocarp@gitlab.com/acme/web")
    assert [project.remote for project in store.projects()] == [None, "github.com/acme/infra"]
    store.close()
    assert not [p for p in (home / ".esfis").iterdir() if b"xylocarp" in p.read_bytes()]


def test_a_first_release_store_learns_its_remotes(home, log):
    folders = [repo("infra", SSH), repo("second", HTTPS)]
    log.parent.mkdir()
    lines = (
        {"at": "2026-09-01", "id": id, "op": "add", "kind": "instruction", "text": f"Rule {id}"}
        | {"project": str(folder), "project_name": folder.name, "v": 1}
        for id, folder in enumerate(folders, 1)
    )
    log.write_text("".join(json.dumps(line) + "\n" for line in lines))
    with Store() as store:
        assert rules(store, folders[0]) == ["Rule 2", "Rule 1"]
        for folder in folders:
            folder.rename(home / f"{folder.name}-moved")
        assert rules(store, repo("third", HTTPS)) == ["Rule 2", "Rule 1"]


def test_a_rule_that_two_clones_each_had_is_delivered_once(home, log):
    folders = [repo("infra", SSH), repo("second", HTTPS), repo("other")]
    log.parent.mkdir()
    line = {"at": "2026-09-01", "op": "add", "kind": "instruction", "text": RULE, "v": 1}
    lines = (line | {"id": id, "project": str(one)} for id, one in enumerate(folders, 1))
    log.write_text("".join(json.dumps(line) + "\n" for line in lines))
    with Store() as store:
        inside, outside = (store.instructions(caller=at(one)) for one in ("infra", home))
    assert ([memory.id for memory in inside.delivered], inside.left_out) == ([2], 0)
    assert ([memory.id for memory in outside.delivered], outside.left_out) == ([2, 3], 0)


def test_a_submodule_gets_the_rules_around_it_and_a_nested_repository_does_not(store):
    git(library := repo("library"), "commit", "--allow-empty", "-m", "start")
    instruct(store, infra := repo("infra", SSH))
    git(infra, "submodule", "add", library, "vendor/library")
    instruct(store, "infra/vendor/library", "Keep the API stable")
    assert rules(store, "infra/vendor/library/src") == ["Keep the API stable", RULE]
    assert (rules(store, infra), rules(store, library)) == ([RULE], ["Keep the API stable"])
    assert rules(store, repo("infra/scratch")) == []


def test_a_subfolder_of_a_project_with_no_git_gets_its_rules(store, home):
    for folder in ("thesis/chapters/one", "thesis-old"):
        (home / folder).mkdir(parents=True)
    instruct(store, "thesis", "Cite in APA")
    assert (rules(store, "thesis/chapters/one"), rules(store, "thesis-old")) == (
        ["Cite in APA"],
        [],
    )


@pytest.mark.parametrize(
    "folder",
    [
        *("~/.claude", "~/.cursor", "~/.vscode/extensions/some", "~/AppData/Local/Programs/cursor"),
        *("~/Library/Application Support/Claude", "~/editor", "/tmp"),
        "/Applications/Claude.app/Contents/MacOS",
        *(
            pytest.param(folder, marks=not_on_windows("it is an ordinary folder there"))
            for folder in ("/usr/share/code", "/opt/Cursor", "/tmp/.mount_CursorAb/usr")
        ),
        *("C:\\Windows\\System32", "C:\\Program Files\\Cursor", "/mnt/c/WINDOWS/system32"),
    ],
)
def test_a_folder_where_nobody_works_is_no_project(store, home, folder):
    repo(".claude")  # some keep their settings in git
    (home / "editor/resources").mkdir(parents=True)
    (home / "editor/resources/app.asar").touch()
    with pytest.raises(InvalidInput, match="no current project"):
        store.remember("Use tabs", project="current", caller=Caller(folder=Path(folder)))


def test_work_in_an_unusual_place_is_still_a_project(store):
    folders = [
        repo(".config/nvim"),
        "Library/CloudStorage/Dropbox/thesis",
        "/usr/src/app",
        "windows",
    ]
    saved = [instruct(store, folder).memory.project for folder in folders]
    assert saved == ["nvim", "thesis", "app", "windows"]


@pytest.mark.parametrize(
    "name",
    [
        "billing_api",
        "Billing API",
        "acme/billing-api",
        "git@github.com:acme/billing-api.git",
        "hotfix",
    ],
)
def test_another_name_for_the_current_project_means_it(store, name):
    billing = repo("billing-api", "https://github.com/acme/billing-api")
    git(billing, "commit", "--allow-empty", "-m", "start")
    git(billing, "worktree", "add", "../hotfix")
    saved = instruct(store, billing, project=name)
    assert (saved.memory.project_id, saved.new_project) == (str(billing), None)


@pytest.mark.parametrize(
    ("name", "close"), [("billing", "billing-api"), ("biling-api", "billing-api"), ("garden", None)]
)
def test_a_name_that_means_no_project_is_saved_and_said(store, name, close):
    saved = instruct(store, billing := repo("billing-api"), project=name)
    assert (saved.status, saved.new_project, saved.close_project) == ("saved", name, close)
    assert instruct(store, billing, "Use tabs", project=name).new_project is None
    assert rules(store, billing) == []


@pytest.mark.parametrize("path", ["weeb", "elsewhere/web"])
def test_a_path_that_leads_nowhere_is_saved_and_said(store, home, path):
    instruct(store, web := repo("web"), "Use tabs")
    saved = instruct(store, home, project=str(home / path))
    assert saved.new_project == path
    store.merge_projects(saved.new_project, saved.close_project)
    assert rules(store, web) == [RULE, "Use tabs"]


def test_the_command_that_a_slip_offers_mends_it(esfis, monkeypatch):
    monkeypatch.chdir(repo("billing-api"))
    said = esfis("--add", RULE, "--instruction", "--project", "billing")
    assert "a new project was made" in said
    esfis(*said.split("run: esfis ")[1].split())
    assert (
        esfis("--add", "Use tabs", "--project", "billing", "--json")["memory"]["project"]
        == "billing-api"
    )
    assert [(p["name"], p["memories"]) for p in esfis("--projects", "--json")] == [
        ("billing-api", 2)
    ]


def test_a_merge_keeps_ids_leaves_one_of_each_text_and_survives_a_rebuild(
    store, database, set_clock
):
    one, two = repo("one", SSH), repo("two")
    store.remember(RULE, project=str(one))
    instruct(store, two)
    instruct(store, two, "use tabs")
    set_clock("2099-01-01T10:00")  # the later twin is kept, and a tie is decided by chance
    instruct(store, one, "Use tabs")
    instruct(store, one, "Plan first")
    for _ in range(2):
        assert store.merge_projects("one", "two").memories == 3
    assert [(m.id, m.superseded_by) for m in store.lineage(1)] == [(1, 2), (2, None)]
    store.close()
    database.unlink()
    with Store() as again:
        again.rebuild()
        assert counts(again) == {"two": 3}
        expected = ["Plan first", "Use tabs", RULE]
        assert rules(again, two) == rules(again, repo("clone", HTTPS)) == expected


def test_a_renamed_project_keeps_its_name_and_answers_to_both(store, home):
    instruct(store, infra := repo("infra", SSH))
    instruct(store, home, "Use tabs", project="web")
    assert store.rename_project("infra", "Ops").name == store.get(1).project == "Ops"
    infra.rename(home / "platform")
    assert rules(store, "platform") == [RULE]
    assert [store.memories(project=name).by_project for name in ("ops", "infra")] == [
        {"Ops": 1}
    ] * 2
    for old, new, cause in (
        ("nothing", "x", "no project 'nothing'"),
        ("Ops", "WEB", "merge the two"),
        ("Ops", "current", "cannot be called"),
        ("Ops", " ", "empty"),
    ):
        with pytest.raises(InvalidInput, match=cause):
            store.rename_project(old, new)
    with pytest.raises(InvalidInput, match="no project 'opz'"):
        store.merge_projects("web", "opz")


@pytest.mark.parametrize("old", ["old", "~/old"])
@pytest.mark.parametrize("new", ["new", "~/new"])
def test_stored_aliases_become_merges_once(store, home, configure, caplog, old, new):
    instruct(store, repo("old"))
    instruct(store, repo("new", SSH), "Use tabs")
    configure(project_aliases={new: old, "other": "odl"}, language="ca")
    for _ in range(2):
        with Store() as again:
            assert rules(again, "new") == rules(again, "old") == ["Use tabs", RULE]
            assert counts(again) == {"new": 2}
    assert json.loads((home / ".esfis/config.json").read_bytes()) == {"language": "ca"}
    assert ["'odl'" in record.message for record in caplog.records] == [True]
    assert any("odl" in path.read_text() for path in home.glob(".esfis/backups/config*"))


@pytest.mark.parametrize("old", ["infra", "~/infra"])
def test_an_alias_for_a_folder_that_moved_holds_after_the_upgrade(home, log, old):
    log.parent.mkdir()
    line = {"at": "2026-09-01", "id": 1, "op": "add", "kind": "instruction", "text": RULE, "v": 1}
    log.write_text(json.dumps(line | {"project": str(home / "infra"), "project_name": "infra"}))
    (log.parent / "config.json").write_text(json.dumps({"project_aliases": {"~/platform": old}}))
    platform = repo("platform", SSH)
    with Store() as store:
        assert rules(store, platform) == [RULE]
        assert rules(store, repo("infra")) == []


def test_an_alias_between_two_names_holds_after_the_upgrade(store, home, configure):
    instruct(store, home, project="infra")
    configure(project_aliases={"platform": "infra"})
    Store().close()
    assert rules(store, repo("platform")) == [RULE]
    assert store.memories(project="platform").total == store.memories(project="infra").total == 1


def test_a_project_whose_folder_is_gone_is_shown_with_what_to_do(store, esfis, home, monkeypatch):
    (thesis := home / "my thesis").mkdir()
    instruct(store, thesis)
    thesis.rename(home / "book")
    assert esfis("--projects", "--json") == [
        {"name": "my thesis", "id": str(thesis), "folders": [str(thesis)], "remote": None}
        | {"memories": 1, "missing": True, "sealed": False}
    ]
    (check,) = (c for c in esfis("--doctor", "--json")["checks"] if c["check"] == "projects")
    assert check["status"] == "warning"
    assert check["fix"] in esfis("--projects")
    assert check["fix"].endswith(f"esfis --merge-projects '{thesis}' current")
    monkeypatch.chdir(home / "book")
    assert esfis("--merge-projects", str(thesis), "current", "--json")["missing"] is False
    assert rules(store, "book") == [RULE]


def test_passing_through_a_folder_leaves_no_trace(store, home):
    instruct(store, repo("infra", SSH))
    rules(store, repo("private", "git@github.com:ana/diary"))
    assert "diary" not in (home / ".esfis/projects.json").read_text()


@pytest.mark.parametrize("damage", ["{", '{"projects": [{"key": 1, "name": []}]}', "[]"])
def test_a_damaged_list_of_projects_is_kept_aside_and_learnt_again(store, home, caplog, damage):
    instruct(store, infra := repo("infra", SSH))
    (home / ".esfis/projects.json").write_text(damage)
    assert rules(store, infra) == rules(store, repo("again", HTTPS)) == [RULE]
    assert [path.read_text() for path in home.glob(".esfis/backups/*")] == [damage]
    assert "damaged" in caplog.text


def claude_notes(folder, *, record):
    """A note that Claude Code made in `folder`, which need not exist."""
    home, path = Path.home(), str(Path.home() / folder)
    (notes := home / ".claude/projects" / encode(path) / "memory").mkdir(parents=True)
    (notes / "a.md").write_text(f"---\ndescription: {RULE}\ntype: feedback\n---\n")
    if record == "transcript":
        lines = [{"type": "summary"}, {"type": "user", "cwd": path + os.sep + "src"}]
        (notes.parent / "a.jsonl").write_text("\n".join(map(json.dumps, lines)))
    elif record == "settings":
        (home / ".claude.json").write_text(json.dumps({"projects": {path: {}}}))


@pytest.mark.parametrize("record", ["transcript", "settings"])
@pytest.mark.parametrize("is_deleted", [False, True])
@pytest.mark.parametrize(("right", "wrong"), [("a-b", "a/b"), ("k/평가", "k/웹앱")])
def test_notes_go_to_the_folder_that_claude_code_recorded(store, right, wrong, is_deleted, record):
    repo(wrong)
    if not is_deleted:
        repo(right)
    claude_notes(right, record=record)
    store.import_notes()
    assert (rules(store, wrong), rules(store, repo(right))) == ([], [RULE])


@pytest.mark.parametrize("folder", [tempfile.gettempdir(), ".claude", ".cache/tool"])
def test_notes_of_a_folder_that_is_no_project_apply_everywhere(store, home, folder):
    (home / ".cache/tool").mkdir(parents=True)
    claude_notes(folder, record="transcript")
    store.import_notes()
    assert (store.get(1).project, store.projects()) == (None, [])


def test_notes_with_no_record_join_no_later_folder_in_another_script(store):
    claude_notes("k/평가v2", record=None)
    store.import_notes()
    assert rules(store, repo("k/웹앱v2")) == []


def test_an_accent_does_not_stop_notes_from_finding_their_folder(store):
    claude_notes("façana", record=None)
    folder = repo("façana")
    store.import_notes()
    assert rules(store, folder) == [RULE]


@pytest.mark.parametrize(
    ("folder", "present"),
    [
        ("a-b", ["a-b", "a/b"]),
        ("k/평가", ["k/웹앱"]),
        ("k/평가v2", ["k/웹앱v2"]),
        ("평가/api", ["웹앱/api"]),
    ],
)
def test_notes_that_could_be_of_several_folders_go_to_none(store, folder, present):
    claude_notes(folder, record=None)
    folders = list(map(repo, present))
    assert store.import_notes().project_instructions == 1
    assert not any(rules(store, one) for one in folders)


@pytest.mark.parametrize("record", ["transcript", None])
def test_notes_of_a_removed_worktree_join_its_repository(store, record):
    claude_notes("r/.claude/worktrees/fix", record=record)
    folder = repo("r")
    store.import_notes()
    assert store.get(1).project_id == str(folder)
