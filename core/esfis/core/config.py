"""The user's settings, from config.json."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from esfis.core.errors import InvalidInput


@dataclass(frozen=True)
class Config:
    correct_threshold: float = 0.8  # the score at which a correction by query acts
    project_aliases: Mapping[str, str] = field(default_factory=dict)  # new folder: old folder
    refresh_imports: bool = True


_RULES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "correct_threshold": (
        "a number from 0 to 1",
        lambda value: type(value) in (int, float) and 0 <= value <= 1,
    ),
    "refresh_imports": ("true or false", lambda value: isinstance(value, bool)),
    "project_aliases": (
        'an object such as {"/new/folder": "/old/folder"}',
        lambda value: isinstance(value, dict) and all(isinstance(v, str) for v in value.values()),
    ),
}


def load(path: Path) -> Config:
    """Keys that this release does not know are ignored: a newer one may have written them."""
    try:
        settings = json.loads(path.read_bytes())
    except FileNotFoundError:
        return Config()
    except (OSError, ValueError, RecursionError) as error:
        raise InvalidInput(f"Cannot read {path}: {error}") from error
    if not isinstance(settings, dict):
        raise InvalidInput(f"{path} must hold a JSON object.")
    known = {key: value for key, value in settings.items() if key in _RULES}
    for key, value in known.items():
        expected, is_valid = _RULES[key]
        if not is_valid(value):
            raise InvalidInput(f'In {path}, "{key}" must be {expected}.')
    return Config(**known)
