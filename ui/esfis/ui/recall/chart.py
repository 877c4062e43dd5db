"""Changes over time: a bar for each day, which can be picked by pointer or by arrow keys."""

from datetime import date, timedelta

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from esfis.core.browse.history import ChangesByDay
from esfis.core.util import times
from esfis.ui import i18n, theme, wording
from esfis.ui.i18n import tr

BARS_HEIGHT = 26
NARROWEST_BAR = 5
FEWEST_DAYS = 30


class Chart(QWidget):
    picked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.day: date | None = None
        self._activity: ChangesByDay = {}
        self._days_back = 0  # how many days the chart is scrolled back from the latest
        self.setAccessibleName(tr("Changes per day"))
        self.setAccessibleDescription(tr("The arrow keys pick a day, and Escape shows them all."))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setMouseTracking(True)
        self.setFixedHeight(BARS_HEIGHT + self.fontMetrics().height() + 4)

    def show_activity(self, activity: ChangesByDay) -> None:
        self._activity = activity
        self.update()

    def describe(self, day: date) -> str:
        return f"{i18n.day(day)}: {wording.changes(self._activity.get(day, {}))}"

    def pick(self, day: date | None) -> None:
        if day != self.day:
            self.day = day
            if day and day not in self._days():
                self._days_back = (self._latest() - day).days - len(self._days()) // 2
            self.update()
            self.picked.emit()

    def bar(self, day: date) -> QRectF:
        days = self._days()
        width = self.width() / len(days)
        return QRectF((day - days[0]).days * width, 0, width, BARS_HEIGHT)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, days = theme.colours(), self._days()
        counts = {day: self._activity[day].total() for day in days if day in self._activity}
        most, width = max(counts.values(), default=1), self.width() / len(days)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            floor = QColor(colours.accent if self.hasFocus() else colours.border)
            painter.fillRect(0, BARS_HEIGHT, self.width(), 1 + self.hasFocus(), floor)
            painter.setPen(Qt.PenStyle.NoPen)
            for day, count in counts.items():
                # Heights follow the square root, so that one big import does not flatten the rest.
                height = max(BARS_HEIGHT * (count / most) ** 0.5, 3)
                left = (day - days[0]).days * width + 1
                painter.setBrush(
                    QColor(colours.accent if self.day in (None, day) else colours.border)
                )
                painter.drawRoundedRect(
                    QRectF(left, BARS_HEIGHT - height, width - 2, height), 1.5, 1.5
                )
            font = self.font()
            font.setPointSizeF(font.pointSizeF() * 0.85)
            painter.setFont(font)
            painter.setPen(QColor(colours.muted))
            for side, text in (
                (Qt.AlignmentFlag.AlignLeft, i18n.day(days[0])),
                (Qt.AlignmentFlag.AlignHCenter, self.accessibleName()),
                (Qt.AlignmentFlag.AlignRight, i18n.day(days[-1])),
            ):
                painter.drawText(self.rect(), side | Qt.AlignmentFlag.AlignBottom, text)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.setToolTip(self.describe(self._day_at(event)))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        day = self._day_at(event)
        self.pick(day if day in self._activity and day != self.day else None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._days_back = (self._latest() - self._days()[-1]).days
        self._days_back += round((event.angleDelta().y() + event.angleDelta().x()) / 15)
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Left:
            earlier = (day for day in self._activity if not self.day or day < self.day)
            self.pick(max(earlier, default=self.day))
        elif event.key() == Qt.Key.Key_Right:
            self.pick(min((d for d in self._activity if self.day and d > self.day), default=None))
        elif event.key() == Qt.Key.Key_Escape:
            self.pick(None)
        else:
            super().keyPressEvent(event)

    def _latest(self) -> date:
        return max([times.local(times.now()).date(), *self._activity])

    def _days(self) -> list[date]:
        latest = self._latest()
        history = (latest - min(self._activity, default=latest)).days + 1
        count = max(min(history, self.width() // NARROWEST_BAR), FEWEST_DAYS)
        last = latest - timedelta(max(min(self._days_back, history - count), 0))
        return [last - timedelta(back) for back in reversed(range(count))]

    def _day_at(self, event: QMouseEvent) -> date:
        days = self._days()
        place = int(event.position().x() * len(days) / self.width())
        return days[min(max(place, 0), len(days) - 1)]
