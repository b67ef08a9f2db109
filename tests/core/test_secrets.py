import base64
import io
import json
import logging
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapekit_suite.core.secrets import Secrets, secrets_in, without_login
from scrapekit_suite.core.secrets.logs import LogMask
from scrapekit_suite.core.secrets.scrubbing import Scrubber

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


def b64(text):
    return base64.b64encode(text.encode()).decode()


@pytest.mark.parametrize(
    ("secret", "text", "telling"),
    [
        ("lang=en; sid=T0PSECRET", "{'name': 'sid', 'value': 'T0PSECRET'}", "T0PSECRET"),
        ('a="1q2w3e4r5t"', "Cookie: b=2; a=1q2w3e4r5t", "1q2w3e4r5t"),
        ("ada:hunter2", "password hunter2", "hunter2"),
        ("ada:hunter2", f"Basic {b64('ada:hunter2')}", b64("ada:hunter2")[4:-2]),
        ("hunter2222", f"Basic {b64('me:hunter2222')}", b64("me:hunter2222")[5:-4]),
        ("hunter2222", f"?s={quote(b64('a hunter2222 b'))}", b64("a hunter2222 b")[4:-5]),
        (f"Basic {b64('ada:hunter2')}", "wrong: hunter2", "hunter2"),
        ("Bearer T0PSECRET", '{"token": "T0PSECRET"}', "T0PSECRET"),
        (" T0PSECRET\r\n", "X-Key: T0PSECRET", "T0PSECRET"),
        ("HTTP://A.test:80/x/../private list", "GET http://a.test/private%20list", "private"),
        ("http://a.test/feed/9f8e7d6c5b4a?p=1", "/feed/9f8e7d6c5b4a?p=2", "9f8e7d"),
        ("http://a.test/?q=1&api_key=T0PSECRET", "?api_key=T0PSECRET&q=2", "T0PSECRET"),
        ("http://me:p%40ssw0rd@a.test", "login failed for p@ssw0rd", "ssw0rd"),
        ('{"to": "HTTP://A.test/private"}', "http://a.test/private", "private"),
        ("top secret/é", quote(quote_plus("top secret/é"), safe=""), "secret"),
        ('top"secret', quote(json.dumps('top"secret')), "secret"),
        ('top"secret', json.dumps(json.dumps('top"secret')), "secret"),
    ],
)
def test_a_secret_that_is_split_normalised_or_encoded(secret, text, telling):
    secrets, scrubber = Secrets({"KEY": secret}), Scrubber()
    scrubber.add("env", "KEY", secret)
    assert telling in text
    assert telling not in secrets.mask(text) + secrets.hide(text) + scrubber.scrub(text)
    assert secrets.reveal(secrets.hide(text)) == text


@given(st.text(min_size=1, max_size=12), st.text(max_size=5), st.sampled_from([str, quote, b64]))
def test_any_secret_can_be_hidden_and_revealed(secret, other, encode):
    secrets, text = Secrets({"KEY": secret}), f"Basic {encode(other + secret)} {other}"
    assert secrets.reveal(secrets.hide(text)) == text


def test_a_reference_finds_the_same_part_of_a_new_value():
    old = Secrets({"COOKIE": "a=1; sid=first1", "PIN": "1234"})
    new = Secrets({"COOKIE": "sid=second2", "PIN": "987654"})
    assert old.mask(f"Basic {b64('me:1234')}") == "Basic ***"
    hidden = old.hide(["first1", f"Basic {b64('me:1234')}"])
    assert new.reveal(hidden) == ["second2", f"Basic {b64('me:987654')}"]


def test_a_short_secret_is_not_hidden_inside_a_word():
    assert Secrets({"USER": "ada"}).hide("Canada, cañada") == "Canada, cañada"


def test_references_of_version_1_are_read():
    assert SECRETS.reveal("?k=\0KEY:0o010\0&p=\0PIN:0\0 \0\0") == "?k=a+b%2f%C3%A9&p=7 \0"


@pytest.mark.parametrize(
    ("url", "public"),
    [
        ("redis://:pw@a.test", "redis://a.test"),
        ("postgresql://me:a/b#c@a.test/db", "postgresql://a.test/db"),
        ("http://a.test:80/@me?to=a@b.test", None),
        ("http://a.test?to=a@b.test", None),
        ("http://[::1]:80/@me", None),
    ],
)
def test_only_a_login_is_dropped_from_a_url(url, public):
    assert without_login(url) == (public or url)


@pytest.mark.parametrize(
    ("name", "value", "is_found"),
    [
        ("URL", "postgresql://me@a.test/db?password=hunter2", True),
        ("URL", "https://9f8e7d6c5b4a3210@a.test/", True),
        ("DEFAULT_REQUEST_HEADERS", '{"Authorization": "Bearer hunter2"}', True),
        ("header", "X-Api-Key: hunter2", True),
        ("url", "http://a.test/?next=%2F%3Fauthtoken%3Dhunter2", True),
        ("AWS_SECRET_ACCESS_KEY", "hunter2", True),
        ("URL", "postgresql://me@a.test/db", False),
        ("COOKIES_ENABLED", "False", False),
        ("SCRAPEKIT_KEY", "sku", False),
        ("url", "http://a.test/?author=me&nextpagetoken=9f8e7d6c5b4a", False),
    ],
)
def test_secrets_in_settings_and_arguments(name, value, is_found):
    assert any(secrets_in(name, value)) == is_found


def test_the_log_is_masked_only_for_a_time_and_a_malformed_call_does_not_raise():
    class Unprintable:
        def __repr__(self):
            raise ValueError

    out, logger = io.StringIO(), logging.getLogger("masked")
    handler, mask = logging.StreamHandler(out), LogMask(Secrets({"KEY": "T0PSECRET"}))
    before = list(logging.root.handlers)
    mask.attach()
    logging.root.addHandler(handler)
    try:
        logger.error("a %s", "T0PSECRET", exc_info=ValueError("b T0PSECRET"))
        logger.error("%d", "T0PSECRET")
        logger.error("%r", Unprintable())
        during = out.getvalue()
        mask.detach()
        logger.error("c T0PSECRET")
    finally:
        logging.root.removeHandler(handler)
    assert during.startswith("a ***\nValueError: b ***\nMalformed log call")
    assert "T0PSECRET" not in during
    assert (out.getvalue().endswith("c T0PSECRET\n"), logging.root.handlers) == (True, before)
