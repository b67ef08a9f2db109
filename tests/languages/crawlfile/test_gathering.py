"""`detail: {into}`: one item from many pages."""

import json
import subprocess
import threading

import pytest

from scrapekit_suite import load
from scrapekit_suite.languages.crawlfile import gathering
from tests.languages.crawlfile.walking import walk
from tests.support import BIN, ENV, HTML, read_lines, until

POSTS = "<li><a href=/1>one</a><li><b>no link</b>"
RULES = """
each: li
fields: {text: .}
detail: {link: a, into: comments, each: p, next: a.next, fields: {text: .}}
"""


def comments(*texts, then=None):
    return "".join(f"<p>{text}</p>" for text in texts) + f"<a class=next href={then}>" * bool(then)


def texts_of(item):
    return item["comments"] and [comment["text"] for comment in item["comments"]]


@pytest.fixture
def run(write):
    def walk_site(rules, pages):
        definition = load(write("site.yaml", f"start: http://a.test/\n{rules}"))
        return walk(definition, lambda visit: pages[visit.url.removeprefix("http://a.test")])

    return walk_site


def test_records_are_filtered_and_see_the_item_but_do_not_hold_it(run):
    rules = """
each: li
fields: {post: {css: a, hidden: true}}
detail:
  link: a
  into: comments
  each: p
  where: text != 'spam'
  fields: {text: ., on: {expr: post.upper()}}
"""
    done = run(rules, {"/": "<li><a href=/1>one</a>", "/1": comments("a", "spam")})
    assert done.items == [{"comments": [{"text": "a", "on": "ONE"}]}]


def test_details_and_lists_inside_a_list_keep_their_order(run, monkeypatch):
    monkeypatch.setenv("KEY", "s3cret-value")
    rules = """
fields: {shop: h1}
detail:
  link: a
  into: products
  each: li
  next: a.next
  fields: {name: b, id: i}
  detail: {url: "/${id}?key=${env.KEY}", into: comments, each: p, next: a.next, fields: {text: .}}
"""
    pages = {
        "/": "<h1>S</h1><a href=/list>",
        "/list": "<li><b>A</b><i>a</i><li><b>B</b><li><b>C</b><i>c</i><a class=next href=/more>",
        "/more": "<li><b>D</b>",
        "/a?key=s3cret-value": comments(1, then="/a2"),
        "/a2": comments(2),
        "/c?key=s3cret-value": comments(3),
    }
    done = run(rules, pages)
    (item,) = done.items
    products = [(product["name"], texts_of(product)) for product in item["products"]]
    assert products == [("A", ["1", "2"]), ("B", []), ("C", ["3"]), ("D", [])]
    assert "s3cret" not in json.dumps([visit.values for visit in done.asked])


def test_a_list_past_the_limit_is_null(run, monkeypatch):
    monkeypatch.setattr(gathering, "MAX_RECORDS", 1)
    done = run(RULES, {"/": POSTS, "/1": comments("a", "b")})
    assert list(map(texts_of, done.items)) == [[], None]
    assert done.errors == ["more than 1 records for 'comments'"]


@pytest.mark.parametrize(
    ("path", "page"),
    [
        ("/1", "<title>Just a moment...</title>"),
        ("/2", "<title>Just a moment...</title>"),
        ("/2", (500, HTML, b"")),
    ],
)
def test_a_lost_page_gives_no_short_list(serve, crawl, path, page):
    site = serve({"/": POSTS, "/1": comments("a", then="/2"), path: page})
    done = crawl(site.url, RULES)
    assert {item["text"]: texts_of(item) for item in done.items} == {"one": None, "no link": []}
    assert done.status == 1


def test_a_counter_may_end_with_a_404_and_a_record_may_lack_its_detail(serve, crawl):
    rules = """
    fields: {name: h1}
    detail:
      url: /c?page=1
      into: comments
      each: p
      next: {param: page}
      fields: {text: .}
      detail: {link: a, fields: {by: h1}}
    """
    pages = {"/c?page=1": "<p><a href=/gone>a</a>", "/c?page=2": "<p><a href=/ada>b</a>"}
    site = serve({"/": "<h1>post</h1>", "/ada": "<h1>Ada</h1>", **pages})
    done = crawl(site.url, rules, SCRAPEKIT_MAX_ERRORS="50%")
    assert done.items[0]["comments"] == [{"text": "a", "by": None}, {"text": "b", "by": "Ada"}]
    assert done.status == 0


def test_a_job_that_is_killed_goes_on_with_its_list(serve, write, scrapekit, tmp_path):
    killed = threading.Event()
    last = lambda _: killed.wait(120) and comments("c")  # noqa: E731
    site = serve({"/": POSTS, "/1": comments("a", then="/2"), "/2": comments("b", then="/3")})
    site.pages["/3"] = last
    write("site.yaml", f"start: {site.url}\n{RULES}")
    arguments = ["run", "site.yaml", "-O", "out.jsonl", "-s", "JOBDIR=job"]
    with subprocess.Popen([BIN / "scrapekit", *arguments], cwd=tmp_path, env=ENV) as process:
        until(lambda: "/3" in site.paths)
        process.kill()
    killed.set()
    assert scrapekit(*arguments).status == 0
    items = read_lines(tmp_path / "out.jsonl")
    assert sorted(map(texts_of, items)) == [[], ["a", "b", "c"]]
    assert site.paths.count("/1") == 1


def test_the_list_may_take_the_name_of_a_hidden_field(run):
    rules = """
each: li
fields: {text: ., comments: {css: a, type: url, hidden: true}}
detail: {url: "${comments}", into: comments, each: p, fields: {text: .}}
"""
    done = run(rules, {"/": "<li><a href=/1>one</a>", "/1": comments("a")})
    assert done.items == [{"text": "one", "comments": [{"text": "a"}]}]


def test_an_empty_list_is_not_reported_as_skipped(serve, crawl):
    posts = "<li><a href=/1>one</a><li><a href=/2>two</a>"
    done = crawl(serve({"/": posts, "/1": comments("a"), "/2": "<h1>Two</h1>"}).url, RULES)
    assert (done.status, sorted(map(texts_of, done.items))) == (0, [[], ["a"]])
    assert "skipped" not in done.log
