"""The form that starts sync: a folder, and its passphrase."""

import os
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from esfis.core import EsfisError
from esfis.core.types import inputs
from esfis.ui.i18n import from_core, tr
from esfis.ui.session import Session
from esfis.ui.tasks import relayed
from esfis.ui.widgets.common import STRETCH, Bar, Form, Label, button, column, panel, pick, row

# How the core's refusal begins. The rest is a path, so the catalogues cannot hold it.
WRONG_PASSPHRASE = "That is not the passphrase"


class SyncForm(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._syncing, self._tasks = session.sync, session.tasks_of(self)
        self._is_new = False
        self.folder = QLineEdit(placeholderText=tr("The same one on each computer"))
        self.folder.setAccessibleName(tr("Folder"))
        self.choose = button(tr("Choose…"), self._pick)
        self.folder_note = Label()
        self.passphrase = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.again = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.passphrase_note = Label()
        self.warning = Label(
            tr("Keep it somewhere safe. A lost passphrase cannot be recovered."), "muted"
        )
        self.start = button(tr("Start"), self._submit, "primary")
        self.bar = Bar(tr("Progress"))

        about = tr(
            "Have the same memories on all your computers. Choose a folder for esfis alone, inside"
            " one that Dropbox, Syncthing or a similar service shares between them. What goes"
            " there is encrypted with your passphrase."
        )
        self._form = Form(
            (tr("Folder"), panel(row(self.folder, self.choose, grow=self.folder))),
            ("", self.folder_note),
            (tr("Passphrase"), self.passphrase),
            (tr("Once more"), self.again),
            ("", self.passphrase_note),
            ("", self.warning),
            ("", panel(row(STRETCH, self.start))),
        )
        self.setLayout(column(Label(about, "muted"), self._form, self.bar))
        self._forget_folder()

        self.folder.textChanged.connect(self._forget_folder)
        self.folder.editingFinished.connect(self._look_at_folder)
        self.folder.returnPressed.connect(self.passphrase.setFocus)
        for field in (self.passphrase, self.again):
            field.textChanged.connect(self._judge_passphrase)
            field.returnPressed.connect(self._submit)

    def reset(self, folder: str) -> None:
        """Drop the passphrase, and be ready to start again with this folder."""
        self._tasks.cancel("join")
        self.setEnabled(True)
        self.bar.hide()
        self.passphrase.clear()
        self.again.clear()
        self.folder.setText(folder)
        self._forget_folder()

    def _pick(self) -> None:
        def take(paths: list[Path]) -> None:
            self.folder.setText(str(paths[0]))
            self._look_at_folder()
            self.passphrase.setFocus()

        pick(self, tr("Choose a folder"), QFileDialog.FileMode.Directory, take)

    def _forget_folder(self) -> None:
        self._tasks.cancel("folder")
        self.folder_note.say("")
        self._ask(twice=False)

    def _look_at_folder(self) -> None:
        if self.folder.text() and not self._tasks.is_running("join"):
            self._tasks.start(self._check_folder(), replacing="folder")

    def _submit(self) -> None:
        async def submit() -> None:
            if await self._check_folder() and self._check_passphrase():
                self._tasks.start(self._join(), replacing="join")

        if not self._tasks.is_running("join"):
            self._tasks.start(submit(), replacing="folder")

    async def _check_folder(self) -> bool:
        # A relative path would depend on where the window happened to be started.
        folder = self.folder.text()
        if not Path(os.path.expanduser(folder)).is_absolute():
            self.folder_note.say(tr("Choose a folder, or type its whole path."), "error")
            return False
        self.folder_note.say(tr("Looking at the folder…"))
        try:
            is_new = await self._syncing.folder_is(folder) == "new"
        except EsfisError as error:
            self.folder_note.say(from_core(error), "error")
            return False
        self.folder_note.say(
            tr(
                "It has no memories yet, so choose a passphrase. If another computer already"
                " uses it, wait for its files to arrive."
            )
            if is_new
            else tr("It already has memories. Type the passphrase that you chose for it.")
        )
        if is_new != self._is_new:
            self._ask(twice=is_new)
        return True

    def _ask(self, *, twice: bool) -> None:
        self._is_new = twice
        self._form.show_field(self.again, twice)
        self._judge_passphrase()

    def _judge_passphrase(self) -> None:
        is_short = self._is_new and 0 < len(self.passphrase.text()) < inputs.GOOD_PASSPHRASE_CHARS
        short = tr("It is short, so whoever gets the folder could guess it. Use several words.")
        self.passphrase_note.say(short if is_short else "", "")

    def _check_passphrase(self) -> bool:
        if not self.passphrase.text().strip():
            self._refuse(self.passphrase, tr("Type a passphrase."))
        elif self._is_new and not self.again.text():
            self._refuse(self.again, tr("Type the passphrase once more."))
        elif self._is_new and self.again.text() != self.passphrase.text():
            self._refuse(self.again, tr("The two passphrases differ."))
        else:
            return True
        return False

    def _refuse(self, field: QLineEdit, why: str) -> None:
        self.passphrase_note.say(why, "error")
        field.setFocus()
        field.selectAll()

    async def _join(self) -> None:
        self.setEnabled(False)
        self.bar.show_part(0, 0)
        refusal = None
        try:
            with relayed(lambda _, done, total: self.bar.show_part(done, total)) as progress:
                await self._syncing.join(self.folder.text(), self.passphrase.text(), progress)
        except EsfisError as error:
            refusal = error
        self.setEnabled(True)
        self.bar.hide()
        if refusal is None:
            await self._syncing.look()
        elif str(refusal).startswith(WRONG_PASSPHRASE):
            self._refuse(self.passphrase, tr("That is not this folder's passphrase."))
        else:
            self.folder_note.say(from_core(refusal), "error")
            self.folder.setFocus()
