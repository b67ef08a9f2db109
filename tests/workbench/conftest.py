import pytest
from playwright.sync_api import expect, sync_playwright

from scrapekit_suite.browser.launch import launch_options
from tests.workbench.running import TIMEOUT_MS, Workbench


@pytest.fixture(scope="module")
def chromium():
    """For one module only, since its event loop would be in the way of other tests."""
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        kind = playwright.chromium
        yield kind.launch(**launch_options(kind, None, True, {}))


@pytest.fixture
def workbench(tmp_path):
    """Start `scrapekit workbench` with these arguments."""
    started = []

    def start(*arguments, env=None):
        started.append(Workbench(tmp_path, *arguments, env=env))
        return started[-1]

    yield start
    assert [each.end() for each in started] == [(0, "Press Ctrl-C to end it.\n")] * len(started)


@pytest.fixture
def window(chromium, workbench):
    """Start a workbench and open it. `asked` has each request's URL, `answered` each response's."""
    context = chromium.new_context(viewport={"width": 1440, "height": 900})
    context.set_default_timeout(TIMEOUT_MS)
    errors = []

    def start(*arguments, env=None, has_page=True):
        tab = context.new_page()
        tab.asked, tab.answered = [], []
        tab.on("response", lambda response: tab.answered.append(response.url))
        tab.on("request", lambda request: tab.asked.append(request.url))
        tab.on("pageerror", lambda error: errors.append(error))
        tab.goto(workbench(*arguments, "-s", "SCRAPEKIT_WORKBENCH_TIMEOUT=600", env=env).url)
        if has_page:
            tab.locator("#no-page[hidden]").wait_for(state="attached")
        return tab

    yield start
    context.close()
    assert not errors
