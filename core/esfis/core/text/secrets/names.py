"""Credentials that are told by the name that a file, code or a sentence gives them.

Two things decide how much the value must look like a credential: how surely the name means one
(`Name`), and how closely the value is tied to the name (`Tie`).
"""

import re
from collections.abc import Iterator
from enum import Enum, IntEnum, auto
from typing import NamedTuple

from esfis.core.text.secrets.values import Look, Span, compiled, is_called_an_id, look, lowered


class Name(Enum):
    PASSWORD = auto()
    MAYBE_PASSWORD = auto()  # clave, passwords, PASSWORD_PROD, Passwort
    SECRET = auto()  # token, API key
    PART_SECRET = auto()  # SECRET_KEY_BASE, TOKEN_PREFIX
    MAYBE_SECRET = auto()  # key, auth, pass
    CODE = auto()  # PIN, recovery codes


class Tie(IntEnum):
    LITERAL = 0  # name = "value", NAME=value
    STATED = 1  # name: value, the name for the server is value
    ADJACENT = 2  # name value
    POINTED = 3  # I reset the name. It is value
    NEARBY = 4  # later in the clause


# The least look that is taken, for each tie in order.
_LEAST = {
    Name.PASSWORD: (Look.WORD, Look.SIMPLE, Look.SIMPLE, Look.CHOSEN, Look.MIXED),
    Name.MAYBE_PASSWORD: (Look.CHOSEN, Look.CHOSEN, Look.CHOSEN, Look.CHOSEN, Look.GENERATED),
    Name.SECRET: (Look.CHOSEN, Look.RANDOM, Look.RANDOM, Look.LONG, Look.GENERATED),
    Name.PART_SECRET: (Look.RANDOM, Look.RANDOM, Look.RANDOM, Look.GENERATED, None),
    Name.MAYBE_SECRET: (Look.LONG, Look.LONG, Look.GENERATED, Look.GENERATED, None),
}
REACH = 120  # how many characters a value may be from its name

PASSWORDS = (
    r"pass(?:word|wd|phrase|code| phrase)|pwd?|psk|contrase(?:ñ|ny|n)a|mnemonic|密码|frase semilla"
    r"|(?:paraula|clau) de pas|frase de pas(?:o|se)?|mot de pas(?!se)|(?:seed|recovery) phrase"
)
# In these languages a passphrase cannot be told from prose, so plain words are never taken.
FOREIGN_PASSWORDS = (
    r"passwort|kennwort|mot de passe|senha|palavra-passe|wachtwoord|lösenord(?:et)?|hasło"
    r"|şifre(?:si)?|пароль|パスワード|비밀번호|密碼|mật khẩu|كلمة المرور"
)
# The words that a name is made from, in lower case.
_CUE = re.compile(
    rf"(?:(?P<password>{PASSWORDS}|(?P<foreign>{FOREIGN_PASSWORDS}))|pass|secret[oa]?|token|key"
    r"|creden[tc]ial|auth(?:orization|tok(?!en))?|totp|bearer|clave|clau|llave|testimoni|contra"
    r"|c(?:lé|have|hiave) (?:d[ae] |d')?api|api[ -]?(?:schlüssel|ключ|キー|密钥)|токен|トークン"
    r"|pin|puk|cv[vc]|code|c[oó]digo|codi|combina(?:tion|ción?|ció))(?:s|(?<=cial)es)?"
)
# A short name counts only as a whole word of an identifier, or joined to one of these.
_JOINED = ("api", "access", "secret", "private", "auth", "app", "db", "store", "require", "root")

