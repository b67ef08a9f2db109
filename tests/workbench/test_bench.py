import json
from functools import partial

import pytest

from scrapekit_suite.core.page import Download
from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.core.source import Source
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.core.worker import Worker
from scrapekit_suite.workbench.bench import Bench, Loaded
from scrapekit_suite.workbench.errors import WorkbenchError

CARD = """<div class="card {}"><a href="/{name}"><img src="{name}.png" alt=""></a><h2>{name}</h2>
    {}<span class="price">{price}</span><ul><li>x<li>y</ul></div>"""
SHOP = (
    '<!DOCTYPE html><meta property="og:title" content="Shop"><h1>Shop</h1><div class="shelf">'
    + CARD.format("new", "", name="Ada", price=5)
    + CARD.format("", '<del class="price">9</del>', name="Bo", price=7)
    + '</div><div class="shelf">'
    + CARD.format("", "", name="Cy", price=8)
    + '</div><a rel="next" href="/2">More</a>'
)


def loaded(body=SHOP, kind="text/html", url="http://localhost/"):
    headers = {b"Content-Type": kind.encode()}
    return Loaded(Download(body.encode(), url, None, headers, Visit(url)), Secrets(), 1)


def run(bench, text):
    return bench.run(Source("a.yaml", text), "start", False)


def values(answer):
    return [[text for _, text in row] for row in answer["table"]["rows"]]


def labels(bench):
    return {node[1]: node[4] for node in bench.view()["nodes"] if len(node) > 2}


def choices(bench, text, label):
    number = next(number for number, at in labels(bench).items() if at == label)
    found = bench.propose(Source("a.yaml", text), "start", number)["choices"]
    return [f"{at.get('name', at['key'])}: {at['written']}" for at in found]


@pytest.mark.parametrize(
    ("text", "label", "offered"),
    [
        ("start: x", "h2", "each: .card"),
        ("start: x", "h1", "title: h1"),
        ("start: x", "meta", """og_title: '[property="og:title"]::attr(content)'"""),
        ("each: .card", "span.price", "price: span.price"),
        ("each: .card", "img", "image: {css: img, type: url}"),
        ("each: .card\nfields: {title: h2}", "h1", "title_2: {css: h1, from: page}"),
    ],
)
def test_the_first_choice(text, label, offered):
    assert choices(Bench({}, {}, loaded()), text, label)[0] == offered


def test_a_table_gives_its_data_rows_and_its_headings():
    bench = Bench({}, {}, loaded("<table><tr><th>Unit price<th>B<tr><td>1<td>2<tr><td>3<td>4"))
    assert choices(bench, "start: x", "td")[0] == "each: table tr:has(td)"
    assert choices(bench, "each: {table: table}", "td")[0] == "unit_price: td"


def test_a_link_in_a_list_is_followed_with_its_like():
    assert "follow: .card a" in choices(Bench({}, {}, loaded()), "start: x", "a")


def test_marks_are_on_the_elements_that_values_come_from():
    bench = Bench({}, {}, loaded())
    text = """
        pages:
          - match: elsewhere
          - each: .card
            next: a[rel=next]::attr(href)
            fields:
              name: {try: [h3, h2::text]}
              price: {css: span, re: '\\d'}
              link: ./a/@href
              tags: {each: li}
              fixed: {value: 1}
    """
    names = labels(bench)
    marks = {
        at["name"]: (at["line"], [names[number] for number in at["elements"]])
        for at in run(bench, text)["marks"]
    }
    assert marks == {
        "each": (4, ["div.card.new", "div.card", "div.card"]),
        "next": (5, ["a"]),
        "name": (7, ["h2"] * 3),
        "price": (8, ["span.price"] * 3),
        "link": (9, ["a"] * 3),
        "tags": (10, ["li"] * 6),
        "fixed": (11, []),
    }


def test_json_xml_and_a_change_of_charset():
    bench = Bench({}, {}, loaded('{"rows": [{"id": 12345678901234567891}]}', "application/json"))
    assert values(run(bench, "each: rows")) == [["12345678901234567891"]]
    with pytest.raises(WorkbenchError, match="no elements"):
        bench.accept(Source("a.yaml", "each: rows"), "start", ["each"], "a")
    bench.load(loaded("<feed><Entry>é</Entry><Entry>b</Entry></feed>", "text/xml"))
    first = run(bench, "each: Entry\nfields: {a: .}")
    assert (values(first), first["marks"][0]["elements"]) == ([["é"], ["b"]], [1, 2])
    second = run(bench, "encoding: cp1252\neach: Entry\nfields: {a: .}")
    assert values(second)[0] == ["Ã©"]
    assert first["view"] != second["view"]


