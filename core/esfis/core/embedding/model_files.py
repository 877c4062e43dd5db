"""Names the converted model's files, and checks that they are complete and undamaged."""

import hashlib
import json
import os
import zlib
from contextlib import suppress
from pathlib import Path

from esfis.core.util import files

REPOSITORY = "ibm-granite/granite-embedding-97m-multilingual-r2"
REVISION = "d0638e6c9b1f30388df3fd3187951b547c422883"
# Raise the last number when the conversion changes, so that the model is made again.
NAME = f"granite-97m-r2-{REVISION[:8]}-1"
# Only this many tokens of a text are embedded. All its words are still in the word index.
MAX_TOKENS = 256

GRAPH = "model.onnx"
WEIGHTS = "weights.bin"
VOCABULARY = "vocabulary.db"
CHECKSUMS = "checksums.json"

# This file holds the mean vectors and the whitening matrix. It ships with esfis, and is made by
# tests/tools/fit_space.py.
SPACE_FILE = Path(__file__).with_name("space.npz")
# The executable keeps the converted model in this folder. No other installation has it.
BUNDLED = Path(__file__).with_name("bundled_model")

# A verified file is given this modification time, and is not read again while it keeps it.
_VERIFIED_AT = 1_750_000_000


def tag() -> str:
    """The tag that identifies the vectors. It depends on both the model and the space file."""
    return f"{NAME}/{zlib.crc32(SPACE_FILE.read_bytes()):08x}"


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def seal(folder: Path) -> None:
    """Sync a newly converted model's files to disk, and then record their sizes and checksums."""
    checksums = {}
    for name in (GRAPH, WEIGHTS, VOCABULARY):
        with (folder / name).open("r+b") as file:
            files.sync(file)
        (folder / name).chmod(0o644)  # ESFIS_MODEL_DIR may be shared between users
        checksums[name] = [(folder / name).stat().st_size, checksum(folder / name)]
    with files.replacing(folder / CHECKSUMS) as file:
        file.write(json.dumps(checksums).encode())
    (folder / CHECKSUMS).chmod(0o644)


def is_whole(folder: Path) -> bool:
    try:
        checksums = json.loads((folder / CHECKSUMS).read_bytes())
        return all(_matches(folder / n, *checksums[n]) for n in (GRAPH, WEIGHTS, VOCABULARY))
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _matches(path: Path, size: int, expected: str) -> bool:
    status = path.stat()
    if status.st_size != size:
        return False
    if status.st_mtime != _VERIFIED_AT:
        if checksum(path) != expected:
            return False
        with suppress(OSError):  # in a read-only folder it is checked at every start
            os.utime(path, (_VERIFIED_AT, _VERIFIED_AT))
    return True
