import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from tests.support.homes import ROOT


@pytest.fixture(autouse=True)
def _scripts(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "packaging")


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="builds an ELF")
def test_a_library_that_is_not_in_the_bundle_stops_the_build(home):
    import libraries

    (home / "a.c").write_text("int a(void) { return 1; }")
    (home / "b.c").write_text("int a(void); int b(void) { return a(); }")
    subprocess.run(["cc", "-shared", "-fPIC", "a.c", "-o", "liba.so"], check=True)
    subprocess.run(["cc", "-shared", "-fPIC", "b.c", "-o", "libb.so", "-L.", "-la"], check=True)
    needed, user = ((name, str(home / name), "BINARY") for name in ("liba.so", "libb.so"))
    libraries.check([needed, user])
    with pytest.raises(SystemExit, match=r"liba\.so, for libb\.so"):
        libraries.check([user])


def test_the_api_sets_of_windows_need_no_file(monkeypatch):
    import libraries

    needed = {("api-ms-win-core-path-l1-1-0.dll", None), ("MSVCP140.dll", None)}
    monkeypatch.setattr(libraries.bindepend, "get_imports", lambda _: needed)
    monkeypatch.setattr(libraries, "sys", SimpleNamespace(platform="win32", exit=sys.exit))
    with pytest.raises(SystemExit, match=r"libraries:\n  MSVCP140\.dll, for a\.pyd$"):
        libraries.check([("a.pyd", "a.pyd", "EXTENSION")])


@pytest.mark.parametrize(("system", "magic"), [("win32", b"\0\0\1\0"), ("darwin", b"icns")])
def test_the_icon_is_made_for_each_system(home, system, magic):
    import icon

    assert icon.render(home, system).read_bytes().startswith(magic)
