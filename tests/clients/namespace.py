"""Runs tests of other people's programs in a network namespace that has only loopback."""

import shutil
import socket
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.support.homes import ROOT, shared_models

# The namespace of processes makes sure that nothing a program starts outlives the tests.
UNSHARE = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
ISOLATED = [*UNSHARE, "sh", "-c", 'ip link set lo up && "$@"', "sh"]


def run_tests(folder, program):
    """Exits with pytest's status, or refuses to run it. `program` is kept on the PATH."""
    sys.exit(call([sys.executable, "-m", "pytest", folder, *sys.argv[1:]], program))


def call(command, program, variables=None):
    """Returns the status of a command that has no network, a new home and few variables."""
    found = shutil.which(program) or sys.exit(f"The tests were not run: {program} is missing.")
    bare = {"PATH": f"{Path(found).parent}:/usr/bin:/bin:/usr/sbin:/sbin", "LANG": "C.UTF-8"}
    has_unshare = shutil.which("unshare", path=bare["PATH"])
    if not has_unshare or subprocess.call([*ISOLATED, "true"], env=bare):
        sys.exit(
            "The tests were not run, because the network cannot be isolated here. "
            "That takes Linux, unshare, ip, and permission to create user namespaces."
        )
    models = str(shared_models())  # it may need downloading, which only works out here
    with TemporaryDirectory() as home:
        bare |= {"HOME": home, "ESFIS_TEST_MODEL_DIR": models, "ORT_DISABLE_TELEMETRY": "1"}
        return subprocess.call([*ISOLATED, *command], env=bare | (variables or {}), cwd=ROOT)


def require(target):
    """Stops pytest if it was started outside the namespace. `target` is the Makefile's."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.exit(f"These tests must have no network. Run them with make {target}.", 1)
