"""Credentials that can be told by their shape alone."""

import re
from collections.abc import Iterator

from esfis.core.text.secrets.values import Look, Span, compiled, is_called_an_id, is_random, look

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
# Shapes whose marker names no vendor: those of Airtable, Mailchimp, Zhipu, Discord, Mapbox,
# Dropbox, Google's refresh tokens, Fly, Square and New Relic, and keys in the paths of URLs.
_UNNAMED = (
    r"(?a)pat\w{14}\.[a-f\d]{64}|[a-f\d]{32}(?:-us\d\d?|\.\w{16})\b"
    r"|[MNO][\w-]{23,27}+\.[\w-]{6}\.[\w-]{27,}"
    r"|s[kl]\.[\w.-]{60,}[\w-]|1//0[\w-]{40,}|fm2_[\w+/]{60,}=*|sq0[a-z]{3}-[\w-]{22,}|NRAK-\w{27}"
    r"|(?:(?<=alchemy\.com/v2/)|(?<=infura\.io/v3/))[\w-]{20,}"
)
MIN_TOKEN_LENGTH = 16
MIN_UNKNOWN_BODY = 28  # the ids that vendors give to their objects are nearly all shorter

# A block that was cut before its END line goes as far as its base64 does.
_PRIVATE_KEY = (
    r"-----BEGIN[A-Z0-9 ]{0,30} PRIVATE KEY(?: BLOCK)?-----"
    r"(?P<body>(?:(?!-----BEGIN)[\s\S])*?-----END[A-Z0-9 ]{0,40}-----"
    r"|(?:\s+(?:Proc-Type|DEK-Info|Version|Comment): .{1,80}){0,4}"
    r"(?:(?:[\s>]|\\[rn])*+[A-Za-z0-9+/=]{20,})++)"
)
# Most vendors' keys are a short prefix and a random body. A prefix that says "key" needs less.
_PREFIXED = (
    r"(?a)(?<![\w/.@#%+-])(?P<prefix>(?:[a-z][a-z0-9]{0,9}+[_-]){1,3}|[A-Z]{2,8}+[_-])"
    r"(?P<body>[\w-]{20,300}+)(?:\.[\w-]{16,300}+)?+=?=?(?![\w/+@-]|\.\w)"
)
_SAYS_KEY = r"(?:^|[_-])(?:[a-z]{0,2}sk|[ar]k|x?(?:api)?key\w*|pa?t|tok(?:en)?|secret|fc)[_-]"


def private_keys(text: str) -> Iterator[Span]:
    for match in compiled(_PRIVATE_KEY).finditer(text) if "-----BEGIN" in text else ():
        # Prose can mention both lines of a block, but it has no base64 between them.
        runs = compiled(r"[A-Za-z0-9+/]{20,}").findall(match["body"])
        if any(run.startswith("MI") or (is_random(run) and not run.islower()) for run in runs):
            yield *match.span(), "private key"


def vendor_tokens(text: str) -> Iterator[Span]:
    long_words = _long_words(text)
    for kind, source in TOKENS.items() if long_words else ():
        for match in _matches(rf"(?a)(?:{source})[A-Za-z0-9]*", text, long_words):
            if "x" * 12 not in match[0].lower():
                yield *match.span(), kind


def prefixed_keys(text: str) -> Iterator[Span]:
    """The keys of vendors that TOKENS does not list."""
    long_words = _long_words(text)
    for match in _matches(_UNNAMED, text, long_words):
        if is_random(match[0]):
            yield *match.span(), "secret"
    for match in _matches(_PREFIXED, text, long_words):
        if compiled(_SAYS_KEY).search(match["prefix"]):
            is_key = look(match["body"]) >= Look.LONG
        else:
            looks = {look(match[0]), look(match["body"])}
            is_key = len(match["body"]) >= MIN_UNKNOWN_BODY and looks == {Look.GENERATED}
        if is_key and not is_called_an_id(text, match.start()):
            yield *match.span(), "secret"


def _matches(pattern: str, text: str, long_words: str) -> Iterator[re.Match[str]]:
    if long_words and compiled(pattern).search(long_words):
        # A token does not start inside a word, except after pasted JSON's \n or Telegram's /bot.
        # That is checked apart, since a look-behind in the pattern makes it ten times as slow.
        inside = compiled(r"(?<=[A-Za-z0-9])(?<!\\.)(?<!/bot)").match
        yield from (m for m in compiled(pattern).finditer(text) if not inside(text, m.start()))


def _long_words(text: str) -> str:
    return " ".join([word for word in text.split() if len(word) >= MIN_TOKEN_LENGTH])
