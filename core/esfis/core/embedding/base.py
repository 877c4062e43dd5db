"""What the rest of esfis needs from an embedder."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from esfis.core.embedding.geometry import Floats


@dataclass(frozen=True)
class Embedding:
    vector: Floats  # [width], of unit length
    tokens: Floats | None = None  # [tokens, width], each of unit length
    token_weights: Floats | None = None  # [tokens], summing to 1


class Embedder(Protocol):
    """Safe to call from several threads."""

    @property
    def tag(self) -> str:
        """Names the vector space. Vectors with different tags are never compared."""

    def embed(self, texts: Sequence[str]) -> list[Embedding]: ...
