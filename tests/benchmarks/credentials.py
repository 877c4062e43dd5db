"""Counts the credentials that screening misses, and the harmless texts that it changes.

The rules were tuned on data/credentials.json. The texts in data/credentials_untuned.json were
written without sight of the rules: do not fit the rules to them. Both are model-labelled. A slot
such as {hex:32} or {password} is filled at random, and is the secret if the text has one.

The installed packages' documentation is screened too. It has some example credentials, so each
changed passage is printed, to be judged by reading.
"""

import ast
import json
import random
import re
import sys
import warnings
from importlib.metadata import distributions
from string import ascii_letters, ascii_uppercase, digits
from uuid import UUID

from esfis.core.text.redaction import redact
from esfis.core.text.secrets import find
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
UNTUNED = DATA / "credentials_untuned.json"
PAGES = (".md", ".rst")
DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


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


def report(title, sets):
    """`sets` has the templates of each kind, for the secret texts and for the harmless ones."""
    print(f"{title}\n")
    for (label, kinds), error in zip(sets.items(), ("Misses", "False alarms"), strict=True):
        rows = []
        for kind, templates in kinds.items():
            wrong = [template for template in templates if is_wrong(label, template)]
            rows.append([kind, len(templates), len(wrong)])
            for template in wrong:
                print(f"{kind}: {template!r}")
        if len(rows) > 1:
            rows.append(["All", sum(row[1] for row in rows), sum(row[2] for row in rows)])
        print()
        print_table([label.title(), "Texts", error], rows)


def documentation():
    """The name and text of each description, page and module's docstrings that is installed."""
    for package in distributions():
        if package.name == "esfis":
            continue
        for file in package.files or ():
            is_page = file.name.startswith(("METADATA", "README")) or file.suffix in PAGES
            if (is_page or file.suffix == ".py") and file.locate().is_file():
                text = file.locate().read_text(encoding="utf-8", errors="replace")
                yield str(file), text if is_page else docstrings(text)


def docstrings(source):
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = ast.walk(ast.parse(source))
    except SyntaxError:
        return ""
    found = (ast.get_docstring(node) for node in nodes if isinstance(node, DOCUMENTED))
    return "\n\n".join(filter(None, found))


def report_documentation():
    print("Documentation\n")
    texts = {text: name for name, text in documentation() if text}
    changed = 0
    for text, name in texts.items():
        for start, end, _ in find(text):
            passage = f"{text[max(0, start - 60) : start]}⟦{text[start:end][:80]}⟧{text[end:][:20]}"
            print(f"{name}: {passage!r}")
            changed += 1
    print()
    size = sum(len(text.encode(errors="replace")) for text in texts) / 1e6
    print_table(["Files", "MB", "Passages changed"], [[len(texts), size, changed]])


def main():
    tuned = json.loads((DATA / "credentials.json").read_text(encoding="utf-8"))
    report("Tuned", {label: tuned[label] for label in ("credentials", "harmless")})
    if UNTUNED.exists():
        untuned = json.loads(UNTUNED.read_text(encoding="utf-8"))
        report("Untuned", {label: {"All": untuned[label]} for label in ("secret", "harmless")})
    else:
        print(f"{UNTUNED.name} is missing, so there are no untuned figures.\n", file=sys.stderr)
    report_documentation()


if __name__ == "__main__":
    main()
