#!/usr/bin/env bash
# Installs the servers that speed.py compares with, and their default model, in the folder given.
# PYTHON must be able to load SQLite extensions, as Debian's and conda-forge's builds can.
set -euo pipefail
folder=${1:?usage: install_peers.sh FOLDER}

for pinned in 'mcp-memory-service[sqlite]==12.4.0' 'mempalace==3.11.0'; do
    venv=$folder/${pinned%%[[=]*}
    "${PYTHON:-python3}" -m venv "$venv"
    "$venv/bin/pip" install --quiet "$pinned" 'tokenizers<1' # both fail on 1.0
done

"$venv/bin/python" - "$folder/minilm" <<'PYTHON'
import sys
from pathlib import Path

from huggingface_hub import snapshot_download

target = Path(sys.argv[1])
wanted = ["onnx/model.onnx", "*.json", "vocab.txt"]
snapshot_download("Xenova/all-MiniLM-L6-v2", local_dir=target, allow_patterns=wanted)
(target / "onnx/model.onnx").rename(target / "model.onnx")
PYTHON
