"""Lists whose pages repeat their rows, each time with the data of some of them."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest

from scrapekit_suite import load
from tests.languages.crawlfile.walking import sent, walk
from tests.support import HTML

BY_OBJECT, BY_CURSOR = '{json: continue, param: "*"}', "{json: continue.from, param: from}"
IDS = list(range(8))


def rules(following, where="where: text is not None"):
    return f"each: pages\nnext: {following}\nkey: id\nfields: {{id: id, text: text}}\n{where}"


def response(number, ids=IDS):
    pages = [{"id": row, "text": "text"} if row == number else {"id": row} for row in ids]
    return {"pages": pages, "continue": {"from": number + 1} if number < IDS[-1] else None}


@pytest.mark.parametrize("following", [BY_OBJECT, BY_CURSOR])
def test_a_row_that_passes_where_for_the_first_time_is_new(write, following):
    definition = load(write("site.yaml", f"start: http://a.test/\n{rules(following)}"))
    done = walk(definition, lambda visit: response(int(sent(visit).get("from", 0))))
    assert [item["id"] for item in done.items] == IDS


def test_an_object_leads_through_known_keys_to_the_rows_behind_them(write):
    def site(visit):
        number = int(sent(visit).get("from", 0))
        return response(number, ["last"] if number == IDS[-1] else IDS)

    definition = load(write("site.yaml", f"start: http://a.test/\n{rules(BY_OBJECT, '')}"))
    assert walk(definition, site).items[-1]["id"] == "last"


def test_an_object_that_only_brings_the_same_rows_ends(write):
    def site(visit):
        return {**response(0), "continue": {"from": int(sent(visit).get("from", 0)) + 1}}

    definition = load(write("site.yaml", f"start: http://a.test/\n{rules(BY_OBJECT)}"))
    done = walk(definition, site)
    assert (len(done.asked), done.errors) == (4, [])


@pytest.mark.parametrize("path", ["/?a=b|c", "/?a[]=b", "/a|b^c?d=e"])
def test_an_address_that_is_escaped_when_sent_is_not_taken_for_a_redirect(serve, crawl, path):
    def page(request):
        number = int(parse_qs(urlsplit(request.path).query).get("from", [0])[0])
        # The second page is like the first, as it would be after a redirect to the start.
        body = {**response(number), "pages": [{"id": max(number, 1)}]}
        return 200, {**HTML, "Content-Type": "application/json"}, json.dumps(body).encode()

    done = crawl(serve({"*": page}).url + path, f"each: pages\nnext: {BY_CURSOR}\nkey: id")
    assert (done.status, done.values("id")) == (0, IDS[1:])
