import pytest

from esfis.core.text.words import stem, words


def stems(text):
    return [stem(word) for word in words(text)]


@pytest.mark.parametrize(
    "forms",
    [
        "desplego desplega Desplegar",
        "al·lèrgic al.lergic ALLÈRGICA aŀlèrgic",
        "cafè cafe\u0300 cafes",
        "paint painted painting",
        "cobra cobrar cobres",
    ],
)
def test_spellings_and_inflections_meet(forms):
    assert len(stems(forms)) == len(forms.split())
    assert len(set(stems(forms))) == 1


def test_common_words_are_dropped():
    assert list(words("What is el port de l'API para mi?")) == ["port", "api"]


def test_numbers_and_identifiers_are_never_cut():
    assert stems("1234567 3.11.10 c++ sha256sum") == [
        "1234567",
        "3.11.10",
        "c++",
        "c~",
        "sha256sum",
    ]


def test_scripts_without_spaces_give_pairs():
    assert list(words("住在北京 API 猫")) == ["住在", "在北", "北京", "api", "猫"]
