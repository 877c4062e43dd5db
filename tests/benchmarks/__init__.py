"""What `make bench` runs. docs/explanation/figures.md has the methods and the figures."""

import os

# As the program does, before NumPy is imported: spinning threads would take cores from the model.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
