"""Judges how much a value looks like a credential, whatever stands around it."""

import re
from enum import IntEnum
from functools import cache

from esfis.core.text.words import STOP_WORDS, fold

Span = tuple[int, int, str]  # the start, end and kind of a credential

# Compiles a pattern when it is first used. The cache of `re` is slower, and drops entries.
compiled = cache(re.compile)


class Look(IntEnum):
    """The less the context says that a value is a credential, the higher its look must be."""

    HARMLESS = 0  # a placeholder, a path, a date, code or prose
    WORD = 1  # tulip
    SIMPLE = 2  # tulip42, 483920, or a few unrelated words
    CHOSEN = 3  # Tulip42!
    RANDOM = 4  # 12 or more random characters, a UUID or a public id
    LONG = 5  # 20 or more in one case, as a hash also has
    MIXED = 6  # 12 or more in both cases
    GENERATED = 7  # 20 or more in both cases


MIN_PASSWORD_LENGTH = 6
MIN_RANDOM_LENGTH = 12
MIN_LONG_LENGTH = 20
MIN_PHRASE_WORDS = 3
# The share of neighbouring characters that are a usual pair. A random key has about a quarter.
MIN_SHARE_IN_A_NAME = 0.55
MIN_SHARE_IN_A_WORD = 0.7
JUDGED_CHARS = 200

