"""The model's download, in the foreground."""

from esfis.app.cli import output
from esfis.core import ModelUnavailable, Store, StoreError


def prepare(store: Store) -> None:
    """A failure is only reported, since every command can go on by words."""
    try:
        with output.progress() as report:
            store.prepare(report)
    except (ModelUnavailable, StoreError) as error:
        output.warn(str(error))
