"""Takes credentials out of text.

A credential is told by its shape, by its place in a URL or a command, or by the name that it is
given. A hash or a UUID with none of these marks is left alone. Every pattern must take linear
time, since a text can be 5 MiB long.
"""

import binascii
import re
from collections.abc import Iterator
from functools import cache

# The tokens that can be told by their prefix. Each key is the kind that the marker names. Lengths
# are minimums, because vendors make their tokens longer without notice.
TOKENS = {
    "Anthropic key": r"sk-ant-[\w-]{20,}",
    "OpenAI key": r"sk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{20,}|[A-Za-z0-9]{32,})",
    "GitHub token": r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{22,}",
    "GitLab token": r"gl(?:pat|dt|rt|ptt)-[\w-]{20,}(?:\.\w{2}\.\w{9})?",
    "AWS key": r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "Google key": r"AIza[\w-]{35,}|GOCSPX-[\w-]{28,}|ya29\.[\w-]{30,}",
    "Slack token": r"(?:xox[abeprs]|xapp)-\d[\w-]{10,}|hooks\.slack\.com/services/T[\w/]{20,}",
    "Stripe key": r"[rs]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9+/]{16,}=*",
    "Hugging Face token": r"hf_[A-Za-z0-9]{30,}",
    "npm token": r"npm_[A-Za-z0-9]{36,}",
    "PyPI token": r"pypi-AgE[\w-]{30,}",
    "SendGrid key": r"SG\.[\w-]{20,}\.[\w-]{30,}",
    "DigitalOcean token": r"do[opr]_v1_[a-f0-9]{64}",
    "Shopify token": r"shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32}",
    "Groq key": r"gsk_[A-Za-z0-9]{40,}",
    "esfis key": r"esfis_[A-Za-z0-9]{48}",
    "age key": r"AGE-SECRET-KEY-(?:PQ-)?1[A-Z0-9]{58}",
    # The look-arounds keep a long run of eyJ from being read again from each of them.
    "JSON web token": (
        r"eyJ(?<![^\\][A-Za-z0-9]eyJ)(?:(?![-_]eyJ)[\w-]){10,2000}+\.eyJ[\w-]{10,}+\.[\w-]{10,}"
    ),
    "xAI key": r"xai-[A-Za-z0-9_]{20}[\w-]{10,}",
    "Vault token": r"hv[sb]\.[\w-]{24,}",
    "Docker token": r"dckr_[po]at_[\w-]{27,}",
    "Atlassian token": r"ATATT[\w=-]{30,}",
    "Linear key": r"lin_api_[A-Za-z0-9]{30,}",
    "Notion token": r"ntn_[A-Za-z0-9]{30,}",
    "Supabase key": r"sb(?:p_[A-Za-z0-9_]{30,}|_secret_[\w-]{30,})",
    "Perplexity key": r"pplx-[A-Za-z0-9]{40,}",
    "Replicate token": r"r8_[A-Za-z0-9]{37,}",
    "Databricks token": r"dapi[a-f0-9]{32,}(?:-\d)?",
    "Doppler token": r"dp\.pt\.[A-Za-z0-9]{40,}",
    "Grafana token": r"gl(?:sa_\w{40,}|c_[A-Za-z0-9+/]{40,}=*)",
    "PlanetScale token": r"pscale_(?:tkn|oauth|pw)_[\w=.-]{31,}[\w=-]",
    "Postman key": r"PMAK-[a-fA-F0-9-]{59,}",
    "Pulumi token": r"pul-[a-f0-9]{40,}",
    "RubyGems key": r"rubygems_[a-f0-9]{48,}",
    "Sentry token": r"sntry[su]_[\w+/=]{60,}",
    "Tailscale key": r"tskey-[a-z]{3,8}-[\w-]{20,}",
    "Vercel token": r"vc[aikpr]_[A-Za-z0-9]{50,}",
    "Telegram token": r"\d{8,10}:AA[\w-]{33}",
    "Discord webhook": r"discord(?:app)?\.com/api/webhooks/\d{17,20}/[\w-]{60,}",
    "1Password token": r"ops_eyJ[\w+/=-]{100,}",
}


MIN_PASSWORD_LENGTH = 8
MIN_SECRET_LENGTH = 12
MIN_TOKEN_LENGTH = 16
SHORT_CHARS = 500
MIN_SHARE_OF_WORDS = 0.6  # a value with less of its length in words looks random

_Spans = Iterator[tuple[int, int, str]]  # the start, end and kind of each credential

# A block that was cut before its END line goes as far as its base64 does.
_PRIVATE_KEY = (
    r"-----BEGIN[A-Z0-9 ]{0,30} PRIVATE KEY(?: BLOCK)?-----"
    r"(?P<body>(?:(?!-----BEGIN)[\s\S])*?-----END[A-Z0-9 ]{0,40}-----"
    r"|(?:\s+(?:Proc-Type|DEK-Info|Version|Comment): .{1,80}){0,4}"
    r"(?:(?:[\s>]|\\[rn])*+[A-Za-z0-9+/=]{20,})++)"
)

