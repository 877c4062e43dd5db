import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from esfis.core import ModelUnavailable, Store, settings
from esfis.core.embedding import selection

ENGLISH = "The staging database is in Frankfurt"
SPANISH = "Las copias del servidor se hacen los lunes"
CATALAN = "La meva germana viu amb els avis a Girona"


def found(store, question):
    return [match.memory.text for match in store.recall(question).memories]


def spaces(database):
    with closing(sqlite3.connect(database)) as db:
        return db.execute("SELECT space, length(vector) FROM vectors ORDER BY seq").fetchall()


@pytest.fixture
def filled(mac):
    with Store() as store:
        for text in (ENGLISH, SPANISH, CATALAN):
            store.remember(text)
        yield store


def test_a_mac_uses_apple_unless_the_setting_or_the_environment_says_otherwise(monkeypatch, caplog):
    monkeypatch.delenv("ESFIS_EMBEDDER", raising=False)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "linux")
        assert selection.embedder(settings.Config()) == "onnx"
        patch.setattr(sys, "platform", "darwin")
        assert selection.embedder(settings.Config()) == "apple"
        assert selection.embedder(settings.Config(embedder="onnx")) == "onnx"
    monkeypatch.setenv("ESFIS_EMBEDDER", "apple")
    assert selection.embedder(settings.Config(embedder="onnx")) == "apple"
    monkeypatch.setenv("ESFIS_EMBEDDER", "bert")
    assert selection.embedder(settings.Config(embedder="apple")) == "apple"
    assert "ESFIS_EMBEDDER must be onnx or apple" in caplog.text


def test_vectors_carry_their_language_and_revision_and_nothing_is_downloaded(
    no_model, filled, database, home
):
    filled.prepare()
    assert spaces(database) == [("en/1/512", 516), ("es/1/640", 644), (None, 0)]
    assert filled.is_prepared()
    assert not (home / "models").exists()


def test_each_language_is_found_and_only_by_a_shared_word(filled):
    assert found(filled, "Where is the staging database?") == [ENGLISH]
    assert found(filled, "¿Cuándo se hacen las copias?") == [SPANISH]
    assert found(filled, "On viu la meva germana?") == [CATALAN]
    assert found(filled, "Who is in Girona?") == [CATALAN]
    assert found(filled, "How do the volcanoes form?") == []


def test_spaces_of_one_width_are_still_kept_apart(mac):
    mac.dimensions["es"] = 512
    with Store() as store:
        store.remember("The server is in Frankfurt")
        store.remember("Los servidores están en Frankfurt")
        explanations = store.recall("What is in Frankfurt?", explain=True).explanations
    signals = {one.memory.id: one.signals for e in explanations for one in e.considered}
    assert "relative_meaning" in signals[1]
    assert "relative_meaning" not in signals[2]


def test_what_it_cannot_read_is_said_and_is_not_tried_again(filled, mac):
    filled.remember("It is what it is")  # English, and no vector
    mac.embedded.clear()
    assert filled.recall("Where is the database?").notice is None
    assert mac.embedded == ["Where is the database?"]
    assert '"embedder" to "onnx"' in filled.recall("On viu la meva germana?").notice


def test_a_new_revision_or_language_has_the_store_embedded_again(filled, mac, database):
    mac.revision, mac.dimensions = 2, {"en": 512}
    with Store() as store:
        assert not store.is_prepared()
        store.prepare()
        assert found(store, "¿Cuándo se hacen las copias?") == [SPANISH]
    assert spaces(database)[3:] == [(None, 0), (None, 0), ("en/2/512", 516)]


def test_similar_memories_go_by_words(filled):
    assert not filled.remember("The cat is called Mixa").similar
    similar = filled.remember("The staging database is in Dublin").similar
    assert [match.memory.text for match in similar] == [ENGLISH]


def test_threads_share_one_worker(filled):
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda _: found(filled, "Where is the staging database?"), range(8))
    assert list(answers) == [[ENGLISH]] * 8


def test_a_running_store_follows_a_switch_to_the_multilingual_model(filled, configure):
    assert found(filled, "Where does my sister live?") == []
    configure(embedder="onnx")
    assert not filled.is_prepared()
    assert found(filled, "Where does my sister live?")[0] == CATALAN


@pytest.mark.skipif(sys.platform == "darwin", reason="it is there")
def test_elsewhere_choosing_apple_leaves_words_and_says_why(real_store, monkeypatch):
    monkeypatch.setenv("ESFIS_EMBEDDER", "apple")
    real_store.remember(ENGLISH)
    assert found(real_store, "staging database") == [ENGLISH]
    with pytest.raises(ModelUnavailable, match="needs macOS"):
        real_store.prepare()


@pytest.mark.skipif(sys.platform != "darwin", reason="NLEmbedding is part of macOS")
class TestOnMacOS:
    def test_a_paraphrase_is_closer_than_another_subject(self):
        from esfis.core.embedding.apple import Apple

        texts = ["My dog is sleeping.", "The puppy is having a nap.", "Interest rates rose today."]
        dog, puppy, rates = Apple().embed(texts)
        assert dog.space == puppy.space == rates.space
        assert dog.space.startswith("en/")
        assert dog.space.endswith(f"/{len(dog.vector)}")
        assert dog.vector @ puppy.vector > dog.vector @ rates.vector

    def test_the_three_languages_are_recalled(self, real_store, monkeypatch):
        monkeypatch.delenv("ESFIS_EMBEDDER")
        for text in (ENGLISH, SPANISH, CATALAN):
            real_store.remember(text)
        assert real_store.context.model.tag.startswith("apple:")
        assert found(real_store, "Where is the staging database?") == [ENGLISH]
        assert found(real_store, "¿Cuándo se hacen las copias?") == [SPANISH]
        assert found(real_store, "On viu la meva germana?") == [CATALAN]
        assert found(real_store, "How do volcanoes form?") == []
