"""Runs one command, and reports it as text or as JSON, with an exit code."""

import io
import os
import sys
from argparse import Namespace

from esfis.app import __version__
from esfis.app.cli import output
from esfis.app.cli.commands import Command, function_of
from esfis.app.cli.output import Output
from esfis.core import EsfisError
from esfis.core.types import lines


def run(command: Command, options: Namespace) -> int:
    out = _for_stdout(silent=bool(options.json))
    status = 0
    try:
        try:
            result = _dispatch(command, options, out)
        except output.PartlyFailed as failure:
            result, status = failure.result, 1
        if options.json:
            print(lines.json_text(result))
        sys.stdout.flush()
    except EsfisError as error:
        output.warn(str(error))
        return 1
    except OSError as error:  # the store raises EsfisError, so writing to stdout has failed
        # Python flushes stdout as it exits, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # a reader such as head has seen enough
            output.warn(str(error))
            return 1
    return status


def _dispatch(command: Command, options: Namespace, out: Output) -> object:
    if command.flag == "--version":
        out.say(f"esfis {__version__}")
        return {"version": __version__}
    function = function_of(command)
    if not command.opens_store:
        return function(options, out)
    from esfis.core import Store  # loads SQLAlchemy, which takes most of a start
    from esfis.core.sync.background import BackgroundSync

    with Store(source="cli") as store:
        background = BackgroundSync(store.context)
        try:
            return function(store, options, out)
        finally:
            if command.sends and (problem := background.send_briefly()):
                output.warn(problem)


def _for_stdout(*, silent: bool) -> Output:
    is_terminal = sys.stdout.isatty()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if is_terminal else "utf-8", errors="replace")
    if isinstance(sys.stderr, io.TextIOWrapper) and not sys.stderr.isatty():
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")
    if silent:
        return output.Silence()
    if is_terminal:
        from esfis.app.cli.terminal import Terminal

        return Terminal()
    return Output()
