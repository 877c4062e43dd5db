"""formats/ has a folder in each released format. Every later release must join them, unedited."""

import json
import re
import shutil
from pathlib import Path

import pytest

from esfis.core.sync import encryption
from tests.durability.test_formats import FORMATS as STORES
from tests.support.homes import ROOT
from tests.sync.devices import PASSPHRASE, Device, files_of

FORMATS = Path(__file__).with_name("formats")


def test_each_format_has_its_folder():
    assert sorted(int(one.name) for one in FORMATS.iterdir()) == [*range(1, encryption.FORMAT + 1)]


@pytest.mark.parametrize(
    ("folder", "store", "conflicts", "in_botiga"),
    [
        ("1", "3", 1, ["Deploys go out on Friday", "Deploys go out on Monday"]),
        ("2", "4", 0, ["Indent with tabs", "Staging listens on port 5435"]),
    ],
)
def test_a_folder_gives_what_its_computers_had(home, no_model, folder, store, conflicts, in_botiga):
    shutil.copytree(FORMATS / folder, home / "folder")
    shutil.copytree(STORES / store, home / "desktop")
    keys = json.loads((home / "desktop/sync.json").read_bytes())
    (home / "desktop/sync.json").write_text(json.dumps(keys | {"folder": str(home / "folder")}))
    with (
        Device(home / "new", home / "folder") as new,
        Device(home / "desktop", home / "folder") as desktop,
    ):
        synced = new.joined().sync()
        assert (synced.conflicts, synced.problems) == (conflicts, ())
        assert new.state() == desktop.state()
        assert {m.uid: m.end_cause for m in new.every()} == {
            m.uid: m.end_cause for m in desktop.every()
        }
        assert new.texts(project="Botiga") == in_botiga
        assert (desktop.sync().received, desktop.sync().problems) == (0, ())


def test_the_manuals_reader_opens_it():
    (program,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/reference/files.md").read_text("utf-8"), re.S
    )
    exec(program, names := {})
    content = names["read"](files_of(FORMATS / "2")[0].read_bytes(), PASSPHRASE)
    assert content.keys() == {"device_id", "device", "at", "records", "v"}
    assert content["device"] in ("laptop", "desktop")
