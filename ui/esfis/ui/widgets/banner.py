"""The strip at the foot of the window that says what just happened, and offers to undo it."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame

from esfis.ui.i18n import tr
from esfis.ui.notice import Notice, Offer
from esfis.ui.widgets.common import GAP, Label, button, restyle, row

SHOWN_MS = 8000


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self._notice = Notice("")
        self.text = Label()
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.action = button(tr("Undo"), lambda: self._act(self._notice.action), "link")
        self.other_action = button(tr("Undo"), lambda: self._act(self._notice.other_action), "link")
        dismiss = button(tr("Dismiss"), self.hide, "link")
        for one in (self.action, self.other_action, dismiss):
            one.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # a click hides it, and the focus with it
        self.setLayout(
            row(self.text, self.other_action, self.action, dismiss, grow=self.text, margin=GAP)
        )
        self._timer = QTimer(self, singleShot=True, interval=SHOWN_MS)
        self._timer.timeout.connect(self.hide)
        self.hide()

    def tell(self, notice: Notice) -> None:
        self._notice = notice
        restyle(self, "failure" if notice.is_failure else "notice")
        self.show()
        self.text.say(notice.text, "")
        for shown, offer in (self.action, notice.action), (self.other_action, notice.other_action):
            shown.setText(offer[0] if offer else shown.text())
            shown.setVisible(bool(offer))
        self._timer.stop()
        if not (notice.is_failure or notice.action):  # failures and offers stay until dismissed
            self._timer.start()

    def _act(self, offer: Offer | None) -> None:
        self.hide()
        if offer:
            offer[1]()
