"""Credentials that are told by their place in a URL, a command, a call or a table."""

import binascii
from collections.abc import Iterator
from typing import NamedTuple

from esfis.core.text.secrets.names import PASSWORDS
from esfis.core.text.secrets.values import Look, Span, compiled, is_placeholder, look, lowered

_URL_PASSWORD = (
    r"://(?P<user>[^\s:/?#\[\"]{0,200}+):"
    # These are a port (host:80/@ana) and an image's tag (node:20@sha256:…).
    r"(?!(?:\d{1,5}|(?i:port)|\$\w{1,40})[/?#,;]|[^@]{1,80}+@sha256:)"
    r"(?P<value>[^\s/\"]{1,500}|[^\s@:\"]{1,80}(?<!/))(?=@)"
)


class _Place(NamedTuple):
    signs: str  # the pattern is tried only on a text that has one of these, which | separates
    pattern: str
    least: Look = Look.HARMLESS  # at this look, anything but a placeholder is taken
    kind: str = "password"
    any_case: bool = False  # the pattern reads the text in lower case


# An argument in quotes may have spaces. One such as 1000:1000 is ports or user ids.
_ARGUMENT = (
    r"[\"']?(?![\d:]{1,30}:\d+\b|-|[a-z]{1,3}\s)"
    r"(?P<value>(?<=')[^'\n]{1,80}+(?=')|(?<=\")[^\"\n]{1,80}+(?=\")|[^\s\"'`]{1,200}+)"
)
_LITERAL = r"b?[\"'](?P<value>[^\"'\n]{1,200}+)[\"']"
_EARLIER = r"[^,()\n]{1,100}+, ?"  # a call's argument
_RANDOM = (Look.RANDOM, "secret")
_IN_PROSE = r"[`\"']?(?P<value>[^\s`\"'/]{0,80}[^\s`\"'/.,;)])(?![^\s`\"'.,;)])"
_GAP = r"(?:[ \t]|\\\r?\n){1,40}+"
_WORD = rf"""{_GAP}(?![-|&;])(?:'[^'\n]{{0,400}}+'|"[^"\n]{{0,400}}+"|[^\s|;]{{1,400}}+)"""
# What a command takes before its password. More bare words would be prose or another command.
_OPTIONS = rf"(?:{_WORD})?(?:{_GAP}-[^\s|;]{{1,80}}+(?:{_WORD}){{0,2}}){{0,10}}?{_GAP}"
_USER = r"[\"']?[\w.@$\\{}-]{0,80}+"
_COMMANDS = {
    "curl": rf"(?:-[a-zA-Z]{{0,4}}u ?|--(?:proxy-)?user[ =]){_USER}:",
    "mysql|mysqldump|mysqladmin|mariadb|mariadb-dump|7z|unrar": "-p",
    "sshpass": "-p ?",
    "docker login|podman login|az login|oc login|registry login|mongo|mongosh|mongodump": "-p ",
    "redis-cli": "-a ",
    "ssh-keygen": "-[NP] ",
    "openssl": "-k ",
    "sqlcmd|bcp|ipmitool|mosquitto_pub|mosquitto_sub|zip|unzip": "-P ",
    "ldapsearch|ldapadd|ldapmodify|ldapwhoami": "-w ",
    "smbclient|rpcclient": rf"-U {_USER}%",
    "lftp": rf"-u {_USER},",
    "htpasswd": rf"-\w{{0,3}}b\w{{0,3}}(?:{_WORD}){{1,2}} ",
}
_LOGIN = (
    r"log(?:ged|s)?[ -]?(?:in|on)(?:to)?|sign(?:ed)?[ -]?in|cred(?:s|entials?|enciale?s)|account"
    r"|acc(?:eso|és|ess)|entr(?:a|ar|as|es|o)|accede\w{0,2}|accedi\w|sesión|sessió|cuenta|compte"
    r"|(?:user(?:name)?|usuario?) ?(?:/|:|and|y|i) ?(?:pass\w{0,4}|pwd?|contrase\w{2,3}|clave)"
)
_PLACES = (
    # A query string or a connection string: ?password=…, ;Pwd=…, and user=ana password=….
    _Place(
        "password=|passwd=|pass=|pwd=",
        r"(?:[?&;]|=[\w.-]{1,80}+(?:; | ))(?:(?:[a-z]{1,12}_?)?password|passwd|pass|pwd)="
        r"(?P<value>[^\s&;\"'`]{0,200}[^\s&;\"'`.,)])",
        any_case=True,
    ),
    _Place("@tcp(|@unix(", r":(?P<value>[^\s:\"'`]{1,80})@(?:tcp|unix)\("),  # Go's MySQL driver
    _Place("://", r"://(?<!ssh://)(?P<value>[\w-]{20,200}+)(?::|:x-oauth-basic)?@", *_RANDOM),
    _Place(
        "sig=|signature=|appid=|code=",
        r"[?&](?:sig|x-\w{1,9}-signature|appid|code)=(?P<value>[\w%+/=.~-]+)",
        *_RANDOM,
        any_case=True,
    ),
    _Place(
        "cookie",
        r"cookie[\"']?[: ](?:[^\n=]{1,200}+=){0,8}?[^\n=]{0,200}(?:sess|sid)[\w.-]{0,20}+="
        r"(?P<value>[^\s;\"']+)",
        *_RANDOM,
        any_case=True,
    ),
    # Commands.
    *(
        _Place(names, rf"(?:{names}){_OPTIONS}{option}{_ARGUMENT}")
        for names, option in _COMMANDS.items()
    ),
    _Place(" -p ", rf"-[uU] {_USER}[\"']?{_OPTIONS}-[pP] {_ARGUMENT}", Look.CHOSEN),
    _Place("pass:", rf"-pass(?:in|out|word)? [\"']?pass:{_ARGUMENT}"),
    _Place(
        "chpasswd|sudo -s|password-stdin",
        rf"echo (?:-n )?(?:{_USER}:)?{_ARGUMENT}[\"']? ?\|"
        r"[^\n|]{0,80}(?:chpasswd|sudo -S|password-stdin)",
    ),
    _Place(
        "net user|add_user|wpa_pass|sqlplus|snmp| /p:",
        rf"(?:(?:net user|ctl add_user|wpa_passphrase){_WORD} |sqlplus {_USER}/"
        rf"|snmp-server community |/u:{_USER} /p:){_ARGUMENT}",
        Look.SIMPLE,
    ),
    _Place("vault login|wandb login", rf"(?:vault|wandb) login {_ARGUMENT}", *_RANDOM),
    # Files and code.
    _Place("machine ", rf"machine \S{{1,99}}+\s+login \S+\s+password {_ARGUMENT}", Look.WORD),
    _Place(":5432:", r":5432:[\w*-]+:[\w*-]+:(?P<value>\S{1,200})", Look.WORD),  # pgpass
    _Place(
        "identified |-securestring",
        rf"(?:IDENTIFIED (?:WITH \w+ )?BY|' identified by|-SecureString) {_LITERAL}",
    ),
    _Place(  # login("ana", "…"), auth=("ana", "…")
        "login|auth|credential|connect|signin|wifi.begin|mysqli|pdo(",
        r"(?:login|auth|credential|_connect|getconnect|signin|wifi\.begin|mysqli|pdo)\w{0,24}+"
        rf"(?: ?[=:] ?)?[(\[](?:{_EARLIER}){{1,2}}{_LITERAL}(?=[,)\]])",
        Look.SIMPLE,
        any_case=True,
    ),
    _Place(
        "client(|fernet(|sign(|hmac|crypt(",
        rf"(?:client|fernet|sign|hmac|hmac\.new|crypt)\((?:{_EARLIER})?{_LITERAL}",
        Look.GENERATED,
        "secret",
        any_case=True,
    ),
    # Prose that does not say "password": log in as ana / …, or use … to unlock.
    _Place(
        "log|sign|cred|acc|entr|sesi|sessi|cuenta|compte|user|usuari",
        rf"\b(?i:{_LOGIN})\b(?: [^\s:]{{1,40}}+){{0,6}}?"
        r"(?::\**\s{1,9}| (?:with|as|using|is|are|con|como|amb|com a|es|és|son|són) )[`\"']?"
        rf"(?:[a-z][\w.@-]{{1,60}}+|Admin\w{{0,9}})[`\"']?(?: ?/ ?|:| (?:and|y|i) ){_IN_PROSE}",
        Look.CHOSEN,
    ),
    _Place(
        " / ",
        rf"(?:admin|root|(?:wi-?fi|ssid)[^\n/]{{1,40}}|@[\w.-]{{4,60}}+)`? / {_IN_PROSE}",
        Look.CHOSEN,
        any_case=True,
    ),
    _Place(
        " to log| to sign| to unlock|para entrar|para acceder|per entrar|per accedir",
        rf"(?:use|enter|type|usa|pon|servir|posa) {_IN_PROSE}[`\"']? "
        r"(?:to (?:log|sign|unlock)|p(?:ara|er) (?:entrar|acced))",
        Look.CHOSEN,
        any_case=True,
    ),
    _Place(
        "unlock|decrypt|desblo|descifr|desxifr",
        rf"(?:unlock|decrypt|desblo|des[cx]ifr)[^\n.]{{1,50}}? (?:with|con|amb) {_IN_PROSE}",
        Look.CHOSEN,
        any_case=True,
    ),
)
_SIGNS = [(sign, place) for place in _PLACES for sign in place.signs.split("|")]
_BASIC = r"[Bb]asic +(?P<value>[A-Za-z0-9+/]{8,}=*)"
_HEADING = (
    rf"[|,;\t][ *\"]*+(?:(?P<password>{PASSWORDS}|pass)|clave|(?:api )?key|token|secret)"
    r"[ *\"]*+(?![^|,;\t\r\n])"
)
MAX_HEADER_CHARS = 300


