"""The embedder: its state, and on a Mac the choice of one."""

import sys

from PySide6.QtWidgets import QWidget

from esfis.core.embedding import selection
from esfis.ui.i18n import from_core, term, tr
from esfis.ui.session import Session
from esfis.ui.widgets.common import Bar, Choice, Label, button, column, row


class SearchModel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        options = [(tr("Apple's, part of macOS"), "apple"), (tr("Multilingual"), "onnx")]
        self.embedder = Choice(tr("Search by meaning"), options)
        self.embedder.currentIndexChanged.connect(
            lambda: session.configure(embedder=self.embedder.value())
        )
        self.state = Label()
        self.bar = Bar(tr("Progress"))
        self.retry = button(tr("Try again"), session.prepare_model)
        overridden = Label(tr("{name} chooses the model.", name=selection.VARIABLE), "muted")
        state = row(self.state, self.retry, grow=self.state)
        self.setLayout(column(self.embedder, overridden, state, self.bar))
        self.embedder.setVisible(sys.platform == "darwin" or session.embedder == "apple")
        self.embedder.setEnabled(not selection.overriding())
        overridden.setVisible(not self.embedder.isHidden() and not self.embedder.isEnabled())
        session.model_changed.connect(self._show)
        self._show()

    def _show(self) -> None:
        model = self._session.model
        self.embedder.choose(self._session.embedder)
        self.retry.setVisible(model.problem is not None)
        if model.problem:
            meanwhile = tr(
                "The model is not available, so memories are found by their words alone."
            )
            self.state.say(f"{meanwhile}\n{from_core(model.problem)}", "error")
        elif model.step:
            self.state.say(f"{term(model.step)}…", "")
        elif self._session.embedder == "apple":
            offer = tr("The multilingual model recalls by meaning, and across languages.")
            self.state.say(f"{from_core(selection.APPLE_LIMITS)} {offer}", "")
        else:
            ready = tr("Ready. A model on this computer understands Catalan, Spanish and English.")
            self.state.say(ready, "")
        self.bar.show_part(model.done, model.total) if model.step else self.bar.hide()
