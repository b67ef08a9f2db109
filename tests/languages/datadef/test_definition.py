"""A data_def as a crawl sees it: requests, source files and filters."""

import json
import pickle
from datetime import UTC, date, datetime
from itertools import islice

import pytest
import time_machine

from scrapekit_suite import DefinitionError, Page, load
from scrapekit_suite.core.model import Skipped
from scrapekit_suite.datadef import Engine, LinkWarning, ParseWarning, UrlWarning
from tests.support import ROOT, command, read_lines

ALL = {"path": "all"}
SITE = "http://localhost/"
DAY = {"funcid": 4, "data": [None, {"varid": 0}, 0]}
TIMES = {"data": {"key-path": [{**ALL, "type": "time"}], "values": []}, "values": {"at": DAY}}
FILTERED = {"data": {"key-path": [{**ALL, "member-off": "id"}], "values": []}}


def urls(definition):
    return [visit.url.removeprefix(SITE) for visit in islice(definition.starts(), 10)]


def test_ranges_give_every_combination_lazily(loaded):
    definition = {"url": [SITE, ["a"], "/", 11], "url-data": {"r": 4}}
    args = {"a": "{x,y}", "offset": "{-1..0}", "count": "5", "unused": "{1..9}"}
    assert urls(loaded(definition, args)) == ["x/-1?r=1-5", "x/0?r=1-5", "y/-1?r=1-5", "y/0?r=1-5"]
    assert urls(loaded({"url": [SITE, ["a"]]}, {"a": "{1..999999999999}"}))[9] == "10"


def test_every_host_of_a_range_is_in_scope(loaded):
    args = {"host": "{a,b}", "page": "{1..999999999999}"}
    definition = loaded({"url": ["http://", ["host"], ".localhost/", ["page"]]}, args)
    assert definition.start.hosts == {"a.localhost", "b.localhost"}


def test_variables_stay_text(loaded):
    definition = {"url": [SITE, ["v"], "?a=1#top"], "url-data": {"q": ["v"]}}
    assert urls(loaded(definition, {"v": "C# &é"})) == ["C%23%20&%C3%A9?a=1&q=C%23%20%26%C3%A9"]


@pytest.mark.parametrize(
    ("top", "args", "said"),
    [
        ({}, {}, "has no 'url'"),
        ({"url": [SITE, ["channel"]]}, {}, "pass -a channel=VALUE"),
        ({"url": [SITE, 100]}, {}, "URL function 100 has no hook"),
        ({"url": "file:///x"}, {}, "must start with http"),
        ({"url": SITE, "url-header": {"X": ["v"]}}, {"v": "a\r\nB: c"}, "cannot be sent"),
    ],
)
def test_no_request_stops_a_crawl_but_not_extraction(loaded, top, args, said):
    definition = loaded({"data": {"key-path": [ALL], "values": []}, **top}, args)
    assert definition.extract("[1]") == [{"row": [1]}]
    with pytest.raises(DefinitionError, match=said):
        definition.starts()


def test_a_request_that_a_hook_declines_is_an_error_after_the_others(loaded):
    engine = Engine(
        url_functions={100: lambda *_, variables: {"1": "a", "3": "c"}.get(variables["n"])}
    )
    starts = loaded({"url": [SITE, 100]}, {"n": "{1..3}"}, engine=engine).starts()
    with pytest.warns(UrlWarning, match="with n='2': URL function 100 gave nothing"):
        assert [next(starts).url, next(starts).url] == [f"{SITE}a", f"{SITE}c"]
    with pytest.raises(DefinitionError, match="1 of the requests could not be made"):
        next(starts)


def test_one_declined_request_among_many_fails_the_crawl(serve, write, scrapekit):
    site = serve({f"/{n}": "<p>a</p>" for n in range(30)})
    definition = {"url": [f"{site.url}/", 100], "data": {"key-path": [ALL], "values": []}}
    folder = write("def.json", json.dumps(definition)).parent
    write("my_hooks.py", "def page(_, __, variables): return int(variables['n']) % 30 or None")
    hooks = '-sSCRAPEKIT_URL_FUNCTIONS={"100": "my_hooks.page"}'
    done = scrapekit("run", "def.json", "-an={1..30}", hooks, env={"PYTHONPATH": str(folder)})
    assert (done.status, len(done.items)) == (1, 29), done.log
    assert "with n='30'" in done.log


