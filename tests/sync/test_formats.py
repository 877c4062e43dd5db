"""formats/ has a folder in each released format. Every later release must join them, unedited."""

import json
import re
import shutil
from pathlib import Path

from esfis.core.sync import encryption
from tests.durability.test_formats import FORMATS as STORES
from tests.support.homes import ROOT
from tests.sync.devices import PASSPHRASE, Device, files_of

FORMATS = Path(__file__).with_name("formats")


def test_each_format_has_its_folder():
    assert sorted(int(one.name) for one in FORMATS.iterdir()) == [*range(1, encryption.FORMAT + 1)]


def test_the_first_format_gives_what_its_computers_had(home, no_model):
    shutil.copytree(FORMATS / "1", home / "folder")
    shutil.copytree(STORES / "3", home / "desktop")
    keys = json.loads((home / "desktop/sync.json").read_bytes())
    (home / "desktop/sync.json").write_text(json.dumps(keys | {"folder": str(home / "folder")}))
    with (
        Device(home / "new", home / "folder") as new,
        Device(home / "desktop", home / "folder") as desktop,
    ):
        synced = new.joined().sync()
        assert (synced.conflicts, synced.problems) == (1, ())
        assert new.state() == desktop.state()
        assert new.texts(project="Botiga") == [
            "Deploys go out on Friday",
            "Deploys go out on Monday",
        ]
        assert (desktop.sync().received, desktop.sync().problems) == (0, ())


def test_the_manuals_reader_opens_it():
    (program,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/sync.md").read_text("utf-8"), re.S
    )
    exec(program, names := {})
    parcel = names["read"](files_of(FORMATS / "1")[0].read_bytes(), PASSPHRASE)
    assert parcel.keys() == {"device_id", "device", "at", "records"}
    assert parcel["device"] in ("laptop", "desktop")
