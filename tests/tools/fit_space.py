"""Writes the embedder's space.npz: what all texts share, and how translations differ.

It reads only data/background.json. A new file gives the embedder a new tag, so every store embeds
its memories again, and fit.py must be run after it.
"""

import json

import numpy as np

from esfis.core.embedding import model_files
from esfis.core.embedding.geometry import unit
from esfis.core.embedding.granite import Encoder
from tests.support.homes import DATA, shared_models

# Two thousand sentences estimate 384 directions poorly, so the whitening is held near the identity.
SHRINKAGE = 3
# What a user and their assistant say. The encyclopaedic questions serve only the probes.
GROUPS = ("facts", "asking", "general", "chat")


def scatter(deviations):
    matrix = deviations.T @ deviations
    return matrix / (np.trace(matrix) / len(matrix))


def main():
    groups = json.loads((DATA / "background.json").read_bytes())
    texts = [text for name in GROUPS for triple in groups[name] for text in triple]
    encoded = Encoder(shared_models() / model_files.NAME).encode(texts)
    tokens = [unit(one.tokens[1:-1]) for one in encoded]

    pooled = unit(np.array([states.mean(axis=0) for states in tokens]))
    width = pooled.shape[1]
    triples = pooled.reshape(-1, 3, width)
    between_languages = scatter((triples - triples.mean(axis=1, keepdims=True)).reshape(-1, width))
    overall = scatter(pooled - pooled.mean(axis=0))
    values, directions = np.linalg.eigh(between_languages + overall + SHRINKAGE * np.eye(width))
    np.savez(
        model_files.SPACE_FILE,
        text_mean=np.mean([unit(one.text) for one in encoded], axis=0),
        token_mean=np.concatenate(tokens).mean(axis=0),
        whitening=(directions / np.sqrt(values) @ directions.T).astype(np.float16),
    )


if __name__ == "__main__":
    main()