# These read a name in its context, in lower case, with a NUL on each side of the cue.
_SECRET_KEY = (
    r"(?:api|access|secret|private|licen[sc]e|encryption|master|admin|app|auth|service|account"
    r"|client|subscription|product|recovery|shared)[ _.-]?\0|_\0\w+\0"
    r"|\0.{0,12}\b(?:api|acc[eé]s|secreta|privada)"
)
_NETWORK_KEY = r"(?:(?:wi-?fi|wpa2?|ssid)\b.{0,30}|network[ _-])\0key\0"
_LOGIN = (
    r"(?<![a-z])(?:wi-?fi|wlan|wpa2?|ssid|router|user(?:name)?|usuario?|login|admin|root|db|smtp"
    r"|acc(?:eso|és)|correo|correu|e?mail|cuenta|compte)(?![a-z])"
)
# These two are common words, and only sometimes short for "password".
_AS_NAME = r"(?:[\w-]|\b(?:la|el|mi) )\0pass|(?:^|\n)\W*\0pass\0\W?[:=]|\b(?:la|mi|tu) \0contra\0"
_AFTER_USER = r"(?:user(?:name)?|usuario?|login|ssid)\W{0,3}[:=]\W{0,4}[\w.@-]+\W+\0"
_LOCK = r"(?:door|alarm|gate|garage|lock|lockbox|safe|access|security|recovery|backup|entry)"
_CODE = (
    rf"\0(?:pin|puk|cv[vc])\0|{_LOCK} \0co\w+\0|\0co\w+\0 (?:for|to) the (?:\w+ )?{_LOCK} is"
    r"|\0c[oó]\w+\0 d.{1,8}"
    r"(?:alarma|p(?:ue|o)rta|cai?[jx]a|cand|cadenat|acc[eé]s|seguri|seguret|recuperaci|respaldo)"
)
_HARMLESS_NAME = (
    r"(?:publishable|pub|primary|foreign|cache|idempotency|partition|sort|object|row|dedupe?|host"
    r"|site|gpg|pgp|issue|page|next|continuation|sync|cursor)[ _-]?\0(?:key|token)|public ?[\w-]*\0"
    r"|\0cla\w+\0 (?:p[uú]blica|prim[aà]ria|for[aà]n|gpg|pgp|del? (?:l')?(?:cach|idempot|volta"
    r"|[éè]xit|pro[yj]ect|product))|cache[^\0]*\0keys?\0|(?:^|\n|sudo )\0passwd\0 \w"
    r"|\b(?:el|un|los|els) \w+ \0cla|(?:tests?|checks?|first|second|render)[ _-]\0pass\0"
    r"|(?:pala[bu]ras?|paraul[ae]s?|gpio) \0|\barn:\S*\0|\[redacted [\w ]*\0"
    r"|\0(?:[\w-]*[_-])?(?:id|name|file|path|dir|ur[il]|arn|ref|type|version|address|hash|sha\d*"
    r"|digest|checksum|fingerprint|commit|algorithm|cach[eé]|label|field|regex|pattern)s?\0?$"
    r"|(?:hash(?:ed)?|policy|gestor|política|longitud)(?: of| del?)?(?: the| la)?[ _-]\0"
)

