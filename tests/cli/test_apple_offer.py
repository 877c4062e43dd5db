import json

import pytest

from esfis.app.main import main


@pytest.fixture
def offers(mac, capsys):
    def run(*arguments):
        assert main(arguments) == 0
        return "choose the multilingual model" in capsys.readouterr().err

    return run


@pytest.mark.parametrize(("language", "is_due"), [("ca-ES", True), ("es-MX", False), ("en", False)])
def test_the_first_run_offers_it_to_those_whom_apple_leaves_out(
    mac, offers, home, language, is_due
):
    mac.preferred = [language, "en-US"]
    assert offers("--add", "Staging is on port 5434") == is_due
    assert not offers("--add", "The office is in Reus")
    settings = json.loads((home / ".esfis/config.json").read_bytes())
    assert "Catalan" in settings["embedder_note"]


def test_an_import_offers_it_when_the_notes_cannot_be_read(offers, home):
    for name, text, is_due in (
        ("a", "The office is in Reus", False),
        ("b", "Viu amb els avis", True),
    ):
        (home / f"{name}.md").write_text(f"---\ndescription: {text}\n---\n")
        assert offers("--import", str(home / f"{name}.md")) == is_due


def test_the_doctor_says_what_apple_cannot_do(mac, esfis):
    mac.preferred = ["ca-ES"]
    (model,) = [one for one in esfis("--doctor", "--json")["checks"] if one["check"] == "model"]
    assert model["status"] == "warning"
    assert "Catalan" in model["detail"]
    assert '"embedder" to "onnx"' in model["fix"]