def test_mistakes_in_arguments(loaded):
    definition = {"url": [SITE, 11], **FILTERED}
    args = {"ofset": "1", "offset": "x", "value-filters.ID": "1", "value-filters.id": "1"}
    hints = [warning.hint for warning in loaded(definition, args).warnings]
    assert hints == ["did you mean 'offset'?", "write it as offset=3", "did you mean 'id'?"]
    with pytest.raises(DefinitionError, match="is not a range"):
        loaded(definition, {"offset": "{0..x}"})
    with pytest.raises(DefinitionError, match="leads to no date"):
        loaded(definition, {"offset": 10**9})


@pytest.mark.parametrize(
    ("top", "day"),
    [({}, 17), ({"url-type": 2}, 17), ({"url-type": 6}, 15), ({"url": [SITE, 11, 14]}, 15)],
)
@time_machine.travel(datetime(2024, 3, 15, 12, tzinfo=UTC))
def test_a_one_day_page_is_read_on_its_day(loaded, top, day):
    definition = loaded({"url": [SITE, 11], **TIMES, **top}, {"offset": "2"})
    (visit,) = definition.starts()
    wanted = [{"at": datetime(2024, 3, day, 9, tzinfo=UTC)}]
    assert definition.extract('["9"]') == wanted
    rebuilt = pickle.loads(pickle.dumps(definition.rebuild))()
    assert pickle.loads(pickle.dumps(rebuilt.read(Page('["9"]', visit=visit)))) == wanted


@pytest.mark.parametrize(
    ("args", "engine", "kept"),
    [
        ({"value-filters.id": "8, b"}, (), ["a", "b", 8, "8"]),
        ({"value-filters": {"id": [8]}}, (), ["a", 8]),
        ({"value-filters.id": "*"}, (), ["a", "b", 8, "8", "*"]),
        ({}, Engine(value_filters={"id": {"b"}}), ["a", "b"]),
    ],
)
def test_the_caller_adds_to_a_filter(loaded, args, engine, kept):
    definition = loaded({**FILTERED, "value-filters": {"id": ["a"]}}, args, engine=engine)
    assert definition.extract('["a", "b", 8, "8", "*"]') == [{"row": [value]} for value in kept]


def test_no_blank_is_silent(loaded):
    empty = loaded({**FILTERED, "value-filters": {"id": []}})
    with pytest.warns(ParseWarning, match="the filter 'id' is empty"):
        first, second = empty.read(Page("[1, 2]"))
    assert first == second and "the filter 'id' is empty" in first.reason
    (nothing,) = empty.read(Page("[]"))
    assert isinstance(nothing, Skipped) and nothing.reason.endswith("found no rows")
    with pytest.warns(LinkWarning, match="101 has no hook"):
        hookless = loaded({**TIMES, "values": {"a": {"funcid": 101, "data": []}}})
        assert hookless.extract('["9"]') == [{}]


def source_file(url=SITE):
    base = {
        "url": [url, ["channel"], "/", 11],
        "url-header": {"X-Fixed": "yes", "X-Language": ["language"]},
        "encoding": "windows-1252",
        "timezone": "Asia/Tokyo",
        "value-filters": {"id": []},
        "data": {
            "key-path": [ALL, {"key": "at", "type": "time"}],
            "values": [[{"key": "name"}], [{"key": "id", "member-off": "id"}]],
        },
        "values": {"at": DAY, "name": {"varid": 1}},
    }
    return json.dumps(
        {
            "site-timezone": "Etc/GMT-1",
            "cookiejar": {"consent": 1},
            "channels": {"data": {"one": {"name": "One"}}},
            "base": base,
            "detail": {**TIMES, "cookiejar": {"own": "2"}},
        }
    )


