"""The window's language. Sentences are translated whole, from the catalogues in translations/."""

import gettext
import io
from datetime import date, datetime
from pathlib import Path
from string import Formatter

import polib
from PySide6.QtCore import QCoreApplication, QDate, QLibraryInfo, QLocale, QTime, QTranslator

from esfis.core.messages import Message
from esfis.core.types import lines

NAMES = {"ca": "Català", "es": "Español", "en": "English"}
CATALOGUES = Path(__file__).with_name("translations")

_language = "en"
_catalogue = gettext.NullTranslations()
_qt_catalogue = QTranslator()  # for Qt's own buttons, menus and file dialogs


def choose(setting: str, preferred: list[str]) -> str:
    """Pick the language: the setting, or for "system" the first preferred one that esfis has."""
    wanted = (tag.partition("-")[0] for tag in (setting, *preferred))
    return next((language for language in wanted if language in NAMES), "en")


def use(setting: str) -> None:
    """Switch language. It affects only the widgets that are created afterwards."""
    global _catalogue, _language
    system = QLocale.system()
    _language = language = choose(setting, system.uiLanguages())
    QLocale.setDefault(system if system.name().startswith(f"{language}_") else QLocale(language))
    QCoreApplication.removeTranslator(_qt_catalogue)
    _catalogue = gettext.NullTranslations()
    if language != "en":
        _catalogue = _load(language)
        _catalogue.add_fallback(_load(f"core.{language}"))
        folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
        if _qt_catalogue.load(f"qtbase_{language}", folder):
            QCoreApplication.installTranslator(_qt_catalogue)


def _load(name: str) -> gettext.GNUTranslations:
    compiled = polib.pofile(str(CATALOGUES / f"{name}.po"), encoding="utf-8").to_binary()
    return gettext.GNUTranslations(io.BytesIO(compiled))


def tr(text: str, /, **values: object) -> str:
    return _catalogue.gettext(text).format(**values)


def trn(one: str, many: str, count: int, /, **values: object) -> str:
    """Translate a sentence in its singular or plural form. `{n}` is replaced with the count."""
    return _catalogue.ngettext(one, many, count).format(n=number(count), **values)


def from_core(message: BaseException | str) -> str:
    """One of the core's messages, translated. Any other text is only made printable."""
    text = message if isinstance(message, str) else str(message) or repr(message)
    return lines.printable(_translated(text))


def term(name: str) -> str:
    """One of the core's fixed names, such as a step's or a kind of secret's."""
    return _catalogue.gettext(name)


def _translated(text: str) -> str:
    if not isinstance(text, Message) or not text.template:
        return text
    template = _catalogue.gettext(text.template)
    return _Filler().vformat(template, (), text.values) if text.values else template


class _Filler(Formatter):
    """Translates the values that are messages, and writes quantities as the language does."""

    def format_field(self, value: object, format_spec: str) -> str:
        text = format(_translated(value) if isinstance(value, str) else value, format_spec)
        if "," not in format_spec:
            return text
        signs = {",": QLocale().groupSeparator(), ".": QLocale().decimalPoint()}
        return text.translate(str.maketrans(signs))


def number(count: int) -> str:
    return QLocale().toString(count)


def size(count: int) -> str:
    return QLocale().formattedDataSize(count, 1, QLocale.DataSizeFormat.DataSizeSIFormat)


def day(when: date) -> str:
    return QLocale().toString(QDate(when.year, when.month, when.day), "d MMM yyyy")


def moment(when: datetime) -> str:
    time = QLocale().toString(QTime(when.hour, when.minute), QLocale.FormatType.ShortFormat)
    return f"{day(when)}, {time}"
