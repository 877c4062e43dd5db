"""The multilingual embedder: the model's states, moved to where their cosines mean something."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from esfis.core.embedding import model_files
from esfis.core.embedding.base import Embedding
from esfis.core.embedding.encoder import Encoded, Encoder
from esfis.core.embedding.geometry import unit


class Granite:
    """Raw cosines all lie between 0.65 and 1, so what any two texts share is subtracted.

    Token vectors are also shrunk along the directions in which translations differ.
    """

    def __init__(self, folder: Path) -> None:
        self._encoder = Encoder(folder)
        space = np.load(model_files.SPACE_FILE)
        self._text_mean = space["text_mean"]
        self._token_mean = space["token_mean"]
        self._whitening = space["whitening"].astype(np.float32)
        self.tag = model_files.tag()

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        return list(map(self._embedding, self._encoder.encode(texts)))

    def _embedding(self, encoded: Encoded) -> Embedding:
        ids = encoded.ids
        # The special tokens at both ends say nothing, unless they are all there is.
        inner = slice(1, -1) if len(ids) > 2 else slice(None)
        # BPE numbers its entries from common to rare, so an id serves as an inverse frequency.
        rarity = np.maximum(np.log1p(np.array(ids[inner], np.float32)) - 5, np.float32(0.3))
        return Embedding(
            vector=unit(unit(encoded.text) - self._text_mean),
            tokens=unit((unit(encoded.tokens[inner]) - self._token_mean) @ self._whitening),
            token_weights=rarity / rarity.sum(),
        )