# $NAME, ${name}, $(command), %NAME%, %(name)s, {{ name }}, #{name}, <name> and [name].
_REFERENCE = (
    r"\\?\$(?:env:)?[A-Za-z_]\w*|\$\d|\\?[$#%]?\{.*|\$\(.*|%\w+%|%(?:\(\w+\))?s|<[^>]*>?|\[[^]]*]?"
)
_PLACEHOLDER = (
    rf"{_REFERENCE}|.*(?:(?i:xxxx)|\*\*\*|\.\.\.|…|•|\[redacted).*|[*xX]+"
    r"|(?i:(?:[a-z][a-z0-9]*[_-]|your|my)*"
    r"(?:pass(?:word|wd|phrase)?|pwd?|secret|token|contrase(?:ñ|ny)a)(?:[_-]here)?)"
)
_HARMLESS = (
    # Paths, entries in a store, files, addresses and options.
    r"[~.]{1,2}/|//|/[a-z]+/|[A-Z]:\\|arn:|\$\{?\w+}?/"
    r"|[a-z]{3,}\w*/\d+$|[a-z]{4,}[:/][\w.-]*/[\w./#-]*$"
    r"|[\w./-]+\.(?:pem|key|pub|crt|p12|kdbx|json|ya?ml|txt|md|env|gpg|py|[jt]s|png|jpg|pdf)\b"
    r"|[\w.+-]+@[\w.-]+\.[a-z]{2,}$|[a-z0-9.-]+\.(?:com|org|net|io|es|cat|local)\b|.*://"
    r"|--?[a-z-]+(?:=|$)|(?:[a-z_]{3,}|[A-Z_]{3,})=[^=]"
    # Dates, versions, quantities, shortcuts and lists of abbreviations.
    r"|\d{4}-\d\d-\d\d|\d\d?[-/.]\w{1,9}[-/.]\d{2,4}$|[A-Za-z]*\d+(?:[.:]\d+)+\b"
    r"|\d+[-+]?[a-zà-ÿ]+$(?<![a-f]{6})|\d+[-x/]\d+$|(?i:ctrl|cmd|alt|shift|super)[+-]"
    r"|[A-Za-z\d]{2,5}(?:[/+,][A-Za-z\d]{2,5}){2,4}$"
    # Calls, attributes, types, patterns, templates and markup.
    r"|[a-z_]+(?:\.[A-Za-z_]+\d?)+$|[a-z_][a-z0-9_]+(?:\.\w+)+(?:[(\[]|\.?$(?<!\d))"
    r"|\$?(?:[A-Za-z_.]{3,}+\d{0,3}+){1,4}(?:[(\[<]|::|->)[\w.,=$*+|(\[\])<>:]*$"
    r"|\$?[a-z_][a-z0-9_.]+[(\[](?:$|[\w, ]*[)\]]|\w+$)|\w*(?:Array|String|Buffer|Bytes)\d*$"
    r"|.*(?:\[\w-\w|\{\w+(?:!r)?}|\$\{|\\.*\\)|<\w+>|(?:#x?[\dA-F]{2}|lt);"
    # Password hashes, standards and products.
    r"|\$(?:2[aby]|argon2\w*|\d)\$"
    r"|(?i:argon2|pbkdf2|(?:scram-|hmac-)?sha-?\d|aes-?\d|(?:id_)?ed25519|1password"
    r"|(?:base|utf|latin|rsa|wpa|oauth|md|[hre]s|x|pkcs|tls|ipv|u?int|varchar|office|windows)"
    r"[-#]?\d{1,4}(?:[-/+][a-z0-9-]+)?$)"
)
_PART_OF_NAME = r"(?:[a-z]{1,12}\d{0,2}|[A-Z]{1,12}\d{0,2}|[a-zA-Z]\d\d?[a-zA-Z]|\d{1,6}[a-zA-Z]?)"
_NAME = rf"-*(?:{_PART_OF_NAME}[-_./@:]+)+{_PART_OF_NAME}|[a-z]{{1,15}}"  # k8s-tls-v2, libqml
# Random, but public: a UUID, an entry in a store, a wallet, a GPG key, common ids, and a
# hash with a label, as in a cache's key.
_PUBLIC_ID = (
    r"[a-fA-F\d]{8}(?:-[a-fA-F\d]{4}){3}-[a-fA-F\d]{12}\b|(?!base64)[a-z_-]{3,}[:/]"
    r"|0x[\da-fA-F]{16,40}$|[\dA-F]{40}$|(?:[\w.]{2,12}[-.]){2,}[a-f\d]{16,}$"
    r"|(?:pk|phc|pub|sha\d+|msg|req|resp|run|call|toolu|chatcmpl|cmpl|file|thread|asst|batch|org"
    r"|user|usr|acct|cus|sub|pi|ch|cs|in|evt|txn|price|prod|prj|proj|dpl|team|job|task|doc|trace"
    r"|id|order|build|session|we|wh|ws)[_-]"
)
_CALLED_AN_ID = (
    r"(?:\b(?i:ids?|hash|commit|fingerprint|cursor|etag|nonce|pub\w*|verification|request|run|job"
    r"|trace|ref\w*)|[_a-z]I[Dd]|_id)\W+$"
)
# Each letter, and those that commonly follow it in English, Spanish and Catalan words.
_FOLLOWERS = """
a:bcdefgiklmnprstuvyz b:aeilorsu c:acehiklorstu d:adeiorsu e:abcdefgilmnopqrstuvwxy f:aefiloru
g:aehilnoru h:aeiou i:abcdefglmnoprstuvxz j:aeou k:eis l:adeilmostuy m:abeimopsu n:acdefginostuvy
o:abcdfgiklmnoprstuvwx p:aehiloprtu q:u r:abcdegiklmnoprstuvy s:acehilmopstuw t:aehilorstuy
u:abcdegilmnprst v:aeio w:aeinos x:eipt z:ao
"""
_USUAL_PAIRS = {row[0] + letter for row in _FOLLOWERS.split() for letter in row[2:]}
# What is said about a password in place of giving it.
_ABOUT_PASSWORDS = (
    r"pass(?:w.*|phrase)?|pwd?|secret[oa]?s?|tokens?|keys?|cla(?:ve|u)s?|contrase.*|creden.*|auth.*"
    r"|user.*|usuari.*|login|vault|keychain|keyring|bitwarden|lastpass|keepass.*|manager|gestor|env"
    r"|none|null|nil|true|false|str|string|text|bytes|bool.*|int|value|valor|type|field|plain.*"
    r"|input|name|file|prompt|default|example|sample|dummy|todo|tbd|change.*|cambi.*|canvi.*"
    r"|requi.*|option.*|opcional|mandatory|obligat.*|empty|blank|unknown|unset|missing|hidden|same"
    r"|wrong|in(?:valid|correct).*|valid.*|expir.*|caduc.*|reset|forgot.*|enter|confirm.*|ask|see"
    r"|char(?:s|acters?)?|caracter.*|length|min(?:im.*)?|max(?:im.*)?|digits?|letters?|case|only"
    r"|never|always|still|every|must|nunca|siempre|sempre|mism[oa]|mateixa?|demasiado|massa|once"
    r"|.{3,}(?<!e)ed|.{4,}ly|.{4,}mente?|.{3,}(?:tion|cion|cio)s?"
)


