"""Counts the credentials that screening misses, and the harmless texts that it changes.

The texts in data/credentials.json are model-labelled and held out: do not fit the rules to them.
A slot such as {hex:32} or {password} is filled at random, and is the secret if the text has one.
"""

import json
import random
import re
from string import ascii_letters, ascii_uppercase, digits
from uuid import UUID

from esfis.core.text.secrets import redact
from tests.benchmarks.report import print_table
from tests.support.homes import DATA

ALNUM = ascii_letters + digits
ALPHABETS = {
    "alnum": ALNUM,
    "base64": ALNUM + "+/",
    "digits": digits,
    "hex": digits + "abcdef",
    "letters": ascii_letters,
    "upper": ascii_uppercase + "234567",
    "url": ALNUM + "-_",
}
WORDS = ["maple", "otter", "girasol", "tortuga", "maduixa", "falcon", "ventana", "cargol"]
SHAPES = {
    "password": lambda chance: "".join(chance.choices(ALNUM + "!#%*-_", k=14)),
    "phrase": lambda chance: " ".join(chance.sample(WORDS, 4)),
    "uuid": lambda chance: str(UUID(int=chance.getrandbits(128), version=4)),
    "word": lambda chance: f"{chance.choice(WORDS).title()}{chance.randrange(10, 2030)}",
}
SLOT = re.compile(rf"\{{(?:({'|'.join(ALPHABETS)}):(\d+)|({'|'.join(SHAPES)}))\}}")
LEAK = 8  # A secret survives if this many of its characters in a row do.


def fill(template, seed):
    chance, values = random.Random(f"{seed} {template}"), []

    def value(slot):
        alphabet, length, shape = slot.groups()
        if shape:
            values.append(SHAPES[shape](chance))
        else:
            values.append("".join(chance.choices(ALPHABETS[alphabet], k=int(length))))
        return values[-1]

    return SLOT.sub(value, template), values


def survives(value, text):
    return any(value[at : at + LEAK] in text for at in range(max(1, len(value) - LEAK + 1)))


def is_wrong(label, template, seed=0):
    text, values = fill(template, seed)
    saved, _ = redact(text)
    if label == "harmless":
        return saved != text
    return any(survives(value, saved) for value in values)


def main():
    data = json.loads((DATA / "credentials.json").read_text(encoding="utf-8"))
    for label, error in (("credentials", "Misses"), ("harmless", "False alarms")):
        rows = []
        for kind, templates in data[label].items():
            wrong = [template for template in templates if is_wrong(label, template)]
            rows.append([kind, len(templates), len(wrong)])
            for template in wrong:
                print(f"{kind}: {template!r}")
        total = ["All", sum(row[1] for row in rows), sum(row[2] for row in rows)]
        print()
        print_table([label.title(), "Texts", error], [*rows, total])


if __name__ == "__main__":
    main()
