"""The Recall tab: the list of memories, and the pages that can take its place."""

from functools import partial

from PySide6.QtWidgets import QStackedLayout, QWidget

from esfis.ui.i18n import tr
from esfis.ui.recall.activity import Activity
from esfis.ui.recall.briefing import OpeningPage
from esfis.ui.recall.browser import Browser
from esfis.ui.recall.imports import Imports, Transfer
from esfis.ui.recall.operations import Operations
from esfis.ui.recall.review import Review
from esfis.ui.recall.welcome import Welcome
from esfis.ui.session import Session
from esfis.ui.widgets.common import GAP, MARGIN
from esfis.ui.widgets.live import Page


class RecallTab(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.operations = Operations(session)
        self.transfer = Transfer(session, self)
        self.opening = OpeningPage(session, self.operations)
        self.activity = Activity(session)
        self.review = Review(session, self.operations)
        self.imports = Imports(session, self.transfer)
        self.welcome = Welcome(session, self.transfer, self.add)
        pages: dict[str, Page] = {
            tr("What assistants get"): self.opening,
            tr("Activity"): self.activity,
            tr("Review"): self.review,
            tr("Imports"): self.imports,
            tr("First steps"): self.welcome,
        }
        links = [(name, partial(self.show_page, page)) for name, page in pages.items()]
        self.browser = Browser(session, self.operations, self.transfer, links)
        self.browser.detail.review_wanted.connect(self.start_review)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.browser)
        for page in pages.values():
            self._pages.addWidget(page)
            page.finished.connect(self.focus_search)
            page.memory_wanted.connect(self._show_memory)
        self.setContentsMargins(MARGIN, MARGIN, MARGIN, GAP)
        session.changed.connect(self._follow_store)
        self._follow_store()

    def add(self) -> None:
        self.browser.add()

    def take_focus(self) -> None:
        if isinstance(page := self._pages.currentWidget(), Page | Browser):
            page.take_focus()

    def focus_search(self) -> None:
        self.show_page(self.welcome if self._is_empty() else self.browser)

    def start_review(self) -> None:
        self.show_page(self.review)

    def show_page(self, page: QWidget) -> None:
        if page is self.opening and page is not self._pages.currentWidget():
            self.opening.project.choose(self.browser.projects.chosen)
        if page is self.review:
            self.review.start()
        self.welcome.should_stay = page is self.welcome and not self._is_empty()
        self._pages.setCurrentWidget(page)
        if self.isVisible():
            self.take_focus()

    def _show_memory(self, memory_id: int) -> None:
        self.focus_search()
        self.browser.filters.search.setText(f"#{memory_id}")

    def _is_empty(self) -> bool:
        return self._session.facets is not None and not self._session.facets.sources

    def _follow_store(self) -> None:
        shown = self._pages.currentWidget()
        if shown is self.browser and self._is_empty():
            self.show_page(self.welcome)
        elif shown is self.welcome and not (self._is_empty() or self.welcome.should_stay):
            self.show_page(self.browser)
