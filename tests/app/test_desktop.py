import os
import shutil
import subprocess
import sys
import time

import pytest

from tests.support import virtual_screen

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")

ESFIS = [sys.executable, "-m", "esfis"]


def environment(**variables):
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    return {name: value for name, value in os.environ.items() if name not in screens} | variables


@pytest.mark.parametrize(
    ("variables", "cause"),
    [({}, "no display"), ({"QT_QPA_PLATFORM": "xcb"}, "could not connect to display")],
)
def test_with_no_display_it_explains_itself(variables, cause):
    ran = subprocess.run(ESFIS, env=environment(**variables), capture_output=True, text=True)
    assert ran.returncode == 1
    assert cause in ran.stderr
    assert "esfis --help" in ran.stderr


@pytest.mark.skipif(not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb")
def test_a_memory_is_added_by_keyboard_in_a_real_window(log):
    with virtual_screen() as display:
        variables = environment(DISPLAY=display)

        def press(*keys):
            subprocess.run(["xdotool", *keys], env=variables, check=True, timeout=60)

        def focus(title):
            press("search", "--sync", "--onlyvisible", "--name", title, "windowfocus", "--sync")

        def until(condition, action):
            deadline = time.monotonic() + 60
            while not condition():
                assert time.monotonic() < deadline
                action()
                time.sleep(0.3)

        def editor_is_open():
            search = ["xdotool", "search", "--onlyvisible", "--name", "New memory"]
            return not subprocess.run(search, env=variables).returncode

        with subprocess.Popen(
            ESFIS, env=variables | {"LANGUAGE": "en", "LC_ALL": "C.UTF-8"}
        ) as window:
            try:
                focus("^esfis$")
                until(editor_is_open, lambda: press("key", "ctrl+n"))
                focus("New memory")
                press("type", "Plays the oboe")
                press("key", "ctrl+Return")
                until(lambda: not editor_is_open(), lambda: None)
                focus("^esfis$")
                until(lambda: window.poll() is not None, lambda: press("key", "ctrl+q"))
            finally:
                window.kill()
    assert window.returncode == 0
    assert "Plays the oboe" in log.read_text()