# $NAME, ${name}, $(command), %NAME%, %(name)s, {{ name }}, #{name}, <name> and [name].
_REFERENCE = (
    r"\\?\$(?:env:)?[A-Za-z_]\w*|\$\d|\\?[$#%]?\{.*|\$\(.*|%\w+%|%(?:\(\w+\))?s|<[^>]*>?|\[[^]]*]?"
)
_PLACEHOLDER = (
    rf"{_REFERENCE}|.*(?:(?i:xxxx)|\*\*\*|\.\.\.|…|•|\[redacted).*|[*xX]+"
    r"|(?i:(?:[a-z][a-z0-9]*[_-]|your|my)*(?:pass(?:word|wd)?|secret|token|contrase(?:ñ|ny)a))"
    r"(?i:[_-]here)?"
)

_URL_PASSWORD = (
    r"://(?P<user>[^\s:/?#\[\"]{0,200}+):"
    # These are a port (host:80/@ana) and an image's tag (node:20@sha256:…).
    r"(?!(?:\d{1,5}|(?i:port)|\$\w{1,40})[/?#,;]|[^@]{1,80}+@sha256:)"
    r"(?P<value>[^\s/\"]{1,500}|[^\s@:\"]{1,80}(?<!/))(?=@)"
)
_URL_TOKEN = r"://(?P<value>[A-Za-z0-9_-]{20,200}+)(?::|:x-oauth-basic)?@"
# Each is tried only on a text that has one of the strings in its key.
_PASSWORD_PLACES = {
    # A query string or a connection string: ?password=…, ;Pwd=…, and user=ana password=….
    ("=",): r"(?:[?&;]|=[\w.-]{1,80}+(?:; | ))(?i:(?:[a-z]{1,12}_?)?password|passwd|pass|pwd)="
    r"(?P<value>[^\s&;\"'`]{0,200}[^\s&;\"'`.,)])",
    ("curl",): r"curl\b(?:(?!curl)[^|]){0,200}?\s(?:-u ?|--user[ =])[\"']?[^\s:]{0,80}+:"
    r"(?P<value>[^\s\"'`]+)",
    ("mysql",): r"mysql(?:(?!mysql)[^\n|]){0,200}? -p[\"']?(?P<value>[^\s\"'`]+)",
    (" -p", " -a "): r"(?:sshpass -p ?|(?:docker|podman|az) login(?: [^\s|]{1,80}+){0,6}? -p "
    r"|redis-cli(?: [^\s|]{1,80}+){0,8}? -a )[\"']?(?P<value>[^\s\"'`]+)",
    ("@tcp(", "@unix("): r":(?P<value>[^\s:\"'`]{1,80})@(?:tcp|unix)\(",  # Go's MySQL driver
}
_BASIC = r"[Bb]asic +(?P<value>[A-Za-z0-9+/]{8,}=*)"

_PASSWORDS = r"pass(?:word|wd|phrase)?|pwd?|psk|contrase(?:ñ|ny)a"
_SECRETS = r"secret[oa]?|token|key|credential|auth(?:orization)?|bearer|clave|clau|sig(?<=&sig)"
_QUOTE = r"(?:\\?[\"'`]|[“«‘]|\*\*)"
# A value without quotes ends where the next field of a query or a connection string starts.
_BARE = r"(?:(?![&;,][\w-]{1,40}[=:]|\\[nr\"']|</|\[redacted )[^\s\"'`”»’:=])"
_NAMED = (
    rf"(?P<name>(?i:{_PASSWORDS}|{_SECRETS}))[sS]?(?![a-z])"
    # The rest of the name: SECRET_KEY_BASE, or "the password for the staging database".
    r"(?P<rest>[\w-]{0,30}+"
    r"(?: (?:(?:for|of|to|on|in|at|del?|para|per|API|secreta|nova|nueva)\b|d['’])[^\s:=]{0,40}+"
    r"(?: [^\s:=]{1,40}+){0,6}?(?=:| (?:is|es|és|=)[ :]))??)"
    # What gives it a value: a sign, a verb, a tag's end, or a space as in --token VALUE.
    rf"(?:{_QUOTE}]?)?(?:\n +value: "  # Kubernetes
    r"|[ \t]*+(?::=|=>|(?:: ?\w{1,12} )?=|:(?:\*\*)?(?: [|>]-?)?|>)"
    # The value may be on the next line, unless that line sets another name.
    r"[ \t]{0,40}+(?:\n\s{0,40}+(?![\w.-]{1,60}+(?::\s|:/|=[^=\s]|=\n)))?"
    r"(?:(?<=ation: )[A-Za-z]{3,12} )?"  # the scheme in Authorization: Bot VALUE
    r"|(?<=[\"']), ?(?=[\"'])"  # get("API_KEY", "VALUE")
    r"| (?:is|was|to|es|és|era)(?: now| ahora| ara)?:?\s|[ \t]++)"
    # Only one colon or equals sign is taken at first, so that a=b=c=… is not read over and over.
    rf"(?:b?{_QUOTE})?"
    r"(?P<value>(?P<quoted>(?<=[\"'`])[^\s\"'`]{8,}(?<!\\)(?=\\?[\"'`]))"
    rf"|(?=\S{{8}}){_BARE}++(?:[:=]{_BARE}++)?)"
)
_REST_OF_VALUE = rf"(?:{_BARE}|[:=])*+"

