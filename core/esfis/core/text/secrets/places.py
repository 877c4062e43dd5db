"""Credentials that are told by their place in a URL, a command, a call or a table."""

import binascii
from collections.abc import Iterator
from typing import NamedTuple

from esfis.core.text.secrets.names import FOREIGN_PASSWORDS, PASSWORDS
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
    keeps_case: bool = False  # otherwise the pattern reads the text in lower case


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
_PIPED = rf"(?:echo(?: -n)?|printf(?: '%s')?) (?:{_USER}:)?{_ARGUMENT}[\"']? ?\|[^\n|;]{{0,80}}"
_SETS_A_SECRET = r"secrets?[: ](?:set|put|create|add)"
_SECRET_OPTION = rf"{_SETS_A_SECRET}{_OPTIONS}(?:-b|--body|--value|<<<)[ =]"
_KEYED_CALL = rf"(?:client|fernet|sign|hmac|hmac\.new|crypt)\((?:{_EARLIER})?"
_SIGNED = r"(?:sig|x-\w{1,9}-signature|appid|code)"
_SESSION = r"(?:[^\n=]{1,200}+=){0,8}?[^\n=]{0,200}(?:sess|sid)[\w.-]{0,20}+"
_HOOK = r"://[\w./:-]{0,100}?hook"
_REST_OF_PATH = r"(?:services/)?(?![a-z]{1,12}(?:/|-[a-z]+-))(?P<value>[\w@/-]{20,300}+)(?!\.\w)"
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
    ),
    _Place("@tcp(|@unix(", r":(?P<value>[^\s:\"'`]{1,80})@(?:tcp|unix)\("),  # Go's MySQL driver
    _Place("://", r"://(?<!ssh://)(?P<value>[\w-]{20,200}+)(?::|:x-oauth-basic)?@", *_RANDOM),
    _Place("sig=|signature=|appid=|code=", rf"[?&]{_SIGNED}=(?P<value>[\w%+/=.~-]+)", *_RANDOM),
    _Place("cookie", rf"cookie[\"']?[: ]{_SESSION}=(?P<value>[^\s;\"']+)", *_RANDOM),
    # A webhook on any host. Under hooks/, a UUID is the id that an API lists it by.
    _Place("hook", rf"{_HOOK}(?:s|s?\.[\w.-]{{1,60}}+)/{_REST_OF_PATH}", Look.LONG, "secret"),
    _Place("hook/|hookb2/", rf"{_HOOK}(?:b2)?/{_REST_OF_PATH}", *_RANDOM),
    # Commands.
    *(
        _Place(names, rf"(?:{names}){_OPTIONS}{option}{_ARGUMENT}", keeps_case=True)
        for names, option in _COMMANDS.items()
    ),
    _Place(" -p ", rf"-u {_USER}[\"']?{_OPTIONS}-p {_ARGUMENT}", Look.CHOSEN),
    _Place("pass:", rf"-pass(?:in|out|word)? [\"']?pass:{_ARGUMENT}"),
    _Place("passw|sudo -s", rf"{_PIPED}(?:chpasswd|sudo -S|password-stdin)", keeps_case=True),
    _Place("secret", _PIPED + _SETS_A_SECRET, Look.CHOSEN, "secret"),
    _Place("secret", _SECRET_OPTION + _ARGUMENT, Look.CHOSEN, "secret"),
    _Place(
        "net user|add_user|ctl change_pass|wpa_pass|sqlplus|snmp|enable secret| /p:",
        rf"(?:(?:net user|ctl (?:add_user|change_password)|wpa_passphrase){_WORD} "
        rf"|sqlplus {_USER}/|snmp-server community |enable secret |/u:{_USER} /p:){_ARGUMENT}",
        Look.SIMPLE,
    ),
    _Place("vault login|wandb login", rf"(?:vault|wandb) login {_ARGUMENT}", *_RANDOM),
    # Files and code.
    _Place("machine ", rf"machine \S{{1,99}}+\s+login \S+\s+password {_ARGUMENT}", Look.WORD),
    _Place(":5432:", r":5432:[\w*-]+:[\w*-]+:(?P<value>\S{1,200})", Look.WORD),  # pgpass
    _Place(
        "identified |-securestring",
        rf"(?:IDENTIFIED (?:WITH \w+ )?BY|' identified by|-SecureString) {_LITERAL}",
        keeps_case=True,
    ),
    _Place(  # login("ana", "…"), auth=("ana", "…")
        "login|auth|credential|connect|signin|wifi.begin|mysqli|pdo(",
        r"(?:login|auth|credential|_connect|getconnect|signin|wifi\.begin|mysqli|pdo)\w{0,24}+"
        rf"(?: ?[=:] ?)?[(\[](?:{_EARLIER}){{1,2}}{_LITERAL}(?=[,)\]])",
        Look.SIMPLE,
    ),
    _Place("client(|fernet(|sign(|hmac|crypt(", _KEYED_CALL + _LITERAL, Look.GENERATED, "secret"),
    # Prose that does not say "password": log in as ana / …, or use … to unlock.
    _Place(
        "log|sign|cred|acc|entr|sesi|sessi|cuenta|compte|user|usuari",
        rf"\b(?i:{_LOGIN})\b(?: [^\s:]{{1,40}}+){{0,6}}?"
        r"(?::\**\s{1,9}| (?:with|as|using|is|are|con|como|amb|com a|es|és|son|són) )[`\"']?"
        rf"(?:[a-z][\w.@-]{{1,60}}+|Admin\w{{0,9}})[`\"']?(?: ?/ ?|:| (?:and|y|i) ){_IN_PROSE}",
        Look.CHOSEN,
        keeps_case=True,
    ),
    _Place(
        " / |unlock|decrypt|-protected|desblo|descifr|desxifr",
        r"(?:(?:admin|root|(?:wi-?fi|ssid)[^\n/]{1,40}|@[\w.-]{4,60}+)`? /|password-protected with"
        rf"|(?:unlock|decrypt|desblo|des[cx]ifr)[^\n.]{{1,50}}? (?:with|con|amb)) {_IN_PROSE}",
        Look.CHOSEN,
    ),
    _Place(
        " to log| to sign| to unlock|para entrar|para acceder|per entrar|per accedir",
        rf"(?:use|enter|type|usa|pon|servir|posa) {_IN_PROSE}[`\"']? "
        r"(?:to (?:log|sign|unlock)|p(?:ara|er) (?:entrar|acced))",
        Look.CHOSEN,
    ),
)
_SIGNS = [(sign, place) for place in _PLACES for sign in place.signs.split("|")]
_BASIC = r"[Bb]asic +(?P<value>[A-Za-z0-9+/]{8,}=*)"
_HEADING = (
    rf"(?:(?P<password>{PASSWORDS})|(?P<maybe>{FOREIGN_PASSWORDS}|pass|clave|clau)"
    r"|key(?<=.key)|token|secret)[ *\"]*+(?![^|,;\t\r\n])"
)
_STARTS_A_CELL = r"(?:^|[|,;\t])[ *\"]*+(?:(?:api|access|admin|root|wi-?fi|db|initial|new)[ _])?$"
_USERS = r"user|usu[aá]ri|login|mail|correo|url|wi-?fi|benutzer|utilisateur"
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
        for match in compiled(place.pattern).finditer(text if place.keeps_case else lower):
            start, end = match.span("value")
            if not is_placeholder(text[start:end]) and look(text[start:end]) >= place.least:
                yield start, end, place.kind
    for match in compiled(_BASIC).finditer(text) if "basic " in lower else ():
        if _is_login(match["value"]):
            yield *match.span("value"), "password"


def table_cells(text: str) -> Iterator[Span]:
    """The cells under a heading such as Password, in Markdown or CSV."""
    position, lower = 0, lowered(text)
    while "\n" in text and (heading := compiled(_HEADING).search(lower, position)):
        at, position = heading.span()
        before = lower[max(0, at - MAX_HEADER_CHARS) : at].rpartition("\n")[2]
        if not compiled(_STARTS_A_CELL).search(before):
            continue
        position = text.find("\n", position) + 1 or len(text)
        header = before + lower[at:position]
        separator = max("|,;\t", key=header.count)
        column, width = before.count(separator), header.count(separator)
        # Beside no user, a "clave" is a product's or a subject's code.
        is_password = heading["password"] or (heading["maybe"] and compiled(_USERS).search(header))
        least, kind = (Look.SIMPLE, "password") if is_password else (Look.GENERATED, "secret")
        while width and (row := compiled(r".+\n?").match(text, position)):
            if len(cells := row[0].split(separator)) != width + 1:
                break
            if look(value := cells[column].strip().strip('`"')) >= least:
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
