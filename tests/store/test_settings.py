import json

import pytest

from esfis.core import InvalidInput
from esfis.core.observe.provider import Provider
from esfis.core.settings import _RULES, Config, update
from esfis.core.util.home import Home


@pytest.fixture
def path(store):
    return Home.locate().config


@pytest.mark.parametrize("data", [b"", b" \r\n", b"\xef\xbb\xbf\n", "\n".encode("utf-16")])
def test_a_blank_file_has_no_settings(path, data):
    path.write_bytes(data)
    assert Config.load(Home.locate()) == Config()
    assert update(Home.locate(), {"language": "ca"}) == Config(language="ca")


@pytest.mark.parametrize("key", _RULES)
def test_a_bad_value_is_logged_once_and_leaves_the_rest_working(store, path, key, caplog):
    path.write_text(json.dumps({"language": "ca", key: [1]}))
    settings = Config.load(Home.locate())
    assert (list(settings.problems), getattr(settings, key)) == ([key], getattr(Config(), key))
    assert key == "language" or settings.language == "ca"
    store.remember("Plays the oboe")
    assert store.memories().total == len(store.recall("oboe").memories) == 1
    assert caplog.text.count(f'"{key}" must be') == 1


@pytest.mark.parametrize("data", [b"{", b"[]", b"\xff{}"])
def test_a_file_that_does_not_parse_is_never_overwritten(store, path, data, caplog):
    path.write_bytes(data)
    store.remember("Plays the oboe")
    assert (store.memories().total, len(caplog.records)) == (1, 1)
    assert Provider.of(store.context.config).problem
    with pytest.raises(InvalidInput, match=r"config\.json"):
        store.context.configure({"language": "ca"})
    assert path.read_bytes() == data


def test_what_a_default_could_harm_is_refused(store, configure, home):
    (home / "note.md").write_text("---\ndescription: Keeps bees\n---\nTwo hives.\n")
    configure(correct_threshold="high", refresh_imports="no")
    store.remember("Plays the oboe")
    with pytest.raises(InvalidInput, match="correct_threshold"):
        store.correct("Plays the flute", query="Plays the oboe")
    assert store.correct("Plays the flute", id=1).memory.id == 2
    assert store.import_notes(home / "note.md").added == 1
    with pytest.raises(InvalidInput, match="refresh_imports"):
        store.refresh_imports()


def test_a_misspelt_key_is_a_problem_and_a_newer_one_is_not(store, configure):
    configure(observe_providr="ollama")
    assert 'Did you mean "observe_provider"' in Provider.of(store.context.config).problem
    configure(observe_providr="ollama", observe_provider="ollama", observe_language="ca")
    assert store.context.config.problems == {}


def test_an_update_checks_only_what_it_changes(store, path, configure):
    configure(observe_provider="olama")
    assert store.context.configure({"language": "ca"}).language == "ca"
    assert json.loads(path.read_bytes()) == {"observe_provider": "olama", "language": "ca"}
