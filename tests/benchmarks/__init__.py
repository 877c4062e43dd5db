"""Benchmarks, and the scripts that fit recall's constants. docs/figures.md describes them."""

import os

# As the program does, before NumPy is imported: spinning threads would take cores from the model.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
