import gc
import json

import pytest

from scrapekit_suite.datadef import PageError
from scrapekit_suite.languages.datadef.garbage import LARGE_PAGE, collector_paused

PAGE = json.dumps([["x" * 100]] * (LARGE_PAGE // 100))
ALL = {"path": "all"}


def test_a_large_page_is_not_searched_for_garbage_again_and_again(compiled):
    definition = compiled([ALL, ALL])
    before = sum(generation["collections"] for generation in gc.get_stats())
    assert len(definition.extract(PAGE).rows) == LARGE_PAGE // 100
    assert sum(generation["collections"] for generation in gc.get_stats()) - before <= 2
    assert gc.isenabled()


def test_a_bad_page_resumes_the_collector(compiled):
    with pytest.raises(PageError):
        compiled([ALL]).extract(PAGE[:-1])
    assert gc.isenabled()


def test_a_collector_that_was_off_stays_off(compiled):
    with collector_paused(True):
        compiled([ALL]).extract(PAGE)
        assert not gc.isenabled()


def test_hooks_run_with_the_collector_on(compiled):
    engine = {"link_functions": {100: lambda *_: gc.isenabled()}}
    definition = compiled([ALL], engine=engine, values={"on": {"funcid": 100, "data": []}})
    assert definition.extract(PAGE).items[0] == {"on": True}
