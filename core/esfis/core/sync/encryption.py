"""The bytes of a file in the folder, and its keys. docs/reference/files.md has the format."""

import unicodedata
import zlib
from dataclasses import dataclass, field
from typing import Literal, Self

from nacl.exceptions import CryptoError
from nacl.pwhash import argon2id
from nacl.secret import Aead
from nacl.utils import random

MAGIC = b"esfis sync\0"  # the zero tells git that the file is binary
FORMAT = 2
# Argon2id's passes and memory. They are part of the format, so libsodium's presets are not used.
SECRET_COST = 2, 64 * 2**20
KEY_COST = 3, 256 * 2**20
# A file's size is rounded up to this, so that it does not show the length of a memory.
PADDING = 4096

_SECRET_SALT = b"esfis sync 1 key"
_SALT = slice(len(MAGIC) + 1, len(MAGIC) + 1 + argon2id.SALTBYTES)
_CHECKSUM_BYTES = 4

Fault = Literal["stranger", "damaged", "newer", "other passphrase"]


class Unreadable(Exception):
    def __init__(self, fault: Fault) -> None:
        self.fault = fault


@dataclass
class Keys:
    """Two devices that start apart choose two salts, so a passphrase may have several keys.

    Each is derived from `secret`, which is itself derived from the passphrase. So a device can open
    a file with a new salt, and still need not keep the passphrase.
    """

    secret: bytes = field(repr=False)
    # The keys that have opened a file, by salt. This device seals with the first.
    by_salt: dict[bytes, bytes] = field(default_factory=dict, repr=False)
    _tried: dict[bytes, bytes] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, passphrase: str) -> Self:
        """Keyboards compose accents differently, and pasting adds spaces. Neither counts."""
        typed = unicodedata.normalize("NFKC", passphrase).strip().encode(errors="replace")
        return cls(argon2id.kdf(Aead.KEY_SIZE, typed, _SECRET_SALT, *SECRET_COST))

    def choose_salt(self) -> None:
        salt = random(argon2id.SALTBYTES)
        self.by_salt[salt] = self._key(salt)

    def seal(self, content: bytes) -> bytes:
        """`content` is JSON, which may end in spaces."""
        salt, key = next(iter(self.by_salt.items()))
        header = MAGIC + bytes([FORMAT]) + salt
        sealed = header + Aead(key).encrypt(content + b" " * (-len(content) % PADDING), header)
        return sealed + _checksum(sealed)

    def open(self, data: bytes) -> bytes:
        """Raises Unreadable. The checksum protects nothing: it tells damage from another key."""
        if not MAGIC.startswith(data[: len(MAGIC)]):
            raise Unreadable("stranger")
        if len(data) > len(MAGIC) and data[len(MAGIC)] > FORMAT:
            raise Unreadable("newer")
        sealed, checksum = data[:-_CHECKSUM_BYTES], data[-_CHECKSUM_BYTES:]
        if len(sealed) < PADDING or checksum != _checksum(sealed):
            raise Unreadable("damaged")
        key = self._key(salt := sealed[_SALT])
        try:
            content = Aead(key).decrypt(sealed[_SALT.stop :], sealed[: _SALT.stop])
        except CryptoError:
            raise Unreadable("other passphrase") from None
        self.by_salt[salt] = key
        return content

    def _key(self, salt: bytes) -> bytes:
        if salt not in self.by_salt and salt not in self._tried:
            self._tried[salt] = argon2id.kdf(Aead.KEY_SIZE, self.secret, salt, *KEY_COST)
        return self.by_salt.get(salt) or self._tried[salt]


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES)