_QUOTE = r"(?:\\?[\"'`]|[“«‘]|\*\*)"
_SIGN = (
    rf"(?:{_QUOTE}]?|[”»])?(?:,?\s{{1,40}}+\"?(?:value|content)\"?(?:: |=)"  # as a field
    r"|[ \t]*+(?::=|=>|->|(?:: ?&?\w{1,12} |\[] ?)?=(?!=)|:(?:\*\*)?(?: [|>]-?)?|[→：是为は는]"
    r"|>(?=[^<]{1,400}+</)|</key>\s{0,20}+<string>|(?<= )[|–—-] )"
    # The value may be on the next line, unless that line sets another name.
    r"[ \t]{0,40}+(?:\r?\n\s{0,40}+(?:```\w*\s+|- )?(?![\w.-]{1,60}+(?::\s|:/| ?=[^=]|=\n)))?"
    r"(?:(?<=ation: )[A-Za-z]{3,12} |!!str )?"  # Authorization: Bot VALUE
    # A default, or what is typed into a field.
    r"|(?:(?<=\")| \|\|| \?\?| or| \{\s{1,20}+default +=) (?=[\"'])|\)\.(?:send_keys|fill|type)\("
    # The last argument of a call: get("API_KEY", "VALUE") and setPassword("VALUE").
    r"|(?:(?<=[\"']), ?|\()(?=[\"'][^\"'\n]{1,200}+[\"'] ?\)))"
)
_ADVERB = r"(?: (?:now|still|just|currently|always|ahora|ara|simplemente|this|esta|aquesta))?"
_VERB = (
    rf"(?:['’]s| (?:is|was|are|be|es|és|era|son|són|ser[aáà]|sigue siendo|continua sent)){_ADVERB}"
    r"(?! (?:set|changed|reset|now) )(?::\s{1,9}| )"
)
# What leads from a name, or from its description, to a value.
_LINK = (
    rf"(?P<sign>{_SIGN})|(?P<verb>{_VERB})|(?P<to> (?:to|a|por|per) (?!be ))"
    r"|(?P<foreign> (?:est|c'est|ist|lautet|é|è|är|jest|là) )|[ \t]++\(?"
    r"|(?:(?<=Key)|(?<=Token)|(?<=Secret)|(?<=Password))\r?\n(?![^\s,]{0,80}+,)"  # a form's label
)
# The words between a name and its value must go on describing the name: "for the old server". A
# noun would make the sentence about something else: "the password manager is".
_DESCRIPTION = (
    r" (?i:for|of|to|on|in|at|from|with|that|which|these|i|we|you|they|he|she|it|is|was|has|have"
    r"|got|should|will|would|now|just|used|issued|given|generated|called|here|dels?|de|para|per"
    r"|que|ahora|ara|(?:nuev|nov)[ao]|nou|secret[oa]|actual|temporal|provisional|inicial|ma?estra"
    r"|d[uoai]|de[rs]|dell[ao]|pour|fürs?|vom|van|voor|от|для|pon|posa|pel|en|al?|compartida"
    r"|api|wi-?fi|ssh|root|admin|code|number|seed|header|\d(?=:))\b"
    r"| d['’]| \(| [A-Z][a-z]+\b| --?\w|[.,;?!]\s|\r?\n"
)
_NEW_CLAUSE = r"[.!?;,]\s|[\n(=]| (?:and|but|because|when|if|y|pero|porque|però|perquè) "
_ASIDE = r"\([^()]*\)|, [^,.]{1,40},$"
# After the clause has ended, only a word that points back leads to the value.
_POINTS_BACK = (
    rf"(?i)\b(?:(?:it|(?:new|current) one|now|ahora|ara|la nueva|la nova){_VERB}|i\.e\. )$"
    r"|, (?:in case|por si|per si) [^,.:]{1,40}: $"
)
_SAME_SENTENCE = r"(?:(?![.!?;]\s).)*(?:\w: | and is )"
# A person or a program asks for the credential, and the answer follows. A label before the answer
# is a speaker's only if the question has one too.
_ANSWERED = (
    r"(?P<speaker>\w: .*)?\b(?:what(?:['’]s| is| was)|cu[aá]l e\w+|quina? [eé]\w+|do you have|need"
    r"|(?:send|give|tell) me|asks?|asked|prompts?|prompted|wants|pid[ae]|deman[ai])\b[^.?\n]{0,30}"
    r"\0(?:[^?\n]*+(?:\?\s|\n)\s*+(?:(?(speaker)(?:\[[^]]*] )?\w+|yes): |[->] |[eé]s )?"
    r"|,?(?: just)? (?:type|enter|use|pon|escribe|posa|escriu) )$"
)
# In "the person who knows the password is", the verb belongs to an earlier noun.
_NOT_THE_SUBJECT = (
    r"\b(?:the|el|la) \w+ (?:who|that|which|with|que|con|amb)(?: \w+){0,3} \0"
    r"|\b(?:without|sin|sense|not (?:my|the)) \0"
)
_CHANGE = r"chang|set|updat|rotat|switch|cambi|canvi|actuali|restable"
_BEFORE_NAME = (
    r"(?:^|[\s\"'`«“])(?P<value>[^\s\"'`«»“”]{6,80}+)[\"'`»”]?"
    r" (?:is|was|as|for|in|es|és|de|como|com a)"
    r"(?: (?:the|my|our|your|la|el|mi|su|tu)(?: [\w-]{1,20}){0,2})? [\w-]{0,20}$"
)
# A value without quotes ends where the next field of a query or a connection string starts, and
# where another script does.
_NEXT_FIELD = r"[&;,][\w-]{1,40}[=:]|\\[nr\"']|</|\[redacted "
_BARE = rf"(?:(?!{_NEXT_FIELD})[^\s\"'`»:=|\u0250-\u20ab\u20ad-\uffff])"
_VALUE = (
    rf"(?:[bfru]?(?P<quote>{_QUOTE}))?(?:(?<=[\"'`“«‘])"
    r"(?P<quoted>[^\s\"'`”»’]{1,4000}+(?: [^\s\"'`”»’]{1,40}+){0,24}+)(?<!\\)(?=[\"'`”»’])"
    r"|(?P<phrase>[a-zà-ÿ]{2,20}+(?: [a-zà-ÿ]{2,20}+){3,23}+|\w{4}(?: \w{4}){3,7}+)"
    r"(?=[.,;)]\s| \(|\.?[ \t\r]*(?:\n|$))"
    # Only so much is read at first, so that a=b=c=… is not read over and over.
    rf"|(?P<bare>{_BARE}{{1,200}}+(?:[:=]{_BARE}{{1,200}}+)?))"
)
_REST_OF_VALUE = rf"(?:{_BARE}|[:=]|\|(?=\w))*+"
_ONE_CODE = r"(?=[a-zA-Z-]{0,12}\d)(?:\w{4,10}(?:-\w{4,8}){1,7}|\d{4,10}|[a-zA-Z\d]{8,12})\b"
_MORE_CODES = rf"(?:,?\s{{1,9}}(?:- )?{_ONE_CODE})*+"
_CODES = rf"(?:el )?{_QUOTE}?(?P<value>(?!\d{{4}}-\d\d-){_ONE_CODE}{_MORE_CODES})"
_Extent = tuple[int, int]


