from hypothesis import given
from hypothesis import strategies as st

from scrapekit_suite.core.secrets import Secrets

SECRETS = Secrets({"KEY": "a b/é", "PIN": "7"})


def test_every_spelling_is_masked_but_not_a_single_digit():
    assert SECRETS.mask("a b/é a+b%2F%C3%A9 a%20b/%C3%A9 a b/\\u00e9 7") == "*** *** *** *** 7"


def test_a_short_secret_is_not_masked_inside_a_word():
    assert Secrets({"USER": "ada"}).mask("unreadable u=ada u%3Dada") == "unreadable u=*** u%3D***"


def test_escapes_in_any_case_or_charset_are_masked():
    assert SECRETS.mask("a+b%2f%c3%a9 a%20b/%E9") == "*** ***"


@given(st.lists(st.sampled_from(["a b/é", "a+b%2F%C3%A9", "7", "\0", "KEY:0", "PIN:0", "x"])))
def test_hiding_can_be_undone_and_a_page_cannot_call_up_a_secret(pieces):
    data = {"k": ["".join(pieces), "".join(pieces).encode() + b"\xff", 7]}
    hidden = SECRETS.hide(data)
    assert "a b/é" not in hidden["k"][0]
    assert SECRETS.reveal(hidden) == data