def url_passwords(text: str) -> Iterator[Span]:
    for match in compiled(_URL_PASSWORD).finditer(text) if "://" in text else ():
        # In ssh://git@host:org/repo@main, the colon comes after the host.
        is_path = match["user"].startswith("git@") and "/" in match["value"]
        # So short a word only shows the form, as in user:pw@host or github://org:repo@main.
        is_form = compiled(r"[a-z]{1,4}").fullmatch(match["value"])
        if not (is_path or is_form or is_placeholder(match["value"])):
            yield *match.span("value"), "password"


def placed_values(text: str) -> Iterator[Span]:
    lower = lowered(text)
    for place in dict.fromkeys([place for sign, place in _SIGNS if sign in lower]):
        for match in compiled(place.pattern).finditer(lower if place.any_case else text):
            start, end = match.span("value")
            if not is_placeholder(text[start:end]) and look(text[start:end]) >= place.least:
                yield start, end, place.kind
    for match in compiled(_BASIC).finditer(text) if "basic " in lower else ():
        if _is_login(match["value"]):
            yield *match.span("value"), "password"


def table_cells(text: str) -> Iterator[Span]:
    """The cells under a heading such as Password, in Markdown or CSV."""
    if "\n" not in text:
        return
    position, lower = 0, lowered(text)
    while heading := compiled(_HEADING).search(lower, position):
        separator, at = heading[0][0], heading.start()
        header = text[max(0, at - MAX_HEADER_CHARS) : at + 1].rpartition("\n")[2]
        column = header.count(separator)
        least, kind = (
            (Look.SIMPLE, "password") if heading["password"] else (Look.GENERATED, "secret")
        )
        position = text.find("\n", at) + 1 or len(text)
        width = column + text.count(separator, at + 1, position)
        while (row := compiled(r".+\n?").match(text, position)) and row[0].count(
            separator
        ) == width:
            cells = row[0].split(separator)
            value = cells[column].strip().strip('`"')
            if look(value) >= least:
                start = text.index(value, position + len(separator.join(cells[:column])))
                yield start, start + len(value), kind
            position = row.end()


def _is_login(encoded: str) -> bool:
    """Whether this is the base64 of user:password."""
    try:
        login = binascii.a2b_base64(encoded + "==").decode()
    except ValueError:
        return False
    return ":" in login and login.isprintable()
