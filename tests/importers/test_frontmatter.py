import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from esfis.core import InvalidInput
from esfis.core.importers.markdown import frontmatter
from tests.durability.fuzzing import effort


def fields(block):
    return frontmatter.split(f"---\n{block}\n---\nBody")[0]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Rule: never on Friday: ever", "Rule: never on Friday: ever"),
        ("Merged in PR #41, see # 2", "Merged in PR #41, see # 2"),
        ("#41 broke the cart", "#41 broke the cart"),
        ("`make` wipes it", "`make` wipes it"),
        ("@ana owns *.sql & more", "@ana owns *.sql & more"),
        ("[WIP] cart {v2}", "[WIP] cart {v2}"),
        ("> 5 retries is too many", "> 5 retries is too many"),
        ("yes", "yes"),
        ("1.10", "1.10"),
        ('"Order" means paid, not "cart"', '"Order" means paid, not "cart"'),
        ('"Order" #41 is late', '"Order" #41 is late'),
        ('"Never closed', '"Never closed'),
        ('"Say "done" only after tests"', 'Say "done" only after tests'),
        ('"Use the "--force" flag"', 'Use the "--force" flag'),
        ('"完了"と言う前に"テスト"', '"完了"と言う前に"テスト"'),
        ("First\n#hashtag rest", "First #hashtag rest"),
        ("'It's fine'", "It's fine"),
        ("'It''s fine'  # a comment", "It's fine"),
        (r'"caf\u00e8 \ud83d\udc18 \"x\""', 'cafè 🐘 "x"'),
        (r'"Lives in C:\Users\ana"', r"Lives in C:\Users\ana"),
        ('"Wrapped: over\n  two lines"', "Wrapped: over two lines"),
        ("Wrapped\n  note: with a colon\n  #41 too", "Wrapped note: with a colon #41 too"),
        ("See\nhttps://example.com for more", "See https://example.com for more"),
        ("\n  On the next line", "On the next line"),
        (">- \n  Folded  \n  text\n\n  apart", "Folded text\napart"),
        ("|\n  Kept\n  ---\n  # lines", "Kept\n---\n# lines"),
        ("null", ""),
    ],
)
def test_a_description_arrives_whole(written, meant):
    found = fields(f"name: n\nDescription: {written}\n# a comment\ntype: user")
    assert (found.text("description"), found.text("type")) == (meant, "user")


@pytest.mark.parametrize(
    "block",
    ["metadata: \n  node_type: memory\n  type: feedback", "metadata: {a: 'x, y', type: feedback}"],
)
def test_nested_fields_stay_nested(block):
    assert fields(block).nested("metadata").text("type") == "feedback"
    assert fields(block).text("type") == ""


def test_an_alias_bomb_is_never_expanded():
    bomb = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))
    assert fields(f"{bomb}description: Harmless").text("description") == "Harmless"
    with pytest.raises(InvalidInput, match="alias"):
        fields(f"{bomb}description: *a30").text("description")


@effort(300)
@given(
    st.text("ab é:#'\"`-*\\>|", min_size=1, max_size=120).map(lambda text: " ".join(text.split())),
    st.sampled_from([None, '"', "'", ">", "|"]),
)
def test_valid_yaml_reads_as_yaml_reads_it(text, style):
    block = yaml.safe_dump({"description": text}, default_style=style, width=30, allow_unicode=True)
    assert fields(block).text("description") == text
