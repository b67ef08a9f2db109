import json
from dataclasses import dataclass
from datetime import UTC

from hypothesis import given
from hypothesis import strategies as st
from scrapy import Request, Spider

from scrapekit_suite.convert import request_for, visit_of
from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.jobs.requests import restored, stored
from scrapekit_suite.storage.codec import Codec

SECRET = "s3cret word"
TEXT = st.text(st.characters(), max_size=5) | st.sampled_from(["$", "tagged", SECRET, "\0K:0\0"])
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.decimals(allow_nan=False)
    | st.binary(max_size=5)
    | st.dates()
    | st.datetimes(timezones=st.none() | st.just(UTC))
    | st.times()
    | st.timedeltas()
    | TEXT,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(TEXT.filter(SECRET.__ne__) | st.integers(), inner, max_size=3)
    ),
    max_leaves=6,
)


@given(VALUES, st.booleans())
def test_values_come_back_as_they_were_from_plain_json(value, has_secret):
    codec = Codec(Secrets({"K": SECRET} if has_secret else {}))
    data = codec.dump([value])
    json.loads(data)
    assert not (has_secret and SECRET.encode() in data)
    assert codec.load(data) == [value]


def test_other_objects_become_their_fields():
    @dataclass
    class Size:
        width: float

    codec = Codec(Secrets())
    assert codec.load(codec.dump([Size(float("nan")), (1,)])) == [{"width": None}, [1]]


class Ours(Spider):
    name = "ours"

    def on_failure(self): ...

    def other(self): ...


def test_a_request_comes_back_whole():
    spider, codec = Ours(), Codec(Secrets())
    visit = Visit("http://a.test/", "detail", 2, {"X": "é"}, "POST", "a=é", {"row": [1]}, False)
    own = Request(
        "http://a.test/",
        spider.other,
        body=b"\xff",
        cookies={"a": "b"},
        cb_kwargs={"n": 1},
        meta={"mine": [1]},
        flags=["f"],
        errback=spider.other,
    )
    for request in request_for(visit, spider.on_failure), own:
        again = restored(codec.load(codec.dump([stored(request, spider, codec)]))[0], spider)
        assert visit_of(again) == visit_of(request)
        for name in set(Request.attributes) - {"meta"}:
            assert getattr(again, name) == getattr(request, name)
    assert again.meta == own.meta