class _Mention(NamedTuple):
    """A cue in the text, as a word of an identifier."""

    cue: re.Match[str]  # in the lowered text
    end: int  # of the identifier
    context: str


def named_values(text: str) -> Iterator[Span]:
    position, lower = 0, lowered(text)
    while cue := _CUE.search(lower, position):
        position = cue.end()
        if not (mention := _mention(text, cue)) or not (name := _name(text, mention)):
            continue
        span = _value_after(text, mention, name) or _value_before(text, mention, name)
        if span and not compiled(_HARMLESS_NAME).search(mention.context):
            is_password = name == Name.CODE or cue["password"] or cue[0] in ("pass", "contra")
            yield *span, "password" if is_password else "secret"
            position = max(position, span[1])


def _mention(text: str, cue: re.Match[str]) -> _Mention | None:
    """None if the cue is only a part of another word, as in PASSED or monkey."""
    (start, end), lower = cue.span(), cue.string
    if _is_letter(text[end : end + 1]) and not _changes_case(text, end):
        return None
    before = lower[max(0, start - 60) : start]
    is_short = len(cue[0]) < len("token") and not (cue["password"] or before.endswith(_JOINED))
    if is_short and _is_letter(before[-1:]) and not _changes_case(text, start):
        return None
    rest = compiled(r"[A-Za-z0-9_-]*").findall(text, end, end + 30)[0]
    after = compiled(r"(?<=[a-z])(?=[A-Z])").sub("_", rest).lower() or lower[end : end + 24]
    return _Mention(cue, end + len(rest), f"{before}\0{cue[0]}\0{after.partition('=')[0]}")


def _name(text: str, mention: _Mention) -> Name | None:
    cue, end, context = mention
    word, is_last = cue[0], cue.end() == end
    secret = Name.SECRET if is_last else Name.PART_SECRET
    if cue["password"]:
        is_sure = is_last and word == cue["password"] and not cue["foreign"]
        return Name.PASSWORD if is_sure else Name.MAYBE_PASSWORD
    if word.startswith("contra"):
        return Name.MAYBE_PASSWORD if compiled(_AS_NAME).search(context) else None
    if word.startswith(("pin", "puk", "cv", "cod", "com", "có")):
        is_verb = compiled(r"[Pp]in \d").match(text, cue.start())
        return Name.CODE if is_last and not is_verb and compiled(_CODE).search(context) else None
    if word in ("pass", "clave", "clau") and "api" not in context.rpartition("\0")[2]:
        if is_last and compiled(_LOGIN).search(context):
            return Name.PASSWORD
        if word != "pass" or compiled(_AS_NAME).search(context):
            return Name.MAYBE_PASSWORD
    if not word.startswith(("key", "cla", "llave", "pass")) and word != "auth":
        return secret
    if compiled(_NETWORK_KEY).search(context):
        return Name.PASSWORD
    is_variable = compiled(r"(?<=[\w-])K").match(text, cue.start())  # stripeKey, X-Shop-Key
    return secret if is_variable or compiled(_SECRET_KEY).search(context) else Name.MAYBE_SECRET


def _is_letter(char: str) -> bool:
    """Scripts with no case, such as Chinese, put no spaces around a Latin word."""
    return char.islower() or char.isupper()


def _changes_case(text: str, at: int) -> bool:
    """Whether a word starts here, as in dbPass and APIKey."""
    return text[at].isupper() and (text[at - 1].islower() or text[at + 1 : at + 3].islower())


