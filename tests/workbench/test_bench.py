import json
from functools import partial

import pytest

from scrapekit_suite.core.page import Download
from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.core.source import Source
from scrapekit_suite.core.views import View, Views, pack_views
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.core.worker import Worker
from scrapekit_suite.workbench.bench import Bench
from scrapekit_suite.workbench.errors import WorkbenchError
from scrapekit_suite.workbench.loaded import Loaded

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


def values(result):
    return [[text for _, text in row] for row in result["table"]["rows"]]


def labels(bench):
    return {node[1]: node[4] for node in bench.view(False)["nodes"] if len(node) > 2}


def offered_for(bench, text, label):
    number = next(number for number, own in labels(bench).items() if own == label)
    return bench.propose(Source("a.yaml", text), "start", number)["choices"]


def choices(bench, text, label):
    found = offered_for(bench, text, label)
    return [f"{own.get('name', own['key'])}: {own['forms'][0]['written']}" for own in found]


@pytest.mark.parametrize(
    ("text", "label", "offered"),
    [
        ("start: x", "h2", "each: .card"),
        ("start: x", "h1", "title: h1"),
        ("start: x", "meta", """og_title: '[property="og:title"]::attr(content)'"""),
        ("each: .card", "span.price", "price: {css: span.price, type: integer}"),
        ("each: .card", "img", "image: {css: img, type: url}"),
        ("each: .card\nfields: {title: h2}", "h1", "title_2: {css: h1, from: page}"),
    ],
)
def test_the_first_choice(text, label, offered):
    assert choices(Bench({}, {}, loaded()), text, label)[0] == offered


def test_a_table_gives_its_data_rows_and_its_headings():
    bench = Bench({}, {}, loaded("<table><tr><th>Unit price<th>B<tr><td>1<td>2<tr><td>3<td>4"))
    assert choices(bench, "start: x", "td")[0] == "each: table tr:has(td)"
    assert choices(bench, "each: {table: table}", "td")[0] == "unit_price: {css: td, type: integer}"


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
        mark["name"]: (mark["line"], [names[number] for number in mark["elements"]])
        for mark in run(bench, text)["marks"]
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
    bench.load(loaded("words", "text/plain"))
    with pytest.raises(WorkbenchError, match="no elements"):
        bench.accept(Source("a.yaml", "each: rows"), "start", ["each"], "a", True)
    bench.load(loaded("<feed><Entry>é</Entry><Entry>b</Entry></feed>", "text/xml"))
    first = run(bench, "each: Entry\nfields: {a: .}")
    assert (values(first), first["marks"][0]["elements"]) == ([["é"], ["b"]], [1, 2])
    second = run(bench, "encoding: cp1252\neach: Entry\nfields: {a: .}")
    assert values(second)[0] == ["Ã©"]
    assert first["view"] != second["view"]


def test_a_secret_is_masked_before_its_text_is_cut(monkeypatch):
    monkeypatch.setenv("KEY", "hunter2hunter2")
    bench = Bench({}, {}, loaded(f"<p>{'x' * 493}hunter2hunter2"))
    result = run(bench, "fields: {a: p, b: {value: '${env.KEY}'}, c: {css: p, type: date}}")
    assert values(result) == [["x" * 493 + "***", "***", "null"]]
    assert "hunter" not in json.dumps(
        [result, bench.view(False), bench.view(True), bench.page_source()]
    )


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
        failing = "// Titles\n\nfunction ($) {\n  $('h1').each(() => {\n    nope;\n  });\n}"
        (problem,) = read("a.js", failing)["problems"]
        assert (problem["line"], problem["message"]) == (5, "ReferenceError: nope is not defined")
        counting = "($) => (Object.prototype.runs = ({}.runs ?? 0) + 1)"
        assert [values(read("a.js", counting)) for _ in range(2)] == [[["1"]]] * 2
        broken = json.dumps(json.loads(flow.replace("document.title", "nope")), indent=1)
        (problem,) = read("flow.json", broken)["problems"]
        assert broken.splitlines()[problem["line"]].strip() == '"name": "Scrape",'
        result = read("flow.json", flow)
        assert values(result) == [["T", "1", "AdaBoCy", "false"]]
        assert f"{site.url}/Ada" in [link["url"] for link in result["table"]["links"]]
        assert "needs another request" in result["table"]["notes"][0][1]
        assert "a run may give more" in result["table"]["notes"][-1][1]
        assert values(read("a.yaml", "each: {skrapr: flow.json}")) == values(result)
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
    assert bench.call("load", text=f"{url}\nmilk", url="")["status"] == 200
    result = bench.call("run", text=f"{url}\ntea", step="start", may_run_code=False)
    assert values(result) == [["2"]]
    saved = {"text": f"{url}\ntea", "version": bench.call("disk")["version"]}
    assert bench.call("record", **saved, step="start", may_be_worse=False)["path"].startswith(
        "a.words.tests"
    )


def notes(result):
    return [text for kind, text in result["table"]["notes"] if kind == "no match"]


def test_no_match_names_only_what_was_tried_on_this_page():
    text = """
        pages:
          - {match: elsewhere, each: .other, fields: {name: h5}}
          - each: .card
            fields: {name: h2, lost: .lost, inner: {fields: {deep: .deep}}}
            detail: {link: a, fields: {code: .code, heading: h1}}
    """
    bench = Bench({}, {}, loaded())
    assert notes(run(bench, text)) == ["lost: .lost (a.yaml:5)", "inner.deep: .deep (a.yaml:5)"]
    assert notes(run(bench, text.replace(".card", ".gone"))) == ["each: .gone (a.yaml:4)"]
    as_detail = bench.run(Source("a.yaml", text), "rule 2.detail", False)
    assert [note.split()[1] for note in notes(as_detail)] == [".code"]
    assert "row's fields are empty" in as_detail["table"]["notes"][-1][1]