def test_a_source_file_gives_its_zone_empty_values_and_cookies(write):
    path = write("source.json", source_file())
    base = load(f"{path}#base", {"value-filters.id": "1"}, engine=Engine(today=date(2024, 1, 1)))
    page = '[{"at": "9", "name": "-", "id": 1}]'
    assert base.extract(page) == [{"at": datetime(2024, 1, 1, 8, tzinfo=UTC)}]
    assert (base.requests.cookies, base.requests.headers) == ({"consent": "1"}, {"X-Fixed": "yes"})
    assert Engine().load(f"{path}#detail").cookies == {"own": "2"}


@pytest.mark.parametrize(
    ("member", "said"),
    [
        ("", "name one of #base, #detail"),
        ("#bse", "did you mean 'base'"),
        ("#channels", "is no data_def"),
    ],
)
def test_a_source_file_needs_a_member_that_is_a_data_def(write, member, said):
    with pytest.raises(DefinitionError, match=said):
        load(f"{write('source.json', source_file())}{member}")


def test_the_functions_of_source_files(write):
    calls = {
        105: [{"Film": 1, "News": 2}, None, "late NEWS"],
        106: ["abcd", 1],
        109: ["ab", "A"],
        107: [],
    }
    values = {str(n): {"funcid": n, "data": data} for n, data in calls.items()}
    path = write("source.json", json.dumps({"base": {**TIMES, "values": values}}))
    assert load(f"{path}#base").extract('["9"]') == [{"105": 2, "106": ["a", "bcd"], "109": "b"}]


@pytest.mark.parametrize("program", ["scrapekit", "scrapy"])
def test_a_crawl_with_variables_and_a_range(program, serve, write, tmp_path):
    def answer(body):
        return 200, {"Content-Type": "application/json; charset=utf-8"}, body.encode("cp1252")

    def day(name):
        return answer(f'[{{"at": "13", "name": "{name}", "id": 1}}, {{"at": "14", "id": 2}}]')

    pages = {"/one/0": day("é"), "/one/1": (302, {"Location": "/moved"}, b""), "/moved": day("b")}
    pages |= {"/one/2": answer('[{"at"'), "/one/3": "<p>Sorry</p>", "/one/4": answer("[" * 10_000)}
    site = serve(pages)
    name, out = f"{write('source.json', source_file(site.url + '/'))}#base", tmp_path / "out.jsonl"
    start = (
        ["run", name] if program == "scrapekit" else ["crawl", "datadef", f"-adefinition={name}"]
    )
    args = ["channel=one", "offset={0..4}", "language=nl", "value-filters.id=1"]
    options = [*(f"-a{arg}" for arg in args), "-O", out, "-sSCRAPEKIT_MAX_ERRORS=60%"]
    done = command(program, *start, *options, cwd=ROOT)
    assert done.status == 0, done.log
    moments = {item["name"]: datetime.fromisoformat(item["at"]) for item in read_lines(out)}
    assert (len(moments), moments["é"].hour, (moments["b"] - moments["é"]).days) == (2, 12, 1)
    for said in "cut off", "the page is HTML", "nested too deeply", "skipped 2: ":
        assert said in done.log
    sent = next(asked.headers for asked in site.asked if asked.path == "/one/0")
    assert (sent["X-Fixed"], sent["X-Language"], sent["Cookie"]) == ("yes", "nl", "consent=1")


def test_a_range_in_a_header_and_a_hook_from_the_settings(serve, write, scrapekit):
    site = serve({"/": lambda asked: f"<p>{asked.headers['X-Language']}</p>"})
    definition = {
        "url": site.url,
        "url-header": {"X-Language": ["language"]},
        "data": {"key-path": [{"tag": "p"}], "values": []},
        "values": {"name": {"funcid": 100, "data": [{"varid": 0}]}},
    }
    folder = write("def.json", json.dumps(definition)).parent
    write("my_hooks.py", "def shout(funcid, arguments, default): return arguments[0].upper()")
    hooks = '-sSCRAPEKIT_LINK_FUNCTIONS={"100": "my_hooks.shout"}'
    done = scrapekit(
        "run", "def.json", "-alanguage={nl,fr}", hooks, env={"PYTHONPATH": str(folder)}
    )
    assert done.values() == ["FR", "NL"], done.log
