"""The embedder of a running process: loaded when first needed, and missed gracefully."""

import threading
from pathlib import Path

from esfis.core.embedding import model_files
from esfis.core.embedding.base import Embedder
from esfis.core.errors import ModelUnavailable
from esfis.core.memory import Progress


class Model:
    def __init__(self, models: Path) -> None:
        self.folder = models / model_files.NAME
        self._embedder: Embedder | None = None
        self._loading = threading.Lock()
        self._problem: str | None = None

    @property
    def tag(self) -> str:
        """The tag of the embedder, loaded or not."""
        return self._embedder.tag if self._embedder else model_files.tag()

    @property
    def absence(self) -> str:
        """Why `embedder` gave None."""
        if self._problem:
            return self._problem
        return "the model is damaged" if self.folder.exists() else "the model is not downloaded"

    def is_on_disk(self) -> bool:
        return self._embedder is not None or model_files.is_whole(self.folder)

    def embedder(self) -> Embedder | None:
        """Waits for a model that is on disk to load, and never for a download."""
        with self._loading:
            if self._embedder is None and self.is_on_disk():
                try:
                    from esfis.core.embedding.granite import Granite

                    self._embedder = Granite(self.folder)
                except Exception as error:  # onnxruntime's errors share no narrower base
                    self._problem = f"the model could not be loaded ({_first_line(error)})"
            return self._embedder

    def download(self, progress: Progress) -> None:
        """Fetch and convert the model, unless a whole one is on disk."""
        if self.is_on_disk():
            return
        self._problem = "the model is still downloading"
        try:
            from esfis.core.embedding.install import install

            install(self.folder, progress)
        except Exception as error:  # the hub, HTTP, ONNX and the disk: nothing here is fatal
            self._problem = f"the model could not be downloaded ({_first_line(error)})"
            raise ModelUnavailable(f"Working by words alone: {self._problem}.") from error
        self._problem = None


def _first_line(error: BaseException) -> str:
    # The hub's client wraps the cause in advice for programmers.
    cause = error.__cause__ or error
    return (str(cause).strip() or type(cause).__name__).splitlines()[0][:200].rstrip(".")
