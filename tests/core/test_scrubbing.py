import html
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.core.secrets.scrubbing import Scrubber, scrub_request

SPELLINGS = (str, quote, quote_plus, lambda text: quote(quote(text)), html.escape, json.dumps)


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
        "<auth><ns:accessToken type='x'> {} </ns:accessToken></auth>",
        "<sessionId><![CDATA[{}]]></sessionId>",
        '<entry key="api_key">{}</entry>',
        '<param name="token" value="{}"/>',
        '<a href="/in?next=https%3A%2F%2Fa.test%2F%3Ftoken%3D{}%26b%3D1">',
        '<a href="/in?next=%252F%253Fa%253D1%2526api_key%253Dab%252B{}">',
        '<a href="/in?state=%7B%22token%22%3A%22{}%22%7D">',
        r'{{"next": "/a?token\u003d{}"}}',
        '<a href="/file?X-Amz-Signature={}">',
        '<input name="csrf" value="{0}"><script>start("{0}")</script>',
    ],
)
def test_tokens_that_only_the_page_knows(text):
    assert "9f8e7d" not in Scrubber().scrub_page(text.format("9f8e7d6c5b4a3210"))


@pytest.mark.parametrize(
    "text",
    [
        "http://me:s3cret@a.test/",
        "user=me&password=s3cret",
        '{"password":"a s3cret"}',
        "<login><password>s3cret</password></login>",
        "/in?next=%2Fa%3Ftoken%3Ds3cret%26b%3D1",
        "/in?next=http%3A%2F%2Fme%3As3cret%40a.test",
        "/in?next=/a?token=s3cret",
    ],
)
def test_passwords_in_requests(text):
    assert "s3cret" not in scrub_request(text)


@pytest.mark.parametrize("nonce", ["6b68ff3f25", "4507874731", "abcdefabcd"])
@pytest.mark.parametrize(
    "text",
    [
        '<a href="post.php?action=trash&#038;_wpnonce={}">',
        '<a href="/in?to=%2Fout%3F_wpnonce%3D{}">',
        '<a href="/logout.php?sesskey={}">',
        '<a href="/out?csrf={}">',
        '<input type="hidden" name="screenoptionnonce" value="{}">',
        '<button data-nonce="{}">',
        'var settings = {{"nonce":"{}"}};',
        'var compressionNonce = "{0}"; start("{0}")',
        '{{"nonces":{{"edit":"0a1b2c3d4e","delete":"{}"}}}}',
        '<a href="?_wpnonce=0a1b2c3d4e"><input type="hidden" name="_inline_edit" value="{}">',
    ],
)
def test_short_tokens_that_guard_a_session(text, nonce):
    assert nonce not in Scrubber().scrub_page(text.format(nonce))


def test_a_nonce_that_is_sent_has_one_stand_in_in_the_request_and_the_page():
    scrubber = Scrubber()
    scrubber.add_request("/ajax?_ajax_nonce=6b68ff3f25")
    sent = scrubber.scrub("6b68ff3f25")
    assert sent.startswith("hidden-")
    assert scrubber.scrub_page('{"nonce":"6b68ff3f25"}') == f'{{"nonce":"{sent}"}}'


@pytest.mark.parametrize(
    "text",
    [
        '<script nonce="r4nd0mV4lu3AbCdE">tag.nonce = "r4nd0mV4lu3AbCdE"</script>',
        "open('?_ajax_nonce='+compressionNonce+'&'); a.nonce=wpApiSettings.nonce;",
        '<li data-annonce="20260131" data-nonce="12">',
        '<input type="hidden" name="_since" value="1798940093">',
    ],
)
def test_what_only_looks_like_a_nonce_stays(text):
    assert Scrubber().scrub_page(text) == text