def _value_after(text: str, mention: _Mention, name: Name) -> _Extent | None:
    cue, end, _ = mention
    first = compiled(_LINK).match(text, end)
    if first and (span := _value_at(first, name, _tie(first, mention, stated=False), True)):
        return span
    stated = bool(first and (first["sign"] or first["verb"]))
    if not stated and not compiled(_DESCRIPTION).match(text, end):
        return None
    # The same word, said again, takes over. This keeps a text from being read many times.
    stops = (cue.string.find(stop, end, end + REACH) for stop in (cue[0], "[redacted "))
    stop = min((at for at in stops if at >= 0), default=end + REACH)
    for link in compiled(_LINK).finditer(text, first.end() if first else end, stop + 1):
        if span := _value_at(link, name, _tie(link, mention, stated), False):
            return span
        stated = stated or bool(link["sign"] or (link["verb"] and link[0][0] == " "))  # not Ana's
    return None


def _tie(link: re.Match[str], mention: _Mention, stated: bool) -> Tie | None:
    """None if the link is not the name's. `stated` says that an earlier link was."""
    between = link.string[mention.end : link.start()]
    if link["verb"] and compiled(_NOT_THE_SUBJECT).search(mention.context):
        return None
    if between == "," and mention.end == mention.cue.end():  # the token, VALUE, is for the runner
        return Tie.POINTED
    lead = between + link[0]
    if compiled(_ANSWERED).search(mention.context.partition("\0")[0] + "\0" + lead.lower()):
        return Tie.POINTED
    if stated or compiled(_NEW_CLAUSE).search(compiled(_ASIDE).sub("", between) + " "):
        loose = Tie.NEARBY if compiled(_SAME_SENTENCE).fullmatch(lead) else None
        return Tie.POINTED if compiled(_POINTS_BACK).search(lead) else loose
    # Further on, a sign with no space belongs to another name: link=… or https://….
    if between and link[0] in ("=", ":", "(") and " --" not in between:
        return None
    # Arrows and dashes also lead through menus and lists.
    if link["foreign"] or link[0].strip() in ("→", "->", "-", "–", "—"):
        return Tie.POINTED
    if not between and link["sign"] and compiled(_AFTER_USER).search(mention.context):
        is_whole_line = compiled(r"\w+\r?(?:\n|$)").match(link.string, link.end())
        return Tie.LITERAL if is_whole_line else Tie.STATED
    sentence = mention.cue.string[max(0, mention.end - 60) : link.start()]
    if link["sign"] or link["verb"] or (link["to"] and compiled(_CHANGE).search(sentence)):
        return Tie.STATED
    return Tie.NEARBY if between or link["to"] or "\n" in link[0] else Tie.ADJACENT


def _value_at(link: re.Match[str], name: Name, tie: Tie | None, is_first: bool) -> _Extent | None:
    text = link.string
    if tie is None:
        return None
    if name == Name.CODE:
        codes = compiled(_CODES).match(text, link.end())
        return codes.span("value") if codes and tie <= Tie.ADJACENT else None
    if not (value := compiled(_VALUE).match(text, link.end())):
        return None
    form = str(value.lastgroup)
    if form == "phrase" and tie != Tie.STATED:
        return None
    # Backticks mark code, and a quoted sentence after a sign is a message.
    is_message = link["sign"] and (" " in value[form] or link[0].endswith("("))
    is_literal = form == "quoted" and value["quote"] != "`" and not is_message
    is_variable = link[0] == "=" and text[link.start() - 1].isupper()
    if (is_literal or is_variable) and (tie == Tie.STATED or (is_first and "'" in value[0])):
        tie = Tie.LITERAL
    if (least := _LEAST[name][tie]) is None or look(value[form]) < least:
        return None
    start, end = value.span(form)
    is_label = text.startswith((":[redacted ", "=[redacted "), end)
    if is_label or (not is_first and is_called_an_id(text, start)):
        return None
    if form == "bare" and (rest := compiled(_REST_OF_VALUE).match(text, end)):
        end = start + len(text[start : rest.end()].rstrip(".,;:)]}>*"))
    return start, end


def _value_before(text: str, mention: _Mention, name: Name) -> _Extent | None:
    start, end = mention.cue.start(), mention.end
    # In "Okta2 is the password manager", the sentence is about something else.
    goes_on = compiled(r" \w").match(text, end) and not compiled(_DESCRIPTION).match(text, end)
    if goes_on or name in (Name.CODE, Name.MAYBE_PASSWORD):
        return None
    match = compiled(_BEFORE_NAME).search(text, max(0, start - REACH), start)
    least = Look.CHOSEN if name == Name.PASSWORD else Look.GENERATED
    if match and look(match["value"]) >= least and not is_called_an_id(text, match.start("value")):
        return match.span("value")
    return None
