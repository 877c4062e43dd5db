import json

import pytest

from esfis.app.main import main


@pytest.fixture
def esfis(capsys):
    """Runs the command line in this process, which spares each call an interpreter's start."""

    def run(*arguments, code=0, partly=False):
        try:
            status = main(arguments)
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        assert status == (1 if partly else code), err
        if code:
            assert not out
            return err
        return json.loads(out) if "--json" in arguments else out

    return run
