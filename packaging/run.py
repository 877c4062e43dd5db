"""`make run`: starts esfis with the words of ARGS, split at spaces and quotes, and not expanded."""

import os
import shlex
import sys

from esfis.app.main import main

try:
    words = shlex.split(os.environ.pop("ESFIS_ARGS", ""))
except ValueError as error:
    sys.exit(f"esfis: ARGS cannot be split into words: {error}")
sys.exit(main(words))
