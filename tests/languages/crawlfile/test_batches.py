"""MediaWiki's API, which spreads the data of a batch of rows over several responses."""

import json
from urllib.parse import parse_qsl, urlsplit

import pytest

from scrapekit_suite import load
from scrapekit_suite.languages.crawlfile import batches
from tests.languages.crawlfile.walking import sent, walk

LINKS = {1: ["a", "b", "c"], 2: [], 3: ["d", "e", "f", "g", "h"], 4: ["i"], 5: ["j", "k", "l"]}
NEXT = 'next: {json: continue, param: "*"}'
FIELDS = "fields: {id: pageid, size: length, links: {each: 'links[].title'}}"
RULES = f"each: query.pages\n{NEXT}\n{FIELDS}"
ITEMS = [{"id": page, "size": page * 10, "links": links} for page, links in LINKS.items()]


def wiki(asked, by_id=False):
    """Three pages in a batch, two links in a response, and `length` in a batch's first only."""
    first, skipped = int(asked.get("gapcontinue", 1)), int(asked.get("plcontinue", 0))
    pages = {page: {"pageid": page, "title": f"P{page}"} for page in LINKS if 0 <= page - first < 3}
    links = [(page, link) for page in pages for link in LINKS[page]]
    for page, link in links[skipped : skipped + 2]:
        pages[page].setdefault("links", []).append({"title": link})
    for page in () if skipped else pages:
        pages[page]["length"] = page * 10
    response = {"query": {"pages": pages if by_id else [*pages.values()]}}
    if skipped + 2 < len(links):
        return {**response, "continue": {"gapcontinue": first, "plcontinue": skipped + 2}}
    following = {"continue": {"gapcontinue": first + 3}} if first + 3 in LINKS else {}
    return {**response, **following, "batchcomplete": True}


@pytest.fixture
def walked(write):
    def run(rules, site=wiki):
        definition = load(write("wiki.yaml", f"start: http://a.test/\n{rules}"))
        return walk(definition, lambda visit: site(sent(visit)))

    return run


@pytest.mark.parametrize("key", ["", "key: id"])
def test_each_page_is_one_item_with_all_of_its_data(serve, crawl, key):
    def api(request):
        body = json.dumps(wiki(dict(parse_qsl(urlsplit(request.path).query))))
        return 200, {"Content-Type": "application/json"}, body.encode()

    done = crawl(serve({"/robots.txt": "", "*": api}).url, f"{RULES}\n{key}")
    assert (done.status, sorted(done.items, key=lambda item: item["id"])) == (0, ITEMS)


def test_rows_that_are_held_by_their_ids_are_joined(walked):
    rules = RULES.replace("query.pages", "{json: 'query.pages.*'}")
    assert walked(rules, lambda asked: wiki(asked, by_id=True)).items == ITEMS


def test_a_rule_that_also_reads_tables_gets_whole_rows(walked):
    rules = RULES.replace("size: length", "size: length, cell: {json: html, css: td}")
    assert walked(rules).items == [{**item, "cell": None} for item in ITEMS]


def test_max_counts_batches_and_cuts_no_row_short(walked):
    assert walked(RULES.replace('"*"', '"*", max: 1')).items == ITEMS[:3]


def test_rows_within_the_pages_do_not_wait_for_their_batch(walked):
    done = walked(f"each: 'query.pages[].links[]'\n{NEXT}")
    assert [item["title"] for item in done.items] == list("abcdefghijkl")
    assert not any(batches.BATCH in visit.values for visit in done.asked)


def test_a_detail_gathers_whole_rows(walked):
    detail = f"  url: /api?list=1\n  into: pages\n  each: query.pages\n  {NEXT}\n  {FIELDS}"
    rules = f"fields: {{name: name}}\ndetail:\n{detail}"
    done = walked(rules, lambda asked: wiki(asked) if asked else {"name": "wiki"})
    assert done.items == [{"name": "wiki", "pages": ITEMS}]


def test_an_error_in_mid_batch_is_a_lost_page(walked):
    done = walked(RULES, lambda asked: {"error": {"code": "maxlag"}} if asked else wiki(asked))
    assert done.errors == ["a response without the rows that it was to continue"]


def test_a_wiki_that_never_says_batchcomplete_gives_each_row_once(walked):
    def site(asked):
        page = int(asked.get("from", 1))
        following = {"continue": {"from": page + 1}} if page < 5 else {}
        return {"query": {"pages": [{"pageid": page}]}, **following}

    assert [item["id"] for item in walked(RULES, site).items] == [1, 2, 3, 4, 5]


def test_an_endless_batch_fails(walked, monkeypatch):
    monkeypatch.setattr(batches, "MAX_RESPONSES", 20)
    done = walked(RULES, lambda asked: {**wiki({}), "continue": {"n": int(asked.get("n", 0)) + 1}})
    assert len(done.asked) == 20
    assert "seems endless" in done.errors[0]


def test_a_saved_response_gives_its_rows_as_they_stand(extract):
    rules = f"{RULES}\ndetail: {{url: 'http://a.test/${{id}}', fields: {{text: p}}}}"
    first = extract(rules, json.dumps(wiki({})))[0]
    assert first == {"id": 1, "size": 10, "links": ["a", "b"], "text": None}
