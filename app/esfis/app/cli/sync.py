"""The commands that start, run and stop sync."""

import getpass
import os
import sys
from argparse import Namespace

from esfis.app.cli import output
from esfis.app.cli.model import prepare
from esfis.app.cli.output import Output
from esfis.core import InvalidInput, Store, health
from esfis.core.types import inputs, lines

VARIABLE = "ESFIS_SYNC_PASSPHRASE"


def sync(store: Store, options: Namespace, out: Output) -> object:
    from esfis.core.sync import join  # loads the encryption

    folder = None if options.sync is True else options.sync
    passphrase = None if folder is None else _passphrase(join.folder_is(store.context, folder))
    with output.progress() as report:
        synced = store.sync(folder, passphrase, progress=report)
    if not synced.failed:
        out.say(f"Sent {lines.counted(synced.sent, 'change')}, and received {synced.received:,}.")
    for line in lines.sync_state(synced):
        out.say(line)
    if synced.conflicts:
        out.say(f"{lines.conflicts(synced.conflicts)} See esfis --review")
    for problem in synced.problems:
        output.warn(problem)
    if misplaced := health.misplaced_home(store.context):
        output.warn(f"{misplaced.detail} {misplaced.fix}")
    if synced.received:
        prepare(store, has_imported=True)
    if synced.failed:
        raise output.PartlyFailed(synced)
    return synced


def unsync(store: Store, options: Namespace, out: Output) -> object:
    if stopped := store.unsync():
        out.say("Sync is off. This computer keeps its memories, and the folder is left as it is.")
    else:
        out.say("Sync was not on.")
    return {"stopped": stopped}


def _passphrase(folder_is: str) -> str | None:
    passphrase = os.environ.get(VARIABLE)
    if passphrase is None and folder_is != "joined":
        passphrase = _ask(twice=folder_is == "new")
    if folder_is == "new" and passphrase and len(passphrase) < inputs.GOOD_PASSPHRASE_CHARS:
        output.warn("That passphrase is short. Whoever gets the folder can try to guess it.")
    return passphrase


def _ask(*, twice: bool) -> str:
    if not sys.stdin.isatty():
        raise InvalidInput(f"A passphrase is needed. Run this in a terminal, or set {VARIABLE}.")
    try:
        if not twice:
            return getpass.getpass("The folder's passphrase: ")
        output.warn("Choose a passphrase of several words. Your other computers will need it.")
        passphrase = getpass.getpass("Passphrase: ")
        if getpass.getpass("Once more: ") != passphrase:
            raise InvalidInput("The two passphrases differ. Nothing was changed.")
    except EOFError:
        raise InvalidInput("No passphrase was given. Nothing was changed.") from None
    return passphrase