_PUNCTUATION = ".,;:)]}>*"

# Names whose value is no secret. A NUL is put on each side of the word that _NAMED found.
_HARMLESS_NAME = (
    r"(?i:(?:pub(?:lic|lishable)?|primary|foreign|cache|idempotency|partition|sort|object|row"
    r"|host|site|gpg|pgp|issue|page|next|continuation)[ _-]?\0(?:key|token)"  # public_key
    r"|\b(?:by|com|sur)\0pass|\b(?:mon|tur|hot)\0key"  # other words
    r"|(?:[\0 _-]|(?-i:(?=[A-Z])))(?:id|name|file|path|dir|ur[il]|arn|ref|type|version|address"
    r"|hash|sha\d*|digest|checksum|fingerprint|commit|algorithm|cach[eé])s?$)"  # TOKEN_FILE
)
_PART_OF_NAME = r"(?:[a-z]{1,12}\d{0,2}|[A-Z]{1,12}\d{0,2}|[a-zA-Z]\d\d?[a-zA-Z]|\d{1,4})"
_HARMLESS_VALUE = (
    r"[~.]{1,2}/|/[a-z]+/|[A-Z]:\\|\w+://|arn:|\$\{?\w+}?/"  # paths and addresses
    r"|[\w./-]+\.(?:pem|key|pub|crt|p12|json|ya?ml|txt|env|gpg)$"
    rf"|-*(?:{_PART_OF_NAME}[-_./@]+)+{_PART_OF_NAME}$"  # names, such as k8s-tls-v2
    r"|\d{4}-\d\d-\d\d"
    r"|(?i:argon2|pbkdf2|sha-?\d+[:-]|aes-?\d|(?:id_)?ed25519)"
    r"|[a-z_][a-z0-9_.]+[(\[](?:$|[\w, ]*[)\]]|\w+$)|[a-z_]+(?:\.[A-Za-z_]+)+$"  # code
    r"|.*\[\w-\w"  # regular expressions
)
# A word has a vowel, and no long run of consonants.
_WORD = r"(?i)(?=.*[aeiouyà-ü])(?!.*[^aeiouyà-ü]{5})(?:\D{4,}|api|key|get|set|new|env|dev|app)"
# People choose passwords such as Summer2024!, which are words but are not identifiers.
_CHOSEN_PASSWORD = r"(?!(?i:password))(?=.*\d)[^_./:(\[-]+"

# Nearly all short text has none of these, which spares compiling the patterns above.
_SUSPECT = re.compile(
    rf"://|[\w-]{{16}}|@\w+\(|(?i:curl|mysql|login|redis-cli|basic |{_PASSWORDS}|{_SECRETS})"
)

# Compiles a pattern when it is first used. The cache of `re` is slower, and drops entries.
_compiled = cache(re.compile)


def redact(text: str) -> tuple[str, list[str]]:
    """The text with a marker in place of each credential, and the kinds that were found."""
    if len(text) < SHORT_CHARS and not _SUSPECT.search(text):
        return text, []
    text, found = _replace(text)
    if found:
        # A marker changes what stands next to it, which can expose another credential.
        text, more = _replace(text)
        found += more
    return text, list(dict.fromkeys(found))


def _replace(text: str) -> tuple[str, list[str]]:
    found = []
    # Names come last, so that a vendor's token is reported as that vendor's.
    for find in (_private_keys, _url_passwords, _tokens, _placed_values, _named_values):
        parts, position = [], 0
        for start, end, kind in sorted(find(text)):
            if start >= position:
                parts += [text[position:start], f"[redacted {kind}]"]
                found.append(kind)
            position = max(position, end)
        text = "".join(parts) + text[position:]
    return text, found


def _private_keys(text: str) -> _Spans:
    for match in _compiled(_PRIVATE_KEY).finditer(text):
        # Prose can mention both lines of a block, but it has no base64 between them.
        runs = _compiled(r"[A-Za-z0-9+/]{20,}").findall(match["body"])
        if any(run.startswith("MI") or (_is_random(run) and not run.islower()) for run in runs):
            yield *match.span(), "private key"