def look(value: str) -> Look:
    value = value[:JUDGED_CHARS]
    # Credentials are typed on any keyboard, so other scripts are prose.
    if len(value) < MIN_PASSWORD_LENGTH or compiled(r"[^ -ɏ€]").search(value):
        return Look.HARMLESS
    if " " in value:
        return _look_of_words(value.split())
    whole, value = value, value.rstrip(".,;:)]}>")
    bare = value.strip("!?¡¿*&_(")  # emphasis, and the signs that code puts on a name
    if is_placeholder(whole) or is_placeholder(value) or compiled(_HARMLESS).match(bare):
        return Look.HARMLESS
    if compiled(r"(?=.*\d)[A-Z\d]{5,6}(?:-[A-Z\d]{5,6}){3,}").fullmatch(bare):  # a licence key
        return Look.LONG
    is_name = bool(compiled(_NAME).fullmatch(bare))
    both_cases = bool(compiled(r"[a-zà-ÿ]\d*[A-Z]|[A-ZÀ-Ý]\d*[a-zà-ÿ]").search(bare))
    if len(value) >= MIN_RANDOM_LENGTH and not is_name and is_random(value):
        if compiled(_PUBLIC_ID).match(value):
            return Look.RANDOM
        if len(value) >= MIN_LONG_LENGTH:
            return Look.GENERATED if both_cases else Look.LONG
        return Look.MIXED if both_cases else Look.RANDOM
    has_digit = any(map(str.isdigit, bare))
    if compiled(r"\w[!@#$%^&*?]+\w").search(bare) or (has_digit and value.endswith("!")):
        return Look.CHOSEN
    # Variables and products have a digit too, but seldom more: new_password2, Python3.
    if compiled(r"\d.*\d").search(bare):
        return Look.CHOSEN if both_cases and not is_name else Look.SIMPLE
    words = compiled(r"[A-ZÀ-Ý]?[a-zà-ÿ]+|[A-ZÀ-Ý]+(?![a-z])").findall(bare)
    if _is_prose(words) and not compiled(r"[a-z]\d[a-z]").search(bare):
        return Look.HARMLESS
    if has_digit or (bare.isalpha() and len(bare) >= 8 and is_random(bare, MIN_SHARE_IN_A_WORD)):
        return Look.SIMPLE
    if compiled(r"(?:[^\W_]+-)+[^\W_]+|(?:[A-ZÀ-Ý][a-zà-ÿ]+){2,}").fullmatch(bare):
        return _look_of_words(words)
    return Look.WORD if bare.isalpha() and bare.islower() else Look.HARMLESS


def _look_of_words(words: list[str]) -> Look:
    """A passphrase is several long words that do not make a sentence."""
    if _is_prose(words) or not all(compiled(r"[^\W_][\w!-]*").fullmatch(word) for word in words):
        return Look.HARMLESS
    is_long = len(words) >= MIN_PHRASE_WORDS and len("".join(words)) >= 4 * len(words)
    return Look.SIMPLE if is_long and STOP_WORDS.isdisjoint(map(fold, words)) else Look.WORD


def _is_prose(words: list[str]) -> bool:
    return any(compiled(_ABOUT_PASSWORDS).fullmatch(fold(word)) for word in words)


def is_random(value: str, share: float = MIN_SHARE_IN_A_NAME) -> bool:
    """Whether letters and digits keep alternating, or follow each other as words' do not."""
    value = value[:JUDGED_CHARS]
    if compiled(r"\d+|[a-z]*(?:[A-Z][a-z]{2,}){3,}").fullmatch(value):  # a number, or camelCase
        return False
    if compiled(r"(?i)^[^_]*?\d[a-z]+\d+[a-z]+\d|[a-f\d]{16}|-[a-f\d]{12}$").search(value):
        return True
    usual = [
        pair.isdigit() or (pair.lower() in _USUAL_PAIRS and pair != pair.title().swapcase())
        for pair in compiled(r"(?=([A-Za-z0-9]{2}))").findall(value)
    ]
    return sum(usual) < share * len(usual)


def is_called_an_id(text: str, start: int) -> bool:
    return bool(compiled(_CALLED_AN_ID).search(text, max(0, start - 20), start))


def is_placeholder(value: str) -> bool:
    # A generated password can start with a dollar sign too. Unlike a variable, it mixes cases.
    if compiled(r"\$(?=.*[a-z])(?=.*[A-Z])[A-Za-z0-9]+").fullmatch(value):
        return not is_random(value)
    return bool(compiled(_PLACEHOLDER).fullmatch(value[:JUDGED_CHARS]))


def lowered(text: str) -> str:
    """The text in lower case, with the same length. Searching it is faster than ignoring case."""
    return text.replace("İ", "I").lower()
