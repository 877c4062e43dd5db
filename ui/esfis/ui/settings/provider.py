"""Which model Observe uses, where it is, and its key."""

import asyncio
from dataclasses import replace
from importlib import import_module

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QAbstractSpinBox, QComboBox, QLineEdit, QSpinBox, QWidget

from esfis.core import EsfisError
from esfis.core.observe.keys import Key
from esfis.core.observe.provider import Provider
from esfis.core.settings import MAX_TIMEOUT_S, PRESETS, Config, is_endpoint
from esfis.ui import wording
from esfis.ui.i18n import from_core, tr
from esfis.ui.session import Session
from esfis.ui.widgets.common import STRETCH, Choice, Form, Label, button, panel, row


class ProviderForm(QWidget):
    """The form for Observe's provider. Each field is saved when it loses the focus."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._tasks = session, session.tasks_of(self)
        self._shown = session.config
        self._left: dict[str, Config] = {}  # each provider's settings, for switching back to it
        names = {key: preset.name for key, preset in PRESETS.items()}
        self.provider = Choice(
            tr("Provider"),
            wording.options(names | {"custom": tr("Another, compatible with OpenAI")}),
        )
        self.endpoint = QLineEdit()
        self.model = Choice(tr("Model"))
        self.model.setEditable(True)
        self.model.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.model.setCompleter(None)  # type: ignore[arg-type]
        self._model_text = self.model.lineEdit() or QLineEdit()
        self._model_text.setPlaceholderText(tr("“Test” lists the server's models"))
        self.key = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.key.setAccessibleName(tr("API key"))
        self.save_key = button(tr("Save"), self._save_key)
        self.remove_key = button(tr("Remove"), self._remove_key)
        self.key_state = Label("", "muted")
        self.timeout = QSpinBox(minimum=1, maximum=MAX_TIMEOUT_S, suffix=" s")
        self.timeout.setAccessibleName(tr("Timeout"))
        self.timeout.setButtonSymbols(QAbstractSpinBox.ButtonSymbols.NoButtons)
        self.test = button(tr("Test"), lambda: self._tasks.start(self._test(), replacing="test"))
        self.outcome = Label()
        self.mend = button(tr("Use the settings shown"), self._mend)
        self._mend_row = panel(row(self.mend, STRETCH))

        self._key_row = panel(row(self.key, self.save_key, self.remove_key, grow=self.key))
        self._form = Form(
            (tr("Provider"), self.provider),
            (tr("Address"), self.endpoint),
            (tr("Model"), self.model),
            (tr("API key"), self._key_row),
            ("", self.key_state),
            (tr("Timeout"), panel(row(self.timeout, STRETCH, self.test))),
            ("", self.outcome),
            ("", self._mend_row),
        )
        self.setLayout(self._form)
        self._fill(session.config)
        self._follow_config()

        self.provider.currentIndexChanged.connect(self._change_provider)
        for edited in (self.endpoint, self._model_text, self.timeout):
            edited.editingFinished.connect(self._save)
        self.model.activated.connect(self._save)
        self.key.returnPressed.connect(self._save_key)
        self.key.textChanged.connect(lambda text: self.save_key.setEnabled(bool(text.strip())))
        session.configured.connect(self._follow_config)

    def showEvent(self, event: QShowEvent) -> None:
        self._look_for_key()  # only once shown, since a locked keyring asks for its password

    def _follow_config(self) -> None:
        self._mend_row.setVisible(bool(Provider.of(self._session.config).problem))
        if Provider.of(self._session.config) != Provider.of(self._shown):
            self._fill(self._session.config)

    def _fill(self, settings: Config) -> None:
        self._shown, provider = settings, Provider.of(settings)
        self.provider.choose(settings.observe_provider)
        self.endpoint.setText(provider.endpoint)
        self.model.offer([])
        self.model.setEditText(provider.model)
        self.timeout.setValue(round(provider.timeout_s))
        self.key.clear()
        self.save_key.setEnabled(False)
        self._form.show_field(self._key_row, provider.preset.takes_key)
        self._tasks.cancel("test")
        self.outcome.say("")
        self._look_for_key()

    def _change_provider(self) -> None:
        self._left[self._shown.observe_provider] = self._shown
        name = str(self.provider.value())
        fresh = replace(self._shown, observe_provider=name, observe_model="", observe_endpoint="")
        self._fill(self._left.get(name, fresh))
        self._mend()

    def _mend(self) -> None:
        """Save the whole form, in place of any bad values in the file."""
        self._save(mending=True)

    def _save(self, *, mending: bool = False) -> Provider | None:
        """Save the form, and return the provider. Returns None if the endpoint is invalid."""
        preset, endpoint = PRESETS[str(self.provider.value())], self.endpoint.text().strip()
        if endpoint and not is_endpoint(endpoint):
            wrong = tr(
                "An address looks like {example}, with no password in it.", example=preset.endpoint
            )
            self.outcome.say(wrong, "error")
            return None
        model, before = " ".join(self.model.currentText().split()), Provider.of(self._shown)
        changes = {
            "observe_provider": self.provider.value(),
            # A default is saved as "", so that a later release can change it.
            "observe_endpoint": "" if endpoint == preset.endpoint else endpoint,
            "observe_model": "" if model == preset.model else model,
            "observe_timeout_s": self.timeout.value(),
        }
        saved = self._session.config
        # A bad value is shown as its default. Merely leaving a field must not save that default.
        untouched = {k for k in saved.problems if changes.get(k) == getattr(saved, k)}
        changes = {k: v for k, v in changes.items() if mending or k not in untouched}
        problems = {k: text for k, text in saved.problems.items() if k not in changes}
        self._shown = replace(saved, **changes, problems=problems)  # type: ignore[arg-type]
        if self._shown != saved:
            self._session.configure(**changes)
        provider = Provider.of(self._shown)
        if provider.endpoint != before.endpoint:
            self.outcome.say("")
            self._look_for_key()
        return provider

    def _look_for_key(self) -> None:
        self.remove_key.setEnabled(False)
        if self.isVisible():
            self.key_state.say(tr("Looking in the keyring…"))
            self._tasks.start(self._show_key(Provider.of(self._shown)), replacing="key")

    async def _show_key(self, provider: Provider) -> None:
        try:
            key = await self._session.keys.find(provider)
        except EsfisError as error:
            self.key_state.say(from_core(error), "error")
            self.remove_key.setEnabled(True)
        else:
            self.key_state.say(_key_state(provider, key))
            self.key.setPlaceholderText("••••••••" if key.secret else "")
            self.remove_key.setEnabled(key.place in ("keyring", "memory"))

    def _save_key(self) -> None:
        async def save(provider: Provider) -> None:
            await self._keep_key(provider)
            self._look_for_key()

        if self.key.text().strip() and (provider := self._save()):
            self._tasks.start(save(provider))

    async def _keep_key(self, provider: Provider) -> None:
        if secret := self.key.text().strip():
            await self._session.keys.save(provider, secret)
            self.key.clear()

    def _remove_key(self) -> None:
        async def remove() -> None:
            await self._session.keys.remove(Provider.of(self._shown))
            self._look_for_key()

        self._tasks.start(remove())

    async def _test(self) -> None:
        if not (provider := self._save()):
            return
        sending = tr("Sending an invented sentence to {host}…", host=provider.host)
        self.outcome.say("")
        try:
            if self.key.text().strip():
                await self._keep_key(provider)
                self._look_for_key()
            await asyncio.to_thread(import_module, "esfis.core.observe.observation")
            from esfis.core.observe.observation import try_out

            model = await try_out(
                provider, self._session.keys, self._offer_models, lambda: self.outcome.say(sending)
            )
        except EsfisError as error:
            self.outcome.say(from_core(error), "error")
        else:
            if not self.model.currentText():
                self.model.setEditText(model)
                self._save()
            self.outcome.say(tr("It works: {model} answered.", model=model), "accent")

    def _offer_models(self, models: list[str]) -> None:
        chosen = self.model.currentText()
        self.model.offer((name, name) for name in models)
        self.model.setEditText(chosen)


def _key_state(provider: Provider, key: Key) -> str:
    values = {"host": provider.host, "variable": provider.key_variable}
    if not provider.preset.takes_key:
        return tr("It needs no key.")
    if key.place == "keyring":
        return tr("The key is in the system's keyring, and is sent only to {host}.", **values)
    if key.place == "memory":
        return tr("There is no usable keyring, so the key is held only until esfis exits.")
    if key.place == "environment":
        found = tr("The key in {variable} is used.", **values)
        return found if key.has_keyring else f"{tr('There is no usable keyring.')} {found}"
    if not key.has_keyring:
        return tr(
            "There is no usable keyring. Set {variable}, or give a key to hold until esfis exits.",
            **values,
        )
    return tr("No key is saved for {host}.", **values)