def test_a_secret_is_masked_before_its_text_is_cut(monkeypatch):
    monkeypatch.setenv("KEY", "hunter2hunter2")
    bench = Bench({}, {}, loaded(f"<p>{'x' * 493}hunter2hunter2"))
    answer = run(bench, "fields: {a: p, b: {value: '${env.KEY}'}, c: {css: p, type: date}}")
    assert values(answer) == [["x" * 493 + "***", "***", "null"]]
    assert "hunter" not in json.dumps([answer, bench.view(), bench.page_source()])


def test_a_crawl_file_that_names_a_program_waits_too(write):
    program = write("p.py", "def process(spider, body, url): spider.save({'a': 1})")
    source = Source(str(program.with_name("a.yaml")), "each: {cspider: p.py}")
    bench = Bench({}, {}, loaded())
    assert "table" not in bench.run(source, "start", False)
    assert values(bench.run(source, "start", True)) == [["1"]]


def test_zscrape_and_skrapr_read_the_page_with_no_request(serve, write):
    site = serve({"*": ""})
    extras = f"<script>document.title = 'again'</script><img src='{site.url}/i'><title>T</title>"
    page = loaded(f'{SHOP}{extras}<meta http-equiv="refresh" content="0">', url=f"{site.url}/")
    gather = {
        "title": "document.title",
        "runs": "localStorage.n = +(localStorage.n ?? 0) + 1",
        "names": "jQuery('h2').text()",
        "asked": f"fetch('{site.url}/api').then(() => true, () => false)",
    }
    opening = [{"name": "Navigate", "url": "{{href}}"}, {"name": "Scrape", "gather": {"a": "1"}}]
    tasks = [
        {"name": "EnsureJQuery"},
        {"name": "Scrape", "gather": gather},
        {"name": "TemplatedSubFlow", "selector": ".new a", "taskTemplates": opening},
        {"name": "ClickDomElement", "selector": "[rel=next]", "isNavigation": True},
    ]
    rule = {"type": "UrlPattern", "urlPattern": ".", "tasks": tasks}
    flow = json.dumps({"startup": [{"name": "Navigate", "url": site.url}], "rules": [rule]})
    folder = write("flow.json", flow).parent
    worker = Worker(partial(Bench, {}, {}, page), 300)

    def read(name, text):
        return worker.call(Bench.run, Source(str(folder / name), text), "start", False)

    try:
        assert values(read("a.js", "($) => $('h1').text()")) == [["Shop"]]
        assert "nope" in read("a.js", "($) => nope")["problems"][0]["message"]
        answer = read("flow.json", flow)
        assert values(answer) == [["T", "1", "AdaBoCy", "false"]]
        assert f"{site.url}/Ada" in [link["url"] for link in answer["table"]["links"]]
        assert "needs another request" in answer["table"]["notes"][0][1]
        assert values(read("a.yaml", "each: {skrapr: flow.json}")) == values(answer)
    finally:
        worker.close()
    assert site.asked == []


def test_a_language_of_your_own(workbench, serve, write):
    compiler = """
        from scrapekit_suite import Definition, Starts
        class Count:
            def __init__(self, word):
                self.word = word
            def extract(self, page):
                yield {"times": page.text.count(self.word)}
        def compile_words(source, args):
            start = Starts.from_pattern(source.lines[0], source.position())
            return Definition(source.stem, {"start": Count(source.lines[1])}, start)
    """
    write("words.py", compiler)
    url = serve({"/": "tea, tea and milk"}).url
    write("a.words", f"{url}\nmilk")
    languages = 'SCRAPEKIT_LANGUAGES={".words": "words.compile_words"}'
    bench = workbench("a.words", "-s", languages, "-s", "SCRAPEKIT_WORKBENCH_TIMEOUT=600")
    assert bench.call("load", url="")["status"] == 200
    answer = bench.call("run", text=f"{url}\ntea", step="start", may_run_code=False)
    assert values(answer) == [["2"]]
    assert bench.call("record", step="start")["path"].startswith("a.words.tests")