def _url_passwords(text: str) -> _Spans:
    for match in _compiled(_URL_PASSWORD).finditer(text):
        # In ssh://git@host:org/repo@main, the colon comes after the host.
        is_path = match["user"].startswith("git@") and "/" in match["value"]
        if not is_path and not _is_placeholder(match["value"]):
            yield *match.span("value"), "password"


def _tokens(text: str) -> _Spans:
    long_words = " ".join(word for word in text.split() if len(word) >= MIN_TOKEN_LENGTH)
    for kind, source in TOKENS.items():
        pattern = _compiled(rf"(?a)(?:{source})[A-Za-z0-9]*")
        for match in pattern.finditer(text) if pattern.search(long_words) else ():
            # Checked here, since a look-behind in the pattern makes it ten times as slow.
            if _starts_a_word(text, match.start()) and "x" * 12 not in match[0].lower():
                yield *match.span(), kind


def _placed_values(text: str) -> _Spans:
    for signs, pattern in _PASSWORD_PLACES.items():
        for match in _compiled(pattern).finditer(text) if any(s in text for s in signs) else ():
            if not _is_placeholder(match["value"]):
                yield *match.span("value"), "password"
    for match in _compiled(_URL_TOKEN).finditer(text):
        if _is_random(match["value"]):
            yield *match.span("value"), "secret"
    for match in _compiled(_BASIC).finditer(text):
        if _is_login(match["value"]):
            yield *match.span("value"), "password"


def _named_values(text: str) -> _Spans:
    # Finding the names in lower case first is several times as fast. Only İ changes length.
    lowered, position = text.replace("İ", "I").lower(), 0
    while name := _compiled(f"{_PASSWORDS}|{_SECRETS}").search(lowered, position):
        match = _compiled(_NAMED).match(text, name.start())
        position = match.end("name") if match else name.start() + 1
        if match and (kind := _kind_of_named(match)):
            start, position = match.span("value")
            if rest := _compiled(_REST_OF_VALUE).match(text, position):
                position = rest.end()
            if not match["quoted"]:
                position = start + len(text[start:position].rstrip(_PUNCTUATION))
            yield start, position, kind


def _kind_of_named(match: re.Match[str]) -> str | None:
    """The kind of credential that a name is given, or None if the name or value is harmless."""
    name, value = match["name"], match["value"].rstrip(_PUNCTUATION)
    is_password = _compiled(_PASSWORDS).fullmatch(name.lower())
    if len(value) < (MIN_PASSWORD_LENGTH if is_password else MIN_SECRET_LENGTH):
        return None
    before = match.string[max(0, match.start() - 20) : match.start()]
    if (
        not (_is_random(value) or (is_password and _compiled(_CHOSEN_PASSWORD).fullmatch(value)))
        or _compiled(_HARMLESS_NAME).search(f"{before}\0{name}\0{match['rest']}")
        or _compiled(_HARMLESS_VALUE).match(value)
        or _compiled(r"arn:\S*$").search(match.string, max(0, match.start() - 80), match.start())
        or _is_placeholder(value)
    ):
        return None
    return "password" if is_password else "secret"


def _is_random(value: str) -> bool:
    """Whether letters and digits keep alternating, or much of the value is not words."""
    value = value[:200]
    if _compiled(r"(?i)\d[a-z]+\d+[a-z]|[a-z]\d+[a-z]+\d|[a-f\d]{16}").search(value):
        return True
    pieces = _compiled(r"[A-Z]?[a-zà-ÿ]+|[A-Z]+(?![a-z])|[0-9]+").findall(value)
    in_words = sum(len(piece) for piece in pieces if _compiled(_WORD).fullmatch(piece))
    return in_words < MIN_SHARE_OF_WORDS * sum(map(len, pieces))


def _is_placeholder(value: str) -> bool:
    # A generated password can start with a dollar sign too. Unlike a variable, it mixes cases.
    if _compiled(r"\$(?=.*[a-z])(?=.*[A-Z])[A-Za-z0-9]+").fullmatch(value):
        return not _is_random(value)
    return bool(_compiled(_PLACEHOLDER).fullmatch(value[:200]))


def _is_login(encoded: str) -> bool:
    """Whether this is the base64 of user:password."""
    try:
        login = binascii.a2b_base64(encoded + "==").decode()
    except ValueError:
        return False
    return ":" in login and login.isprintable()


def _starts_a_word(text: str, start: int) -> bool:
    """A token does not start inside a word, though it may follow the \\n of pasted JSON."""
    return not (start and _compiled(r"(?<!\\)[A-Za-z0-9]").match(text, start - 1))
