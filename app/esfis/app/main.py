"""The one entry point. Each front end is imported only when it is the one that runs."""

import logging
import os
import sys
from collections.abc import Sequence

from esfis.app.cli import arguments


def main(argv: Sequence[str] | None = None) -> int:
    # The matrices are small, and OpenBLAS's spinning threads would take cores from the model.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    logging.basicConfig(format="esfis: %(message)s")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")  # esfis reports a failed download itself
    if sys.platform == "win32":
        from esfis.app.install import build

        build.adopt_recorded_variables()
    if "--hook" in (words := sys.argv[1:] if argv is None else argv) and "--help" not in words:
        # A hook skips argument parsing, because a usage error would reject the user's prompt.
        from esfis.app.hooks import command

        command.run(words)
    try:
        options = arguments.parse(argv)
        if options.remote is not None:
            from esfis.app.mcp import remote

            remote.serve(options.remote)
        if options.command not in ("version", "install") and not options.dry_run:
            _keep_installed_copy_current()
        if options.command == "window":
            from esfis.app.desktop import open_window

            open_window()
        if options.command == "mcp":
            from esfis.app.mcp.server import serve

            serve()
        from esfis.app.cli.runner import run

        return run(options)
    except KeyboardInterrupt:
        return 130


def _keep_installed_copy_current() -> None:
    from esfis.app.install import launcher
    from esfis.core.util.home import Home

    launcher.keep_current(Home.locate())
