"""The passages that would be redacted, each with a box that keeps it."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from esfis.core.text.redaction import Redaction
from esfis.core.types import lines
from esfis.ui.i18n import term, tr
from esfis.ui.widgets.common import Label, column, empty, panel

MOST_SHOWN = 8


class SecretList(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.boxes: dict[Redaction, QCheckBox] = {}
        self._rows = column()
        said = tr("These look like secrets, and will be taken out. Tick any that is harmless.")
        self.setLayout(column(Label(said), panel(self._rows)))
        self.hide()

    @property
    def harmless(self) -> list[str]:
        return [one.text for one, box in self.boxes.items() if box.isChecked()]

    def offer(self, redactions: Sequence[Redaction]) -> bool:
        """Show these, and those that are ticked. Returns whether any had not been shown."""
        ticked = [one for one, box in self.boxes.items() if box.isChecked()]
        wanted = dict.fromkeys([*ticked, *redactions[:MOST_SHOWN]])
        is_news = not self.boxes.keys() >= wanted.keys()
        if wanted.keys() != self.boxes.keys():
            empty(self._rows)
            self.boxes = {one: self._box(one, one in ticked) for one in wanted}
        self.setVisible(bool(wanted))
        return is_news

    def _box(self, redaction: Redaction, is_ticked: bool) -> QCheckBox:
        text = lines.shortened(lines.one_line(redaction.text), 60).replace("&", "&&")
        box = QCheckBox(tr("Keep {text} ({kind})", text=text, kind=term(redaction.kind)))
        box.setChecked(is_ticked)
        box.toggled.connect(self.changed)
        self._rows.addWidget(box)
        return box
