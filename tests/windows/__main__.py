"""Runs the test suite on a Windows Python under Wine. Arguments are passed on to pytest."""

import sys

from tests.windows import gaps, wine

wine.prepare()
left_out = [f"--deselect={test}" for tests in gaps.TESTS.values() for test in tests]
sys.exit(wine.python("-m", "pytest", "-p", "tests.windows.linux_git", *left_out, *sys.argv[1:]))
