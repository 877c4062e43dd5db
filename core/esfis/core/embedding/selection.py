"""Which embedder is in use, and what a user of Apple's is told about it."""

import os
import sys

from esfis.core.messages import Message
from esfis.core.settings import EMBEDDERS, Config, warn_once

VARIABLE = "ESFIS_EMBEDDER"

APPLE_LIMITS = Message(
    "Apple's embedder compares a question only with memories in the same language, and "
    "they must share a word. Catalan, and any other language that it lacks, is found by "
    "words alone."
)
ONNX_OFFER = (
    "To recall by meaning, and across languages, choose the multilingual model in Settings, or "
    'set "embedder" to "onnx" in config.json.'
)


def embedder(settings: Config) -> str:
    name = overriding() or settings.embedder
    if name == "system":
        return "apple" if sys.platform == "darwin" else "onnx"
    return name


def overriding() -> str:
    """The embedder that ESFIS_EMBEDDER names, which overrides the setting, or "" if it is unset."""
    name = os.environ.get(VARIABLE, "").strip().lower()
    if name and name not in EMBEDDERS:
        warn_once(f"{VARIABLE} must be onnx or apple, not {name[:40]!r}. It is ignored.")
        return ""
    return name
