import tomllib

import pytest
from packaging.requirements import Requirement

from esfis.core import ModelUnavailable
from esfis.core.embedding import model
from tests.support.homes import ROOT


@pytest.mark.parametrize(
    ("system", "machine", "python", "release"),
    [
        ("linux", "x86_64", "3.14", "pinned"),
        ("darwin", "arm64", "3.14", "pinned"),
        ("darwin", "x86_64", "3.13", "1.23.2"),
        ("darwin", "x86_64", "3.14", None),
    ],
)
def test_each_platform_asks_for_an_onnxruntime_that_it_has(system, machine, python, release):
    def asked(lines):
        platform = {"sys_platform": system, "platform_machine": machine, "python_version": python}
        found = (Requirement(line) for line in lines if line.startswith("onnxruntime"))
        return [r.specifier for r in found if not r.marker or r.marker.evaluate(platform)]

    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    wanted = asked(project["dependencies"])
    pins = asked((ROOT / "packaging/constraints.txt").read_text("utf-8").splitlines())
    if release == "pinned":
        assert len(wanted) == len(pins) == 1
    else:
        assert (wanted, pins) == ([f"=={release}"] if release else [], [])


def test_without_onnxruntime_nothing_is_downloaded_and_words_work(
    no_model, real_store, monkeypatch
):
    monkeypatch.setattr(model, "find_spec", lambda _: None)
    with pytest.raises(ModelUnavailable, match=r"words alone.*Intel Mac"):
        real_store.prepare()
    real_store.remember("Plays the oboe")
    assert real_store.recall("oboe").memories
