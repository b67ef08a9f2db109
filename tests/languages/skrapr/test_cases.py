import json
import re

import pytest

from tests.support import HTML, ROOT, read_lines

CASES = read_lines(ROOT / "tests/cases/skrapr.jsonl")
# The others use only the main tab, which the limit does not touch.
BORROWS_TABS = re.compile("TemplatedSubFlow|AddAnchorsAsTargets")


def in_order(items):
    return sorted(json.dumps(item, sort_keys=True) for item in items)


@pytest.mark.parametrize(
    ("case", "tabs"),
    [
        pytest.param(case, tabs, id=f"{case['name']}-{tabs}")
        for case in CASES
        for tabs in (1, 4)
        if tabs == 1 or BORROWS_TABS.search(case["definition"])
    ],
)
def test_case(case, tabs, serve, drive):
    def answer(request):
        page = case["site"].get(request.path) or case["site"].get(request.path.partition("?")[0])
        if not page:
            return 404, HTML, b"<title>Not found</title>"
        headers = {"Content-Type": page["type"], **page.get("headers", {})}
        return page.get("status", 200), headers, page["body"].encode()

    site = serve({"*": answer})
    case = json.loads(json.dumps(case).replace("{{BASE}}", site.url))
    done = drive(site, case["definition"], SCRAPEKIT_TABS=tabs)
    assert in_order(done.items) == in_order(case["items"]), done.log
