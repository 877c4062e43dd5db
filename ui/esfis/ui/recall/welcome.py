"""The first steps, shown while the store is empty."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from esfis.ui import theme
from esfis.ui.i18n import tr
from esfis.ui.widgets import MARGIN, STRETCH, Label, button, column, heading, panel, row, scrolling

WIDTH = 620

Step = tuple[str, str, Callable[[], object]]  # what it does, its button, and what that calls


def welcome(steps: Iterable[Step]) -> QWidget:
    logo = QLabel()
    logo.setPixmap(theme.icon("esfis").pixmap(64))
    title = heading(tr("Nothing is remembered yet"), 1.5)
    promise = Label(
        tr("What you keep here stays on this computer, for all your assistants."), "muted"
    )
    for centred in (logo, title, promise):
        centred.setAlignment(Qt.AlignmentFlag.AlignCenter)
    grid = QGridLayout()
    grid.setContentsMargins(MARGIN, MARGIN, MARGIN, MARGIN)
    grid.setSpacing(MARGIN * 3 // 4)
    grid.setColumnStretch(0, 1)
    for place, (what, name, on_click) in enumerate(steps):
        start = button(name, on_click, "" if place else "primary")
        start.setAccessibleDescription(what)
        grid.addWidget(Label(what), place, 0)
        grid.addWidget(start, place, 1)
    content = column(STRETCH, logo, title, promise, panel(grid, "card"), STRETCH)
    content.insertSpacing(4, MARGIN // 2)
    centre = panel(content)
    centre.setMaximumWidth(WIDTH)
    return scrolling(row(centre))
