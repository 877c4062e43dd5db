"""Times the functions that see every text, on texts that are made to slow their patterns down.

Each ratio is for a text 8 times as long. Linear time gives about 8, and quadratic time 64.
"""

import time

from esfis.core.text.duplicates import says_the_same, signature
from esfis.core.text.redaction import redact
from tests.benchmarks.report import print_table

SHORT, LONG = 32_000, 256_000
FOR_REDACTION = [
    *("a", "://a:", "key=", "key-", "key for ", "pw:aaaaaaaa", "?pwd=", "curl ", "mysql -p"),
    *("eyJ", "SG.", "xai-", "Basic ", "-----BEGIN PRIVATE KEY-----", "token=a1b2c3d4e5f6"),
    *("password is ", "password for a: ", "pw key token secret for a ", "pw: Ab12cd ", "pin: 1 "),
    *("login as ", "login(", "curl -a b c ", "mysql -a ", "echo ", "cookie: a=", "wifi / ", "sk-"),
    *("|pw|\n", ",pw,", "|a|pw|\n|a|Ab12cd|\n", "ab_", "M", "sl.", "pw='a ", "pw ", "pw     ", " "),
]
FOR_DUPLICATES = [
    *("a", "the ", "well, ", ", ", " ", "!", ".", "“", " '", "l'", "a-", "y", "\u0301\u0323"),
]


def screen(text):
    redact(f"token {text}")


def compare(text):
    signature(f"X{text}x")
    says_the_same(f"X{text}x", f"{text.upper()}X.")


def seconds(function, piece, size):
    text, start = piece * (size // len(piece.encode())), time.process_time()
    function(text)
    return time.process_time() - start


def main():
    rows = []
    for name, function, pieces in (
        ("redaction", screen, FOR_REDACTION),
        ("duplicates", compare, FOR_DUPLICATES),
    ):
        taken = {one: [seconds(function, one, size) for size in (SHORT, LONG)] for one in pieces}
        piece, (short, long) = max(taken.items(), key=lambda item: item[1][1])
        rows.append([name, repr(piece), long, long / short])
    print_table(["Function", "Slowest piece", "Seconds", "Long over short"], rows, digits=2)


if __name__ == "__main__":
    main()