def test_expressions_filters_and_hidden_fields_are_previewed():
    text = """
        each: .card
        fields:
          net: {css: span, type: number, hidden: true}
          gross: {expr: net * 2}
        where: net > 5
    """
    table = run(Bench({}, {}, loaded()), text)["table"]
    assert (table["columns"], [float(row[0][1]) for row in table["rows"]]) == (["gross"], [14, 16])
    assert table["notes"][0][0] == "filtered 1"


def test_a_list_that_was_clicked_shows_its_last_view():
    views = Views([View("http://localhost/", f"<ul><li>{name}</ul>") for name in ("Ada", "Bo")])
    bench = Bench({}, {}, loaded(pack_views("<p>end", views)))
    result = run(bench, "each: li\nfields: {name: .}\nnext: {click: button}")
    assert values(result) == [["Ada"], ["Bo"]]
    assert [node[1] for node in bench.view(True)["nodes"] if len(node) == 2] == ["Bo"]
    assert "2 views" in result["table"]["notes"][-1][1]


@pytest.mark.parametrize(
    ("added", "outdated"),
    [
        ("fields: {a: h1}", []),
        ("render: true", ["render"]),
        ("Login: {url: 'http://localhost/in', form: {a: b}}", ["login"]),
        ("next: {scroll: true}\nheaders: {A: b}", ["headers", "next"]),
    ],
)
def test_a_key_that_changes_the_fetch_outdates_the_page(added, outdated):
    text = "start: http://localhost/\neach: .card\n"
    bench = Bench({}, {}, loaded()._replace(source=Source("a.yaml", text)))
    assert run(bench, text + added)["outdated"] == outdated


def test_a_click_offers_each_type_with_the_values_of_several_rows():
    rows = "".join(f"<li><b>{day} May 2024</b><i>{day} left</i>" for day in (3, 4, 5))
    bench = Bench({}, {}, loaded(f"<ul>{rows}</ul>"))

    def forms(label):
        first = offered_for(bench, "each: li", label)[0]
        return {form["type"]: form["samples"] for form in first["forms"]}

    assert next(iter(forms("b").items())) == ("date", ["2024-05-03", "2024-05-04", "2024-05-05"])
    assert forms("i")["text"] == ["3 left", "4 left", "5 left"]
    assert list(map(float, forms("i")["number"])) == [3, 4, 5]
    assert "date" not in forms("i")


def test_clicks_on_json():
    rows = [{"url": f"/{number}", "seller": {"full name": f"S{number}"}} for number in (1, 2)]
    body = {"data": {"rows": rows}, "total": 2, "next_cursor": "x"}
    bench = Bench({}, {}, loaded(json.dumps(body), "application/json"))
    assert choices(bench, "start: x", "full name")[0] == "each: data.rows"
    text = "each: data.rows"
    name = offered_for(bench, text, "full name")[0]["forms"][0]
    assert (name["value"], name["samples"]) == ('seller."full name"', ["S1", "S2"])
    assert choices(bench, text, "url") == ["url: {json: url, type: url}", "detail: url"]
    assert choices(bench, text, "total")[0] == "total: {json: total, from: page}"
    assert choices(bench, text, "next_cursor")[0] == "next: {json: next_cursor, param: cursor}"
    marks = run(bench, f"{text}\nfields: {{a: url}}")["marks"]
    assert [[labels(bench)[number] for number in mark["elements"]] for mark in marks] == [
        ["0", "1"],
        ["url", "url"],
    ]


def test_a_node_that_was_opened_stays_open_when_the_path_reaches_it():
    bench = Bench({}, {}, loaded("<a><b><c><d><e><f>deep</f></e></d></c></b></a>"))

    def lines(tags, chosen):
        data = {
            "init-path": [{"tag": tag} for tag in tags],
            "key-path": [{"tag": "f"}],
            "values": [],
        }
        return bench.tree(Source("a.json", json.dumps({"data": data})), chosen)["lines"]

    closed = lines("a", {})[-1]
    assert not closed["is_open"]
    assert "deep" in lines("abcde", {closed["path"]: True})[-1]["text"]


def test_a_detail_that_gathers_shows_its_records_until_its_last_page():
    text = """
        each: .card
        fields: {name: h2}
        detail: {link: a, into: parts, each: li, fields: {part: .}, next: 'a[rel=next]'}
    """
    visit = run(Bench({}, {}, loaded()), text)["visits"][0]
    for body, wanted, note in [
        ("<li>x<li>y</li><a rel=next href=/2>More</a>", [["x"], ["y"]], "2 records so far"),
        ("<li>z", [["Ada", '[{"part": "x"}, {"part": "y"}, {"part": "z"}]']], ""),
    ]:
        page = loaded(body, url=visit.url)
        bench = Bench({}, {}, page._replace(download=page.download._replace(visit=visit)))
        result = bench.run(Source("a.yaml", text), visit.step, False)
        assert values(result) == wanted
        assert note in str(result["table"]["notes"])
        visit = next(iter(result["visits"]), None)


@pytest.mark.parametrize("kind", ["text/csv", "text/plain"])
def test_a_spreadsheet_is_shown_and_clicked_as_a_table(kind):
    bench = Bench({}, {}, loaded("Name,Age\nAda,36\nBo,41\n", kind))
    each = choices(bench, "start: x", "td")[0]
    name = choices(bench, each, "td")[0]
    assert values(run(bench, f"{each}\nfields:\n  {name}")) == [["Ada"], ["Bo"]]
