"""`render`, and the languages that need a browser as selector steps."""

import json

import pytest

from tests.support import HTML, links, redirect

BUILT = """<h1>plain</h1><script>setTimeout(() => {
  document.body.innerHTML = `<h1 class=late>built ${document.cookie}</h1><a href=/js/2>next</a>`
}, 50)</script>"""


def test_rendering_goes_by_the_rule_for_the_url(serve, crawl):
    home = 200, {**HTML, "Set-Cookie": "a=1"}, links("/js/1", "/plain").encode()
    site = serve({"/": home, "*": BUILT})
    rules = """
        follow: a
        pages:
          - {match: /js/, render: {wait: .late}, fields: {name: h1}}
          - {match: /plain, render: false, fields: {name: h1}}
    """
    done = crawl(site.url, rules)
    assert (done.status, done.values()) == (0, ["built a=1", "built a=1", "plain"])


def test_a_detail_has_its_own_render(serve, crawl):
    rules = "fields: {list: h1}\ndetail: {url: /d, render: {wait: .late}, fields: {name: h1}}"
    assert crawl(serve({"*": BUILT}).url, rules).items == [{"list": "plain", "name": "built"}]


def test_a_rendered_page_that_leads_to_the_login_is_asked_again(serve, crawl):
    logins = []

    def answer(request):
        if request.method == "POST":
            logins.append(1)
            return 200, {**HTML, "Set-Cookie": f"n={len(logins)}"}, b"<p>in"
        if request.path == "/login":
            return "<h1>Log in</h1><form method=post><input name=u></form>"
        is_in = request.headers.get("Cookie") == "n=2"
        return "<script>document.write('<h2>a</h2>')</script>" if is_in else redirect("/login")

    url = serve({"*": answer}).url
    login = f"login: {{url: '{url}/login', form: {{u: a}}}}"
    rules = login + "\nrender: {wait: h2}\nfields: {name: h2}"
    done = crawl(url, rules, ROBOTSTXT_OBEY=0)
    assert (done.status, done.values(), len(logins)) == (0, ["a"], 2)


@pytest.mark.parametrize("wait", ["//h1", "h1::text", "h1["])
def test_wait_takes_css(problems, wait):
    (problem,) = problems(f"render: {{wait: '{wait}'}}\nfields: {{name: h1}}")
    assert problem.position.line == 1


PARSER = "function ($) { return {shop: $('h1').text(), rows: [{n: '1,5'}, {n: '2'}]} }"
ZSCRAPE = """
    each: {zscrape: a.js, json: rows}
    fields:
      n: {json: n, type: number}
      shop: {zscrape: a.js, json: shop}
      tags: {zscrape: tags.js, json: '[0][0]'}
"""
ROWS = [{"n": n, "shop": "Lamps", "tags": "x"} for n in (1.5, 2)]


def test_zscrape_gives_what_its_parser_returns(serve, crawl, write, extract):
    write("a.js", PARSER)
    write("tags.js", "function () { return [['x']] }")
    assert crawl(serve({"/": "<h1>Lamps</h1>"}).url, ZSCRAPE).items == ROWS
    assert extract(ZSCRAPE, "<h1>Lamps</h1>") == ROWS


def test_skrapr_gives_its_records_and_its_targets_are_followed(serve, crawl, write):
    late = "<script>document.write(`<h1>${location.pathname} ${document.cookie}</h1>`)</script>"
    home = 200, {**HTML, "Set-Cookie": "a=1"}, links("/js/1").encode()
    site = serve({"/": home, "/js/1": late + links("/js/2", "/other"), "*": late + "<b>7</b>"})
    tasks = [
        {"name": "Scrape", "gather": {"name": "document.querySelector('h1').textContent"}},
        {"name": "AddAnchorsAsTargets", "selector": "a"},
    ]
    definition = {
        "startup": [{"name": "Navigate", "url": f"{site.url}/ignored"}],
        "rules": [{"type": "UrlPattern", "urlPattern": ".", "tasks": tasks}],
    }
    write("a.json", json.dumps(definition))
    rules = """
        pages:
          - {match: /js/, each: {skrapr: a.json}, fields: {name: name}}
          - {match: /other, fields: {name: b}}
          - {follow: a}
    """
    done = crawl(site.url, rules)
    assert (done.status, done.values()) == (0, ["/js/1 a=1", "/js/2 a=1", "7"])
    assert "/ignored" not in [request.path for request in site.asked]


def test_a_data_def_gives_its_records(extract, write):
    data = {"init-path": [{"tag": "div"}], "key-path": [{"tag": "b"}], "values": [[{"attr": "id"}]]}
    write("a.json", json.dumps({"data": data, "values": {"n": {"varid": 0}}}))
    rules = "each: {data_def: a.json}\nfields: {n: {json: n, type: integer}}"
    assert extract(rules, "<div><b id=a>1</b><b id=b>2</b></div>") == [{"n": 1}, {"n": 2}]
