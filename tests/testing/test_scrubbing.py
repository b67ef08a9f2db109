import html
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.testing.differences import differences, losses
from scrapekit_suite.testing.outcome import Outcome
from scrapekit_suite.testing.scrubbing import Scrubber, scrub_request

SPELLINGS = (str, quote, quote_plus, lambda at: quote(quote(at)), html.escape, json.dumps)


@given(st.text(st.characters(exclude_categories=("C",)), max_size=8), st.sampled_from(SPELLINGS))
def test_a_secret_is_hidden_however_it_is_spelt(middle, spell):
    scrubber = Scrubber()
    scrubber.add("env", "KEY", secret := f"abcd{middle}wxyz")
    assert scrubber.scrub(f"<{spell(secret)}>").replace('"', "") == "<hidden-env-key>"
    assert Secrets({"KEY": secret}).mask(spell(secret)).replace('"', "") == "***"
    assert scrubber.reveal("=hidden-env-key", in_url=True) == f"={quote(secret, safe='')}"


def test_what_is_no_secret_stays():
    scrubber = Scrubber()
    scrubber.add("env", "USER", "ada")
    scrubber.add("env", "ROLE", "env")
    scrubber.add_cookies(["currency=EUR", "theme=midnight", "seen=1", "back=/goods/tea"])
    page = '<li data-key="a1b2c3d4e5f6g7">Canada, EUR, midnight /goods/tea'
    page += '<a href="?page_token=a1b2c3d4e5f6">'
    page += '<a data-auth="https://id.test/v2a/in">'
    assert scrubber.scrub_page(f"ada {page}") == f"hidden-env-user {page}"


@pytest.mark.parametrize(
    "text",
    [
        '<meta content="{}" name="csrf-token">',
        '<script>config = {{"accessToken": "{}"}}</script>',
        '<a href="/out;jsessionid={}?a=1">',
        '<div data-state="{{&quot;api_key&quot;:&quot;{}&quot;}}">',
        '<input name="form[_token]" value="{}">',
        '<input id="csrf" value = "ab//c&#43;{}">',
        r'{{"accessToken": "ab\/c\u002B{}"}}',
        "<script>fetch(url, {{headers: {{Authorization: `Bearer {}`}}}})</script>",
        '<a href="/logout?token={}">',
        '<a href="/file?X-Amz-Signature={}">',
        '<input name="csrf" value="{0}"><script>start("{0}")</script>',
    ],
)
def test_tokens_that_only_the_page_knows(text):
    assert "9f8e7d" not in Scrubber().scrub_page(text.format("9f8e7d6c5b4a3210"))


@pytest.mark.parametrize(
    "text", ["http://me:s3cret@a.test/", "user=me&password=s3cret", '{"password":"a s3cret"}']
)
def test_passwords_in_requests(text):
    assert "s3cret" not in scrub_request(text)


def test_a_new_row_is_one_difference_and_a_type_is_part_of_a_value():
    rows = [{"n": number} for number in range(5)]
    assert list(differences(Outcome(rows), Outcome([{"n": 9}, *rows]))) == [
        'item 1: added {"n": 9}'
    ]
    assert list(differences(Outcome([{"n": 1}]), Outcome([{"n": True}]))) == [
        "item 1: n: 1 -> true"
    ]


def test_only_what_is_no_longer_found_is_a_loss():
    old = Outcome([{"name": "a", "in_stock": True, "sizes": [{"cm": 1}]}])
    changed = Outcome([{"name": "b", "in_stock": False, "sizes": [{"cm": 2}]}])
    assert not list(losses(old, {"in_stock: .stock (a.yaml:3)"}, changed))
    emptied = Outcome([{"name": "b", "in_stock": True, "sizes": [{"cm": None}]}])
    assert list(losses(old, set(), emptied)) == [
        "stopped matching: sizes.cm is filled in 0 of 1 item, and was in 1 of 1"
    ]


def test_a_text_that_has_become_markup_is_a_loss():
    plain, page = Outcome([{"name": "Tea"}]), Outcome([{"name": "<h2>Tea</h2>"}])
    assert list(losses(plain, set(), page)) == ["stopped matching: name now holds markup"]
    assert not list(losses(page, set(), page))


def test_texts_that_look_alike_are_told_apart():
    (line,) = differences(Outcome([{"n": "1\xa0kg"}]), Outcome([{"n": "1 kg"}]))
    assert line == r'item 1: n: "1\u00a0kg" -> "1 kg"'
